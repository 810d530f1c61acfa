// What a chart can draw. A layer has
//   x        its times, ascending;
//   columns  arrays beside `x` that the value axis must span;
//   draw     called with the scales { ctx, x, y, left, right, top, bottom } and the rows in view;
//   read     the text of row k, if it has a `name` under which the readout lists it;
//   group    its entry in the legend, which it may share, and `key` to draw that entry.

import {
  drawMarker,
  FAINT,
  fillBox,
  horizontalLine,
  INK,
  label,
  polyline,
  themed,
  verticalLine,
} from "../common/canvas.js";
import { formatEstimate, formatValue } from "../common/format.js";
import { clamp, range } from "../common/numbers.js";

const known = (values, format) => (k, spread) => Number.isFinite(values[k]) && format(values[k], spread);

/** Of the points that share half a pixel, only the highest and the lowest change the picture. */
function thinned(points) {
  const kept = [];
  for (let start = 0, stop = 0; start < points.length; start = stop) {
    let [low, high] = [start, start];
    for (; stop < points.length && points[stop][0] - points[start][0] < 0.5; stop++) {
      if (points[stop][1] < points[low][1] || Number.isNaN(points[low][1])) low = stop;
      if (points[stop][1] > points[high][1] || Number.isNaN(points[high][1])) high = stop;
    }
    kept.push(points[Math.min(low, high)]);
    if (low !== high) kept.push(points[Math.max(low, high)]);
  }
  return kept;
}

/** A line, broken where `y` is NaN; a value between two gaps is a dot. Without a `width`, crowding thins it. */
export function curve({ x, y, color = INK, width, dash, format = formatValue, ...rest }) {
  return {
    x,
    columns: [y],
    read: known(y, format),
    key: (ctx) => horizontalLine(ctx, 1, 19, 7, color, width ?? 1.4, dash),
    draw(at, rows) {
      const stroke = width ?? clamp((1.6 * (at.right - at.left)) / rows.length, 0.6, 1.4);
      const placed = (some) => thinned(some.map((k) => [at.x(x[k]), at.y(y[k])]));
      polyline(at.ctx, placed(rows), color, stroke, dash);
      const isKnown = (k) => Number.isFinite(y[k]);
      const alone = rows.filter((k) => isKnown(k) && !isKnown(k - 1) && !isKnown(k + 1));
      for (const point of placed(alone)) drawMarker(at.ctx, { color }, ...point, at.small ? 1.3 : 2.5);
    },
    ...rest,
  };
}

/** Separate points in any order of `x`, with a bar of ± `error` if that is given. */
export function points({ x, y, error, color = INK, marker, radius = 2.4, hollow, ...rest }) {
  const order = range(x.length).sort((a, b) => x[a] - x[b]);
  const [times, values, errors] = [x, y, error].map((row) => Float64Array.from(order, (k) => row?.[k]));
  const [low, high] = [-1, 1].map((side) => values.map((value, k) => value + side * errors[k]));
  const value = known(values, formatValue);
  return {
    x: times,
    columns: [values],
    scattered: true,
    read: (k, spread) =>
      value(k, spread) && value(k, spread) + (errors[k] >= 0 ? ` ± ${formatValue(errors[k])}` : ""),
    key: (ctx) => drawMarker(ctx, { marker, color }, 10, 7, 3.2, hollow),
    draw(at, rows) {
      const seen = rows.filter((k) => Number.isFinite(values[k]));
      const size = radius * (at.small ? 0.5 : 1);
      for (const k of at.small ? [] : seen.filter((k) => errors[k] > 0)) {
        verticalLine(at.ctx, at.x(times[k]), at.y(low[k]), at.y(high[k]), `${color}80`);
      }
      for (const k of seen)
        drawMarker(at.ctx, { marker, color }, at.x(times[k]), at.y(values[k]), size, hollow);
    },
    ...rest,
  };
}

/** The area from `low` to `high`. */
export function band({ x, low, high, color, ...rest }) {
  return {
    x,
    columns: [low, high],
    read: (k, spread) =>
      Number.isFinite(low[k]) && [low[k], high[k]].map((value) => formatEstimate(value, spread)).join(" to "),
    key: (ctx) => fillBox(ctx, `${color}40`, 1, 1, 18, 12),
    draw(at, rows) {
      const seen = rows.filter((k) => Number.isFinite(low[k]));
      // A single step needs some width to show.
      const sides = seen.length === 1 ? [-6, 6] : [0];
      const edge = (values) => seen.flatMap((k) => sides.map((side) => [at.x(x[k]) + side, at.y(values[k])]));
      at.ctx.beginPath();
      for (const corner of [...edge(low), ...edge(high).reverse()]) at.ctx.lineTo(...corner);
      Object.assign(at.ctx, { fillStyle: themed(`${color}2b`) }).fill();
    },
    ...rest,
  };
}

/** An upright bar from `low` to `high` at each of `x`. */
export function ranges({ x, low, high, color, ...rest }) {
  return band({
    ...{ x, low, high, color, ...rest },
    key: (ctx) => fillBox(ctx, color, 7, 1, 6, 12),
    draw(at, rows) {
      for (const k of rows)
        fillBox(at.ctx, color, at.x(x[k]) - 3, at.y(high[k]) - 1, 6, at.y(low[k]) - at.y(high[k]) + 2);
    },
  });
}

/** A bar from zero to each `y`, in the colour `colorOf(k)`. */
export function bars({ x, y, colorOf = () => FAINT, format = formatEstimate, ...rest }) {
  return {
    x,
    columns: [y],
    read: known(y, format),
    draw(at, rows) {
      const pitch = (at.x(x[rows.at(-1)]) - at.x(x[rows[0]])) / (rows.length - 1) || 8;
      const wide = clamp(0.7 * pitch, 1, 24);
      // The tallest come last, so that none is painted over.
      for (const k of rows.filter((k) => Number.isFinite(y[k])).sort((a, b) => y[a] - y[b])) {
        fillBox(at.ctx, colorOf(k), at.x(x[k]) - wide / 2, at.y(y[k]), wide, at.y(0) - at.y(y[k]));
      }
    },
    ...rest,
  };
}

/** Nothing to see, but a line of the readout: `read(k)` at each of `x`. */
export const notes = (layer) => ({ columns: [], draw() {}, ...layer });

/** Whatever `draw(scales)` paints. It takes no part in the axes or the readout. */
export const backdrop = (draw, rest) => ({ x: [], columns: [], draw, ...rest });

/** Shaded stretches of time, each `{ from, to, color }`, with a `text` at its top where there is room. */
export const stretches = (spans, rest) =>
  backdrop(
    (at) => {
      let free = at.left;
      for (const { from, to, color, text } of spans) {
        fillBox(at.ctx, color, at.x(from) - 2, at.top, at.x(to) - at.x(from) + 4, at.bottom - at.top);
        if (!text || at.small || at.x(to) < at.left || at.x(from) > at.right) continue;
        const width = at.ctx.measureText(text).width;
        const left = clamp(at.x(from), at.left, at.right - width);
        if (left < free) continue;
        label(at.ctx, text, left, at.top + 8);
        free = left + width + 8;
      }
    },
    { key: (ctx) => fillBox(ctx, spans[0].color, 1, 1, 18, 12), ...rest },
  );

/** Dashed upright lines at `times`. */
export const rules = (times) =>
  backdrop((at) => {
    for (const time of times) verticalLine(at.ctx, at.x(time), at.top, at.bottom, FAINT, 1, [3, 4]);
  });
