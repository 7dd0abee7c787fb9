// The frame of a chart: its scales, grid and axis labels.

import { svg, widthOf } from "./dom.js";

const MARGIN = { top: 16, right: 8, bottom: 20, left: 46 };

/** Round values from zero to at least `most`. */
export function ticksUpTo(most) {
  const rough = (most || 1) / 4;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 2.5, 5, 10].find((factor) => factor * power >= rough) * power;
  return Array.from({ length: Math.ceil((most || 1) / step - 1e-9) + 1 }, (_, at) => at * step);
}

/** Each axis is {from, to, ticks, format}. The chart is as wide as the element with this id. */
export function plot(id, height, across, up) {
  const width = widthOf(id);
  const scale = (axis, start, end) => (value) =>
    +(start + ((value - axis.from) / (axis.to - axis.from)) * (end - start)).toFixed(1);
  const x = scale(across, MARGIN.left, width - MARGIN.right);
  const y = scale(up, height - MARGIN.bottom, MARGIN.top);
  const grid = [
    up.ticks.map((tick) => [
      svg("line", { class: "grid", x1: x(across.from), x2: x(across.to), y1: y(tick), y2: y(tick) }),
      svg("text", { x: MARGIN.left - 7, y: y(tick) + 4, "text-anchor": "end" }, up.format(tick)),
    ]),
    across.ticks.map((tick) => {
      const anchor = x(tick) > width - 24 ? "end" : "middle";
      return svg("text", { x: x(tick), y: height - 4, "text-anchor": anchor }, across.format(tick));
    }),
  ];
  const draw = (label, ...marks) =>
    svg("svg", { width, height, role: "img", "aria-label": label }, svg("g", {}, grid), marks);
  return { x, y, draw };
}

export const pathThrough = (corners) => `M${corners.join("L")}`;
