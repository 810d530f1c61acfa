// Which time the pointer or a key picks in a chart, and the values there.

import { clamp, countBelow, range } from "../common/numbers.js";
import { rowsWithin } from "./lanes.js";

/** Within this many pixels, the lane under the pointer decides the time. */
const REACH = 12;
/** Among values within this many pixels, height decides too, so that a thin spike can be read. */
const CROWD = 3;

const readable = (lane) => lane.layers.filter((layer) => layer.name && layer.read);

/** The time in view whose value is drawn nearest to a point, if there is one. */
export function timeNear({ lanes, x, timeAt }, span, [left, top]) {
  let [best, least] = [null, Infinity];
  for (const lane of lanes) {
    const detour = top >= lane.top && top <= lane.bottom ? 0 : REACH;
    for (const layer of readable(lane)) {
      const [start, stop] = rowsWithin(layer, span);
      const near = (side) => countBelow(layer.x, timeAt(left + side * CROWD)) + side;
      const [first, last] = layer.scattered
        ? [start, stop]
        : [clamp(near(-1), start, stop - 1), clamp(near(1), start + 1, stop)];
      for (let k = first; k < last && start < stop; k++) {
        const [beside, above] = [x(layer.x[k]) - left, lane.y(layer.columns[0]?.[k]) - top];
        const distance =
          detour +
          (layer.scattered
            ? Math.hypot(beside, above)
            : Math.abs(beside) + Math.min(Math.abs(above) / 10, CROWD) || Math.abs(beside) + CROWD);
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
