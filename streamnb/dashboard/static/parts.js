// Small pieces that several panels use.

import { colourOf } from "./colours.js";
import { html } from "./dom.js";

export const empty = (text) => html("p", { class: "empty" }, text);
export const clipped = (text, kind = "") => html("span", { class: `clip ${kind}`, title: text }, text);
export const number = (text, kind = "") => html("span", { class: `number ${kind}` }, text);
export const swatch = (colour) => html("i", { class: "swatch", style: { "--colour": colour } });
export const row = (kind, ...cells) => html("div", { class: `row ${kind}` }, cells);

export const classTag = (name) =>
  html("span", { class: "clip", title: name }, swatch(colourOf(name)), name);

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
