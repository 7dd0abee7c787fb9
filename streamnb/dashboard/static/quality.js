// Accuracy and log-loss over time; precision, recall and calibration of the latest labels.

import { colourOf } from "./colours.js";
import { drawConfusion } from "./confusion.js";
import { html, show, svg } from "./dom.js";
import { decimal, percent, plural, whole, wholePercent } from "./format.js";
import { className, classTag, empty, inNameOrder, meter, number, row } from "./parts.js";
import { pathThrough, plot, ticksUpTo } from "./plot.js";
import { ratio, rolling, windows } from "./series.js";
import { timeChart } from "./timechart.js";

const ENOUGH_LABELS = 100;
const FEWEST_ON_CURVE = 10; // a bin with fewer predictions gets a dot, but no line

export function drawQuality(state, view) {
  const whenEmpty =
    state.mode === "score"
      ? "A scorer sees only labels inside events. For late labels, watch a learner or run streamnb dashboard."
      : "This appears when predictions meet their labels.";
  const spans = windows(view.points, (point) => point.sums.sampled, ENOUGH_LABELS);
  const series = (name, key, colour, thin) => ({
    name,
    colour,
    thin,
    values: rolling(spans, (point) => point.sums[key]),
  });
  const share = ratio(view.points.slice(-10), "sampled", "judged") ?? 1;
  show("accuracy-note", "judged before each label is learned", share < 0.5 && ", on a sample");
  timeChart("accuracy", view, {
    label: "Accuracy beside two baselines",
    series: [
      series("model", "accuracy", "var(--accent)"),
      series("majority class", "majority", "var(--class-1)", true),
      series("previous label", "previous_label", "var(--other)", true),
    ],
    shares: true,
    drifts: true,
    format: percent,
    formatTick: wholePercent,
    whenEmpty,
  });
  timeChart("log-loss", view, {
    label: "Log-loss",
    series: [series("model", "log_loss", "var(--accent)")],
    drifts: true,
    startsHigh: true,
    atLeast: 0.01,
    format: decimal,
    whenEmpty,
  });

  const { window } = state.quality;
  show("window-note", window > 0 && `of the last ${plural(window, "label")} judged`);
  if (window) {
    drawPerClass(state);
    drawConfusion(state);
    drawCalibration(state.quality);
  } else {
    show("confusion-note");
    for (const id of ["per-class", "confusion", "calibration"]) show(id, empty(whenEmpty));
  }
}

function drawPerClass(state) {
  const line = (each) => {
    const name = className(state, each.class);
    const score = (value) => [meter(value, colourOf(name)), number(percent(value))];
    return row("", classTag(name), number(whole(each.labels), "muted"), score(each.precision), score(each.recall));
  };
  const wide = (text) => html("span", { class: "wide" }, text);
  show(
    "per-class",
    row("head", html("span", {}, "class"), number("labels"), wide("precision"), wide("recall")),
    inNameOrder(state, state.quality.classes).map(line),
  );
}

function drawCalibration({ calibration, window }) {
  const axis = { from: 0, to: 1, ticks: ticksUpTo(1), format: wholePercent };
  const { x, y, draw } = plot("calibration", 170, axis, axis);
  const style = { "--colour": "var(--accent)" };
  const place = (bin) => [x(bin.confidence), y(bin.accuracy)];
  const curve = calibration.filter((bin) => bin.count >= FEWEST_ON_CURVE).map(place);
  const dot = (bin) => {
    const [cx, cy] = place(bin);
    const text = `${plural(bin.count, "prediction")}: ${percent(bin.confidence)} sure, ${percent(bin.accuracy)} right`;
    return svg("circle", { class: "dot", style, cx, cy, r: 3 + 6 * Math.sqrt(bin.count / window) }, svg("title", {}, text));
  };
  show(
    "calibration",
    draw(
      "How often predictions were right, against how sure they were",
      svg("line", { class: "guide", x1: x(0), y1: y(0), x2: x(1), y2: y(1) }),
      curve.length > 1 && svg("path", { class: "line", style, d: pathThrough(curve) }),
      calibration.map(dot),
    ),
    html("p", { class: "legend" }, "Across: how sure. Up: how often right. A larger dot holds more predictions."),
  );
}
