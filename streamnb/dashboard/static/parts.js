// Small pieces that several panels use.

import { colourOf } from "./colours.js";
import { html } from "./dom.js";
import { byName, headAndTail } from "./format.js";

export const empty = (text) => html("p", { class: "empty" }, text);
export const clipped = (text, kind = "") => html("span", { class: `clip ${kind}`, title: text }, text);
export const number = (text, kind = "") => html("span", { class: `number ${kind}` }, text);
export const swatch = (colour) => html("i", { class: "swatch", style: { "--colour": colour } });
export const row = (kind, ...cells) => html("div", { class: `row ${kind}` }, cells);

export function tag(name, colour) {
  const [head, tail] = headAndTail(name);
  const text = [html("span", { class: "clip" }, head), html("span", {}, tail)];
  return html("span", { class: "tag", title: name }, colour && swatch(colour), text);
}

export const classTag = (name) => tag(name, colourOf(name));

export const meter = (share, colour = "var(--accent)") =>
  html(
    "span",
    { class: "meter", style: { "--colour": colour } },
    html("i", { style: { width: `${(share || 0) * 100}%` } }),
  );

export const figure = (name, value, detail, attributes = {}) =>
  html(
    "div",
    attributes,
    html("dt", {}, name),
    html("dd", { class: "figure" }, value),
    detail && html("dd", { class: "detail" }, detail),
  );

/** The server numbers classes, and gives one last number to all those past its limit. */
export const className = (state, classNumber) => state.classes[classNumber] ?? "(other classes)";

export const inNameOrder = (state, rows) =>
  rows.toSorted((a, b) => byName(className(state, a.class), className(state, b.class)));
