// Lanes are the panels of a chart, one above the other on one time axis. A lane has `layers`, and may have
//   name, note  its heading; without a note, the range of its values in view follows the name;
//   reversed    to put low values at the top, as for magnitudes;
//   height      in pixels; lanes without one share the rest, and get at least the first one's `least`;
//   include     values that its axis always spans, and `format` for that axis' labels.

import { liveCanvas } from "../common/canvas.js";
import { el } from "../common/dom.js";
import { countBelow, extent, range } from "../common/numbers.js";

const MARGIN = 0.06;

/** The first and last time of all layers. */
export const timeExtent = (lanes) =>
  extent(lanes.flatMap(({ layers }) => layers.flatMap(({ x }) => [x[0], x.at(-1)])));

/** Where a layer's rows in `span` start and stop, with `beyond` more on each side. */
export function rowsWithin({ x }, [from, to], beyond = 0) {
  let stop = countBelow(x, to);
  while (x[stop] <= to) stop++;
  return [Math.max(countBelow(x, from) - beyond, 0), Math.min(stop + beyond, x.length)];
}

/** The least and greatest value of `layers` within `span`. */
export const valueExtent = (layers, span) =>
  extent(...layers.flatMap((layer) => layer.columns.map((row) => row.slice(...rowsWithin(layer, span)))));

/** The values that a lane's axis spans, and `y`, which places a value between `top` and `bottom`. */
export function valueScale({ layers, include = [], reversed }, span, top, bottom) {
  const seen = valueExtent(layers, span);
  const [least, most] =
    seen[0] > seen[1] && !include.length ? [0, 1] : extent(include, seen.filter(Number.isFinite));
  const varies = most - least > 1e-12 * Math.abs(most);
  const margin = varies ? MARGIN * (most - least) : Math.abs(most) / 10 || 1;
  const [low, high] = [least - margin, most + margin];
  const [start, end] = reversed ? [top, bottom] : [bottom, top];
  return { low, high, top, bottom, y: (value) => start + ((value - low) / (high - low)) * (end - start) };
}

export function drawLayers(layers, span, scales) {
  const { ctx, left, right, top, bottom } = scales;
  ctx.save();
  ctx.clip(new Path2D(`M${left} ${top}H${right}V${bottom}H${left}Z`));
  for (const layer of layers) {
    const [start, stop] = rowsWithin(layer, span, 1);
    layer.draw(
      scales,
      range(stop - start).map((k) => start + k),
    );
  }
  ctx.restore();
}

/** The same lanes as a small picture, with no axes. Without lanes, it shows the text `missing`. */
export function sparkline({ lanes, span, missing }) {
  if (missing) return el("div.spark.missing", missing);
  const [from, to] = span ?? timeExtent(lanes);
  return liveCanvas("spark", ({ ctx, width, height }) => {
    const x = (time) => 1 + ((time - from) / (to - from || 1)) * (width - 2);
    lanes.forEach((lane, k) => {
      const scale = valueScale(
        lane,
        [from, to],
        (k * height) / lanes.length,
        ((k + 1) * height) / lanes.length,
      );
      drawLayers(lane.layers, [from, to], { ctx, x, left: 0, right: width, small: true, ...scale });
    });
  });
}
