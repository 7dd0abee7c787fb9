// Turning the history's sums into values to draw.

import { sum } from "./format.js";

const MOST_POINTS = 30;

/** For each point, the latest points up to it that hold `enough` records; null if it has none. */
export function windows(points, size, enough) {
  const sizes = points.map((point) => size(point) ?? 0);
  return points.map((_, at) => {
    if (!sizes[at]) return null;
    let [start, total] = [at, sizes[at]];
    while (start > 0 && total < enough && at - start < MOST_POINTS) total += sizes[--start];
    return { points: points.slice(start, at + 1), total };
  });
}

export const rolling = (spans, part) =>
  spans.map((span) => span && sum(span.points.map(part)) / span.total);

/** One of the points' sums over another. */
export function ratio(points, part, whole) {
  const total = (name) => sum(points.map((point) => point.sums[name]));
  return total(whole) ? total(part) / total(whole) : null;
}
