// Lines or stacked bands over time, with drift marks and a legend that follows the pointer.

import { byId, html, show, svg, widthOf } from "./dom.js";
import { clock, sum } from "./format.js";
import { empty, tag } from "./parts.js";
import { pathThrough, plot, ticksUpTo } from "./plot.js";

const TIME_STEPS = [5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 21600, 43200];
const SHORTEST_SECONDS = 20;
const charts = new Map();

/**
 * `view` is {points, width, now}. Each of `chart.series` is {name, colour, values, thin},
 * with a value or null for each point. `chart.shares` fixes the scale at 0 to 1. With
 * `chart.startsHigh`, the first values may run off the scale, and so do not flatten the rest.
 */
export function timeChart(id, view, chart) {
  if (!charts.has(id)) {
    const point = (pointer) => draw(id, Object.assign(charts.get(id), { pointer }));
    byId(id).onpointermove = (event) => point(event.clientX - byId(id).getBoundingClientRect().x);
    byId(id).onpointerleave = () => point(null);
  }
  charts.set(id, { ...charts.get(id), view, chart });
  draw(id, charts.get(id));
}

function draw(id, { view, chart, pointer }) {
  const { points } = view;
  const { series } = chart;
  const known = [...points.keys()].filter((at) => Number.isFinite(series[0]?.values[at]));
  if (!known.length) return show(id, empty(chart.whenEmpty));

  const first = chart.startsHigh && known.length > 10 ? known[2] : 0;
  const most = Math.max(chart.atLeast ?? 0, ...series.flatMap((each) => each.values.slice(first)));
  const ticks = ticksUpTo(chart.shares ? 1 : most);
  const up = { from: 0, to: ticks.at(-1), ticks, format: chart.formatTick ?? chart.format };
  const { x, y, draw: frame } = plot(id, chart.height ?? 170, timeAxis(id, view), up);
  const xs = points.map((point) => x(point.time));
  const runs = unbrokenRuns(known, view);
  const distance = (at) => Math.abs(xs[at] - pointer);
  const read = pointer == null ? known.at(-1) : known.toSorted((a, b) => distance(a) - distance(b))[0];

  // A lone point is given some width, so that it shows.
  const corners = (run, value) =>
    run.length > 1
      ? run.map((at) => [xs[at], y(value(at))])
      : [-2, 0].map((shift) => [xs[run[0]] + shift, y(value(run[0]))]);
  const between = (run, top, bottom) =>
    `${pathThrough([...corners(run, top), ...corners(run, bottom).reverse()])}Z`;
  const path = (kind, each, outline) =>
    svg("path", { class: kind, style: { "--colour": each.colour }, d: runs.map(outline).join("") });
  const band = (each, place) => {
    const pile = (count) => (at) => sum(series.slice(0, count).map((below) => below.values[at]));
    return path("band", each, (run) => between(run, pile(place + 1), pile(place)));
  };
  const line = (each) => {
    const value = (at) => Math.min(up.to, each.values[at] ?? 0);
    return [
      !each.thin && path("area", each, (run) => between(run, value, () => 0)),
      path(each.thin ? "line thin" : "line", each, (run) => pathThrough(corners(run, value))),
    ];
  };
  const upright = (at, kind) => svg("line", { class: kind, x1: xs[at], x2: xs[at], y1: y(0), y2: y(up.to) - 3 });

  let labelled = -Infinity;
  const drifts = [...points.keys()]
    .filter((at) => chart.drifts && points[at].sums.drifts)
    .map((at) => {
      const hasRoom = xs[at] - labelled > 34;
      if (hasRoom) labelled = xs[at];
      const label = hasRoom && svg("text", { x: xs[at], y: 9, "text-anchor": "middle" }, "drift");
      return svg("g", { class: "drift" }, upright(at), label);
    });

  const marks = chart.stacked ? series.map(band) : series.map(line).reverse();
  const entry = (each) =>
    html("li", {}, tag(each.name, each.colour), html("b", {}, chart.format(each.values[read])));
  const isLatest = pointer == null && read >= points.length - 2;
  show(
    id,
    frame(chart.label, marks, drifts, pointer != null && upright(read, "guide")),
    html("ul", { class: "legend" }, series.map(entry), !isLatest && html("li", {}, `at ${clock(points[read].time)}`)),
  );
}

/** The axis grows with the history, until that fills the span. */
function timeAxis(id, { points, width, now }) {
  const from = points[0].time;
  const to = Math.max(now, from + Math.max(SHORTEST_SECONDS, 4 * width));
  const room = Math.max(2, widthOf(id) / 90);
  const step = TIME_STEPS.find((each) => (to - from) / each <= room) ?? TIME_STEPS.at(-1);
  const ticks = [];
  for (let tick = Math.ceil(from / step) * step; tick <= to; tick += step) ticks.push(tick);
  return { from, to, ticks, format: (time) => clock(time).slice(0, step < 60 ? 8 : 5) };
}

/** A line breaks where there was nothing to measure, or nobody measuring. */
function unbrokenRuns(known, { points, width }) {
  const runs = [];
  known.forEach((at, place) => {
    const follows = place > 0 && points[at].time - points[known[place - 1]].time < 2 * width + 8;
    if (follows) runs.at(-1).push(at);
    else runs.push([at]);
  });
  return runs;
}
