// The confusion matrix as a heat map. Each cell's shade is its share of the row.

import { show, svg, widthOf } from "./dom.js";
import { percent, shorten, whole } from "./format.js";
import { className, inNameOrder } from "./parts.js";

const MOST_CLASSES = 40;
const LETTERS = 12;

const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

export function drawConfusion(state) {
  const { classes, confusion } = state.quality;
  const shown = inNameOrder(state, classes.slice(0, MOST_CLASSES));
  const places = new Map(shown.map((each, at) => [each.class, at]));
  const names = shown.map((each) => className(state, each.class));
  const letters = Math.min(LETTERS, Math.max(...names.map((name) => name.length)));
  const left = 12 + letters * (shown.length > 24 ? 5 : 6.5);
  const wide = clamp((widthOf("confusion") - left) / shown.length, 2, 110);
  const tall = Math.min(wide, clamp(220 / shown.length, 9, 60));
  const upright = wide < 44;
  const top = upright ? left : 18;
  const font = { "font-size": `${Math.min(11, tall)}px` };

  const labels = names.map((name, at) => {
    const text = (attributes, most) =>
      svg("text", { style: font, "dominant-baseline": "central", ...attributes }, shorten(name, most), svg("title", {}, name));
    const middle = left + (at + 0.5) * wide;
    return [
      text({ x: left - 6, y: top + (at + 0.5) * tall, "text-anchor": "end" }, LETTERS),
      upright
        ? text({ transform: `translate(${middle} ${top - 6}) rotate(-90)` }, LETTERS)
        : text({ x: middle, y: 7, "text-anchor": "middle" }, Math.floor(wide / 6.5)),
    ];
  });
  const cell = ([actual, predicted, count]) => {
    const [row, column] = [places.get(actual), places.get(predicted)];
    const [x, y] = [left + column * wide, top + row * tall];
    const share = count / shown[row].labels;
    const style = { "--colour": row === column ? "var(--accent)" : "var(--bad)", opacity: 0.06 + 0.54 * Math.sqrt(share) };
    const middle = { x: x + wide / 2, y: y + tall / 2, "text-anchor": "middle", "dominant-baseline": "central" };
    return svg(
      "g",
      {},
      svg("title", {}, `${names[row]} predicted as ${names[column]}: ${whole(count)} (${percent(share)})`),
      svg("rect", { x: x + 0.5, y: y + 0.5, width: wide - 1, height: tall - 1, rx: 2, style }),
      wide > 34 && tall > 14 && svg("text", { class: "count", ...middle }, whole(count)),
    );
  };
  const cells = confusion
    .filter(([actual, predicted]) => places.has(actual) && places.has(predicted))
    .sort((a, b) => a[0] - b[0] || a[1] - b[1]);
  const [width, height] = [wide * shown.length, tall * shown.length];
  show(
    "confusion",
    svg(
      "svg",
      { width: left + width, height: top + height, role: "img", "aria-label": "Confusion matrix" },
      svg("rect", { x: left, y: top, width, height, rx: 3, style: { "--colour": "var(--faint)", opacity: 0.5 } }),
      labels,
      cells.map(cell),
    ),
  );
  show("confusion-note", "rows are labels, columns predictions", classes.length > shown.length && `; the ${MOST_CLASSES} commonest`);
}
