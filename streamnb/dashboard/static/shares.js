// Each class's share of the predictions, over time.

import { colourOf, coloured, shareOut } from "./colours.js";
import { percent, sum, wholePercent } from "./format.js";
import { rolling, windows } from "./series.js";
import { timeChart } from "./timechart.js";

const ENOUGH_PER_CLASS = 50; // with fewer, a share jumps about

export function drawShares(state, view) {
  // Recent predictions decide the colours, so that a class that surges gets one.
  const recent = state.history[300].points.slice(-60);
  const count = (at) => sum(recent.map((point) => point.classes[at]));
  shareOut(new Map(state.classes.map((name, at) => [name, count(at)])));

  const enough = ENOUGH_PER_CLASS * state.classes.length;
  const spans = windows(view.points, (point) => sum(Object.values(point.classes)), enough);
  const series = coloured()
    .filter((name) => state.classes.includes(name))
    .map((name) => {
      const at = state.classes.indexOf(name);
      return { name, colour: colourOf(name), values: rolling(spans, (point) => point.classes[at]) };
    });
  if (state.classes.length > series.length) {
    const rest = (span, at) => span && Math.max(0, 1 - sum(series.map((each) => each.values[at])));
    series.push({ name: "all others", colour: "var(--line)", values: spans.map(rest) });
  }
  timeChart("shares", view, {
    label: "Share of each predicted class",
    series,
    stacked: true,
    shares: true,
    drifts: true,
    format: series.length > 4 ? wholePercent : percent,
    formatTick: wholePercent,
    whenEmpty: "No predictions in this span.",
  });
}
