// What is being watched, whether it is well, and the headline figures.

import { byId, html, show } from "./dom.js";
import { amount, compact, duration, percent, plural, sum, whole, clock } from "./format.js";
import { figure } from "./parts.js";
import { ratio } from "./series.js";

const MODES = { run: "scoring and learning", learn: "learning", score: "scoring" };
const LATE_SECONDS = 10;

const banner = (kind, text) => html("p", { class: `banner ${kind}` }, text);
const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;

function setStatus(kind, text) {
  byId("status").dataset.state = kind;
  show("status", text);
}

export function drawLoss(state) {
  setStatus("lost", "Disconnected");
  const shown = state ? ` This is how things stood at ${clock(state.time)}.` : "";
  show("banners", banner("error", `The server does not answer.${shown} The page will reconnect by itself.`));
}

export function drawHeader(state) {
  const { health } = state;
  const members = Object.entries(health.members).map(([name, count]) => `${count} × ${name}`);
  const doing = MODES[state.mode] ?? ["whole deployment", ...members].join(" · ");
  document.title = `${state.topic} · streamnb`;
  show("about", html("b", {}, state.topic), ` · ${doing}`);

  const silence = state.time - (state.ticked ?? state.time);
  const problems = health.problems.map(sentence);
  if (silence > LATE_SECONDS) {
    setStatus("waiting", "Stalled");
    problems.unshift(`No figures have come for ${duration(silence)}. Kafka may be out of reach.`);
  } else if (state.waiting_for) {
    setStatus("waiting", "Waiting");
    problems.unshift(`Waiting for ${state.waiting_for}.`);
  } else {
    setStatus("live", "Live");
  }
  show("banners", problems.map((text) => banner("warning", text)), state.notice && banner("", state.notice));
  drawTiles(state);
}

function drawTiles({ history, totals, health, time }) {
  const recent = (seconds) => history[300].points.filter((point) => point.time > time - seconds);
  const judged = history[300].points.filter((point) => point.sums.sampled).slice(-10);
  const accuracy = ratio(judged, "accuracy", "sampled");
  const baseline = Math.max(...["majority", "previous_label"].map((name) => ratio(judged, name, "sampled")));
  const worst = Math.max(...recent(10).map((point) => point.peaks.latency ?? -Infinity));
  const lags = health.lag.filter((lag) => lag.group === health.lag[0].group && lag.records != null);
  const partitions = new Set(lags.map((lag) => lag.partition)).size;
  const age = health.snapshot_time && Math.max(1, Math.round(time - health.snapshot_time));
  const refusedShare = ratio(recent(60), "refused", "events");
  const tile = (id, name, value, detail, warns) =>
    figure(name, value, detail, { id: `tile-${id}`, class: warns ? "warning" : null });
  show(
    "tiles",
    tile("events", "Events per second", amount(ratio(recent(6), "events", "seconds")), `${whole(totals.events ?? 0)} in all`),
    tile(
      "accuracy",
      "Accuracy",
      percent(accuracy),
      accuracy == null ? "no recent labels" : `best baseline ${percent(baseline)}`,
      accuracy != null && accuracy < baseline - 0.01,
    ),
    tile(
      "latency",
      "Latency",
      duration(ratio(recent(10), "latency", "batches")),
      worst >= 0 ? `worst ${duration(worst)}` : "no recent events",
    ),
    tile(
      "lag",
      "Lag",
      amount(lags.length ? sum(lags.map((lag) => lag.records)) : null),
      partitions ? `over ${plural(partitions, "partition")}` : "no partitions yet",
    ),
    tile("snapshot", "Snapshot age", duration(age), `${compact(health.model_records)} records learned`),
    tile(
      "refused",
      "Refused",
      amount(totals.refused ?? 0),
      totals.refused ? html("a", { href: "#refused-records" }, "see why") : "none so far",
      refusedShare > 0.01,
    ),
  );
}
