// One prediction, and how each feature pulled it between the winner and its closest rival.

import { colourOf } from "./colours.js";
import { html } from "./dom.js";
import { percent, plural, signed } from "./format.js";
import { classTag, clipped, empty, number, row, swatch } from "./parts.js";

const MOST_RIVALS = 2;

export function explained({ prediction, probabilities, explanation }) {
  if (prediction == null) return empty("No prediction: the model had not learned anything yet.");
  const chance = (name, kind) =>
    html("span", { class: `clip ${kind}` }, swatch(colourOf(name)), `${name} ${percent(probabilities[name])}`);
  const rivals = Object.keys(probabilities)
    .filter((name) => name !== prediction)
    .sort((a, b) => probabilities[b] - probabilities[a])
    .slice(0, MOST_RIVALS);
  return [
    html("p", { class: "verdict" }, chance(prediction, ""), rivals.map((name) => chance(name, "muted"))),
    explanation
      ? reasons(prediction, explanation)
      : html("p", { class: "detail" }, "There are no reasons to show: they need the event, and a model that knows this class and another."),
  ];
}

function reasons(prediction, { rival, reasons: features, rest, prior, log_odds: total }) {
  const parts = [
    ...features.toSorted((a, b) => b.log_odds - a.log_odds),
    rest.features && { feature: plural(rest.features, "other feature"), log_odds: rest.log_odds, kind: "muted" },
    { feature: "before any feature", log_odds: prior, kind: "muted" },
  ].filter(Boolean);
  const most = Math.max(1e-9, ...parts.map((part) => Math.abs(part.log_odds)));
  const tug = (odds) => {
    const width = `${(Math.abs(odds) / most) * 50}%`;
    const style = { width, [odds < 0 ? "right" : "left"]: "50%", "--colour": colourOf(odds < 0 ? rival : prediction) };
    return html("span", { class: "tug" }, html("i", { style }));
  };
  const line = ({ feature, value = "", log_odds: odds, kind }) =>
    row("", clipped(feature, kind), clipped(tidy(value), "muted"), tug(odds), number(signed(odds)));
  const sides = html("span", { class: "sides" }, classTag(rival), classTag(prediction));
  return html(
    "div",
    { class: "reasons" },
    row("head", clipped("feature"), clipped("value"), sides, number("")),
    parts.map(line),
    row("total", clipped("log-odds"), clipped(""), clipped(""), number(signed(total))),
  );
}

/** A long decimal is rounded. Anything else stays as it came. */
const tidy = (value) => (/^-?\d+\.\d{5,}$/.test(value) ? String(+Number(value).toPrecision(5)) : value);
