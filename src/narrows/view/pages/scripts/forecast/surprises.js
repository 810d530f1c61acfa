// How improbable each past value was, and how many bits it passed through the bottleneck.

import { bars, notes, points } from "../chart/layers.js";
import { BLUE, FAINT, RED } from "../common/canvas.js";
import { formatCount, formatEstimate, formatPercent } from "../common/format.js";

const SURPRISING_TAIL = 0.005;
const STRIP_HEIGHT = 44;

export function formatChance(tail) {
  if (tail < 1e-6) return "under 1 in a million";
  return tail < 0.1 ? `1 in ${formatCount(Number((1 / tail).toPrecision(2)))}` : formatPercent(tail);
}

/** Rings on the surprising values, and what the model expected of each value. */
export function surpriseLayers({ values, tail, expected }, x) {
  const rare = [...tail.keys()].filter((k) => tail[k] < SURPRISING_TAIL);
  return [
    points({
      group: rare.length && `rarer than ${formatChance(SURPRISING_TAIL)}`,
      order: 5,
      x: rare.map((k) => x[k]),
      y: rare.map((k) => values[k]),
      color: RED,
      radius: 3,
      hollow: true,
    }),
    notes({ name: "expected", x, read: (k, spread) => tail[k] >= 0 && formatEstimate(expected[k], spread) }),
  ];
}

/** A strip for each of the two measures that the model gave for this series. */
export function surpriseLanes({ tail, bits }, x) {
  const surprise = bars({
    name: "chance",
    x,
    y: tail.map((chance) => -Math.log10(Math.max(chance, 1e-9))),
    colorOf: (k) => (tail[k] < SURPRISING_TAIL ? RED : FAINT),
    read: (k) => tail[k] >= 0 && formatChance(tail[k]),
  });
  const taken = bars({ name: "bits taken in", x, y: bits, colorOf: () => `${BLUE}80` });
  return [
    tail.some((chance) => chance >= 0) && {
      name: "Surprise",
      note: "2 is a chance of 1 in 100, 3 of 1 in 1,000",
      include: [0, 3],
      layers: [surprise],
    },
    bits.some((count) => count > 0) && {
      name: "News",
      note: "what the model took in from each value, in bits",
      include: [0],
      layers: [taken],
    },
  ]
    .filter(Boolean)
    .map((lane) => ({ ...lane, height: STRIP_HEIGHT }));
}
