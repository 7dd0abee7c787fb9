// The features ranked, and the picked one's distribution in each class.

import { colourOf } from "./colours.js";
import { html, onPick, show } from "./dom.js";
import { byName, decimal, fixed, percent, plural } from "./format.js";
import { classTag, clipped, empty, meter, number, row, tag } from "./parts.js";

const REFRESH_SECONDS = 5;
const RANGE_LABELS = 5;

let feature = null;
let model = { records: 0 };
let fetched = -Infinity;

onPick("ranking", "feature", (name) => {
  feature = name;
  load();
});

export function drawModel(state) {
  const isNew = !model.records && state.health.model_records;
  if (isNew || Math.abs(state.time - fetched) >= REFRESH_SECONDS) {
    fetched = state.time;
    load();
  }
  draw();
}

async function load() {
  const asked = feature;
  try {
    const response = await fetch(`api/model?${new URLSearchParams(asked == null ? {} : { feature })}`);
    const answer = await response.json();
    if (asked === feature) model = answer;
  } catch {
    return; // the header tells of a lost server
  }
  draw();
}

function draw() {
  const { table, ranking } = model;
  if (!table) {
    show("distribution-note");
    show("ranking", empty("The model has learned no features yet."));
    return show("distribution", empty("Each feature's distribution in each class appears here."));
  }
  const line = ({ name, kind, information }) =>
    html(
      "button",
      { class: "row", "data-feature": name, "aria-pressed": name === table.name, title: kind },
      tag(name),
      meter(information / ranking[0].information),
      number(fixed(information)),
    );
  const unlisted = model.features - ranking.length;
  show("ranking", ranking.map(line), unlisted > 0 && html("p", { class: "legend" }, `and ${plural(unlisted, "weaker feature")}`));
  const which = model.classes > table.rows.length ? `${table.rows.length} of the classes` : "each class";
  show("distribution-note", `${table.name} in ${which}`);
  show("distribution", distribution(table), model.notes.map((note) => html("p", { class: "banner warning" }, note)));
}

function distribution({ values, rows }) {
  const isNumeric = rows.some((each) => each.mean != null);
  const height = `${Math.max(18, Math.min(90, Math.floor(310 / rows.length) - 5))}px`;
  // Ranges show a shape, so each class fills its row. Categories are compared, so they share a scale.
  const tallest = Math.max(...rows.flatMap((each) => each.probabilities));
  const line = (each) => {
    const most = (isNumeric ? Math.max(...each.probabilities) : tallest) || 1;
    const bar = (share, at) =>
      html("span", { title: `${values[at]}: ${percent(share)}` }, html("i", { style: { height: `${(share / most) * 100}%` } }));
    const style = { "--colour": colourOf(each.class), "--height": height };
    const moments = each.mean == null ? "" : `${decimal(each.mean)} ± ${decimal(each.deviation)}`;
    return row("", classTag(each.class), html("span", { class: "bars", style }, each.probabilities.map(bar)), clipped(moments, "number muted"));
  };
  return [
    html("div", { class: "scrolls" }, rows.toSorted((a, b) => byName(a.class, b.class)).map(line)),
    row("head", clipped(""), axis(values, isNumeric), clipped(isNumeric ? "mean ± deviation" : "", "number")),
  ];
}

function axis(values, isNumeric) {
  if (!isNumeric) {
    return html("span", { class: values.length > 8 ? "axis upright" : "axis" }, values.map((value) => clipped(value)));
  }
  const step = Math.ceil(values.length / RANGE_LABELS);
  const start = (value, at) =>
    at % step === 0 && html("span", { style: { flex: Math.min(step, values.length - at) } }, value.split(" to ")[0]);
  return html("span", { class: "axis ranges" }, values.map(start));
}
