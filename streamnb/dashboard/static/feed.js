// The feed of recent predictions, and the reasons for the one that is picked.

import { byId, html, onPick, show } from "./dom.js";
import { explained } from "./explanation.js";
import { clock, percent } from "./format.js";
import { classTag, clipped, empty, number, row, tag } from "./parts.js";

let state;
let entries = [];
let picked; // until the visitor picks one, a new one is taken whenever it has left the feed
let pinned = false;

onPick("feed", "serial", (serial) => {
  picked = entries.find((entry) => entry.serial === Number(serial));
  pinned = true;
  drawFeed(state);
});

export function drawFeed(latest) {
  // Rows must not move from under a mouse, or from under the keyboard's focus.
  const isPointedAt = matchMedia("(hover: hover)").matches && byId("feed").matches(":has(button):hover");
  const held = latest.run === state?.run && (isPointedAt || byId("feed").matches(":has(:focus-visible)"));
  if (latest.run !== state?.run) [picked, pinned] = [null, false];
  state = latest;
  if (!held) entries = state.feed;
  if (!pinned && !(picked?.explanation && entries.some((entry) => entry.serial === picked.serial))) {
    picked = entries.find((entry) => entry.explanation) ?? entries[0];
  }

  show("feed-note", held ? "paused while you pick" : "a sample; click one to see why");
  const head = row("head", ["time", "id", "prediction"].map((name) => clipped(name)), number("sure"), clipped("label"));
  byId("feed").classList.toggle("unlabelled", entries.every((entry) => entry.label == null));
  show("feed", entries.length ? [head, entries.map(line)] : empty("Waiting for the first event."));
  const judge = state.mode === "deployment" ? "reasons by the latest snapshot" : "as it was scored";
  show("why-note", picked && `${picked.id ?? "event"} · partition ${picked.partition}, offset ${picked.offset} · ${judge}`);
  show("why", picked ? explained(picked) : empty("A prediction's reasons appear here, feature by feature."));
}

function line({ serial, time, id, prediction, confidence, label }) {
  const right = label === prediction;
  return html(
    "button",
    { class: "row", "data-serial": serial, "aria-pressed": serial === picked?.serial },
    html("span", { class: "number muted" }, clock(time)),
    tag(id ?? "–"),
    prediction == null ? clipped("none yet", "muted") : classTag(prediction),
    number(percent(confidence)),
    label == null ? clipped("–", "muted") : clipped(`${right ? "✓" : "✗"} ${label}`, right ? "good" : "bad"),
  );
}
