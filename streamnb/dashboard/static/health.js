// Throughput, latency, lag, the label join and refused records.

import { html, show } from "./dom.js";
import { amount, clock, compact, duration, whole } from "./format.js";
import { empty, figure, meter, number } from "./parts.js";
import { ratio } from "./series.js";
import { timeChart } from "./timechart.js";

const JOIN = {
  matched: "Matched",
  doubtful: "Of those, sure only if keys are unique",
  waiting_events: "Events waiting",
  waiting_labels: "Labels waiting",
  expired: "Events never labelled",
  orphaned: "Labels with no event",
  evicted: "Dropped for lack of room",
};
const SAMPLES_SHOWN = 4; // in all, so that no reason is pushed out of sight
const LEAST_FULL_METER = 1000; // records; a lag of a few is no backlog

export function drawHealth(state, view) {
  const each = (value) => view.points.map(value);
  const rate = (name, colour, thin) => ({
    name,
    colour,
    thin,
    values: each((point) => ratio([point], name, "seconds")),
  });
  const chart = (id, settings, ...series) =>
    timeChart(id, view, { label: id, height: 140, series: series.filter(Boolean), ...settings });
  const counts = { format: amount, formatTick: compact };
  chart(
    "throughput",
    { ...counts, atLeast: 4, whenEmpty: "Nothing has been read yet." },
    rate("events", "var(--accent)"),
    state.mode === "deployment" && rate("predicted", "var(--class-1)", true),
    state.totals.labels && rate("labels", "var(--good)", true),
    state.totals.refused && rate("refused", "var(--bad)", true),
  );
  chart(
    "latency",
    { format: duration, atLeast: 0.004, whenEmpty: "No events in this span." },
    { name: "mean", colour: "var(--accent)", values: each((point) => ratio([point], "latency", "batches")) },
    { name: "worst", colour: "var(--class-1)", thin: true, values: each((point) => point.peaks.latency ?? null) },
  );
  chart(
    "lag",
    { ...counts, atLeast: 100, whenEmpty: "No partition has been read yet." },
    { name: "all partitions", colour: "var(--accent)", values: each((point) => point.peaks.lag ?? null) },
  );
  drawPartitions(state.health.lag);
  drawJoin(state.health.join);
  drawRefusals(state.refusals);
}

function drawPartitions(lags) {
  if (!lags.length) return show("partitions", empty("No partitions are assigned."));
  const most = Math.max(LEAST_FULL_METER, ...lags.map((lag) => lag.records));
  const cell = (lag) =>
    html(
      "div",
      {},
      html("dt", {}, `partition ${lag.partition}`),
      html("dd", {}, amount(lag.records), meter(lag.records / most, "var(--warn)")),
    );
  const readers = Map.groupBy(lags, (lag) => `${lag.topic}, read by ${lag.group}`);
  show(
    "partitions",
    [...readers].map(([name, own]) => [html("h3", {}, name), html("dl", { class: "cells" }, own.map(cell))]),
  );
}

function drawJoin(join) {
  if (!join) return show("join", empty("No labels topic is read here. Labels count when they come inside events."));
  const figures = Object.entries(JOIN).map(([key, name]) =>
    figure(name, whole(join[key]), null, { class: key === "evicted" && join[key] ? "warning" : null }),
  );
  show("join", html("dl", {}, figures));
}

function drawRefusals(refusals) {
  if (!refusals.length) return show("refusals", empty("No record has been refused."));
  const sample = ({ time, topic, partition, offset, detail, value }) =>
    html(
      "li",
      {},
      html("p", {}, detail),
      html("code", {}, value),
      html("p", { class: "detail" }, `${clock(time)} · ${topic}, partition ${partition}, offset ${offset}`),
    );
  const reason = (each) =>
    html(
      "article",
      {},
      html("h3", {}, html("span", {}, each.reason), number(whole(each.count), "bad")),
      html("ul", {}, each.samples.slice(0, Math.max(1, SAMPLES_SHOWN / refusals.length)).map(sample)),
    );
  show("refusals", refusals.map(reason));
}
