// Marks on a series: its named events, and its newest values if they may be errors.

import { notes, points, stretches } from "../chart/layers.js";
import { AMBER } from "../common/canvas.js";
import { range } from "../common/numbers.js";
import { index } from "../common/store.js";

const EVENT_SHADE = "#009e7326";

/** Each occurrence is shaded, and named in the readout of every step that it covers. */
export function eventLayers({ events }, times) {
  if (!events?.name.length) return [];
  const names = new Map();
  const spans = [...events.name].map((name, e) => {
    const [first, last] = [events.first[e], Math.min(events.last[e], times.length - 1)];
    for (let k = first; k <= last; k++) names.set(k, new Set(names.get(k)).add(index.events[name]));
    return { from: times[first], to: times[last], color: EVENT_SHADE, text: index.events[name] };
  });
  const read = (k) => names.has(k) && [...names.get(k)].join(", ");
  return [stretches(spans, { group: "event", order: 5 }), notes({ name: "event", order: 5, x: times, read })];
}

export const isDoubtful = (i) => index.doubted?.[i] > 0;

export function doubtLayers(i, { values }, past) {
  if (!isDoubtful(i)) return [];
  const last = range(index.doubted[i]).map((k) => values.length - 1 - k);
  const [x, y] = [past, values].map((column) => last.map((k) => column[k]));
  return [
    points({ x, y, color: AMBER, marker: "D", radius: 5, hollow: true, group: "may be an error", order: 5 }),
  ];
}
