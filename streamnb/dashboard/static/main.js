// Draws every panel whenever the state, the span or the window's width changes.

import { follow } from "./connection.js";
import { byId, onNewWidth, onPick } from "./dom.js";
import { drawFeed } from "./feed.js";
import { drawHeader, drawLoss } from "./header.js";
import { drawHealth } from "./health.js";
import { drawModel } from "./model.js";
import { drawQuality } from "./quality.js";
import { drawShares } from "./shares.js";
import { offerExample } from "./try.js";

const STARTING_POINTS = 8;

let state;
let span = 300;

function drawPanels() {
  if (!state) return;
  const { points, width } = state.history[span];
  // The moments between the start and the first event are left out.
  const first = points.slice(0, STARTING_POINTS).findIndex((point) => point.sums.events);
  const shown = points.filter((point, at) => at >= first && point.time > state.time - span);
  const view = { points: shown, width, now: state.time };
  drawShares(state, view); // first, as it gives the classes their colours
  drawQuality(state, view);
  drawHealth(state, view);
  drawFeed(state);
  drawModel(state);
  offerExample(state);
}

onPick("spans", "span", (picked) => {
  span = Number(picked);
  for (const button of byId("spans").children) button.ariaPressed = button.dataset.span === picked;
  drawPanels();
});
onNewWidth(drawPanels);

follow(
  (latest) => {
    state = latest;
    drawHeader(state);
    drawPanels();
  },
  () => drawLoss(state),
);
