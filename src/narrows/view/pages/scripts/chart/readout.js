// Which time the pointer or a key picks in a chart, and the values there.

import { countBelow, range } from "../common/numbers.js";
import { rowsWithin } from "./lanes.js";

/** Within this many pixels, the lane under the pointer decides the time. */
const REACH = 12;

const readable = (lane) => lane.layers.filter((layer) => layer.name && layer.read);

/** The time in view whose value is drawn nearest to a point, if there is one. */
export function timeNear({ lanes, x, timeAt }, span, [left, top]) {
  let [best, least] = [null, Infinity];
  for (const lane of lanes) {
    const detour = top >= lane.top && top <= lane.bottom ? 0 : REACH;
    for (const layer of readable(lane)) {
      const [start, stop] = rowsWithin(layer, span);
      const next = countBelow(layer.x, timeAt(left));
      const rows = layer.scattered
        ? range(stop - start).map((k) => start + k)
        : [Math.min(next, stop) - 1, Math.max(next, start)].filter((k) => k >= start && k < stop);
      for (const k of rows) {
        const above = layer.scattered ? lane.y(layer.columns[0][k]) - top : 0;
        const distance = Math.hypot(x(layer.x[k]) - left, above) + detour;
        if (distance < least) [best, least] = [layer.x[k], distance];
      }
    }
  }
  return best;
}

/** The next time that has a value after `time`, or before it if `direction` is -1. */
export function timeBeside(lanes, time, direction) {
  const times = lanes.flatMap(readable).map((layer) => {
    const [start, stop] = rowsWithin(layer, [time, time]);
    return direction * layer.x[direction > 0 ? stop : start - 1];
  });
  const next = direction * Math.min(...times.filter(Number.isFinite));
  return Number.isFinite(next) ? next : time;
}

/** What every named layer holds at `time`, as `{ name, text, order, y }`. */
export function readings(lanes, time) {
  const found = lanes.flatMap((lane) =>
    readable(lane).flatMap((layer) => {
      const [start, stop] = rowsWithin(layer, [time, time]);
      return range(stop - start).map((k) => ({
        name: layer.name,
        text: layer.read(start + k, lane.high - lane.low),
        order: layer.order ?? 0,
        y: layer.columns.length === 1 ? lane.y(layer.columns[0][start + k]) : NaN,
      }));
    }),
  );
  return found.filter(({ text }) => text).sort((a, b) => a.order - b.order);
}
