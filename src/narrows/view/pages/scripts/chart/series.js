// Series and their forecasts as lanes, from the records of _series.py and _fan_chart.py.

import { AMBER, BLUE, INK } from "../common/canvas.js";
import { formatEstimate } from "../common/format.js";
import { extent, range } from "../common/numbers.js";
import { index } from "../common/store.js";
import { band, curve, notes, rules } from "./layers.js";

/** The times of a record, for one of its channels. */
export function timesOf({ start, unit, gaps }, channel = 0, channels = 1) {
  let elapsed = 0;
  const next = (_, k) => start + unit * (elapsed += gaps[k * channels + channel]);
  return Float64Array.from({ length: gaps.length / channels }, next);
}

/** A lane for each channel of a series. */
export const channelLanes = ({ values, ...record }, color = INK) =>
  index.channels.map((name, c, { length }) => {
    const y = length > 1 ? values.filter((_, k) => k % length === c) : values;
    return { name, layers: [curve({ name, x: timesOf(record, c, length), y, color })] };
  });

/** The mean is drawn where it leaves the median by this share of the narrowest range, or of itself. */
const MEAN_APART = 0.15;

/** Whether the median alone would mislead, as that of a slow seller does, which is always 0. */
function meanDiffers(median, mean, low = median, high = median) {
  const [, gap] = extent(mean.map((value, k) => Math.abs(value - median[k])));
  const [, width] = extent(high.map((value, k) => value - low[k]));
  return gap > MEAN_APART * (width || Math.max(...extent(mean).map(Math.abs)));
}

/** The layers of forecast `w` of a record, whose times are `times`. */
function forecastLayers(fan, w, times) {
  const { h, levels, period } = index.fan;
  const x = times.subarray(fan.origin[w], fan.origin[w] + h);
  const rows = (values = [], count = values.length / fan.origin.length / h) =>
    range(count).map((r) => values.subarray((w * count + r) * h, (w * count + r + 1) * h));
  const [lower, upper] = [rows(fan.lower), rows(fan.upper)];
  const common = { x, color: BLUE, estimate: true, format: formatEstimate };
  const line = (name, order, style) => (y) => curve({ ...common, name, group: name, order, y, ...style });
  const group = `${levels.map((level) => `${level}%`).join(" and ")} range`;
  const [median] = rows(fan.median);
  const meanLayer = (y) =>
    meanDiffers(median, y, lower[0], upper[0])
      ? line("mean", 1.5, { width: 1.6, dash: [5, 4] })(y)
      : notes({ name: "mean", order: 1.5, x, read: curve({ ...common, y }).read });
  return [
    ...levels.map((level, l) =>
      band({ ...common, name: `${level}% range`, group, order: 2, low: lower[l], high: upper[l] }),
    ),
    ...rows(fan.paths).map(line(null, 3, { group: "possible futures", color: `${BLUE}59`, width: 0.8 })),
    ...rows(fan.naive).map(line("seasonal naive", 3, { color: AMBER, width: 1.3, dash: [4, 4] })),
    ...rows(fan.mean).map(meanLayer),
    line("forecast (median)", 1, { width: 2 })(median),
    notes({ name: period ? "periods ahead" : "steps ahead", order: 4, x, read: (k) => `${k + 1}` }),
  ];
}

/**
 * The history of a record with the forecasts `shown`, by default those that do not overlap.
 * `span` holds them all, after `horizons` of history.
 */
export function fanOf(fan, horizons, shown = [...fan.origin.keys()].filter((w) => fan.apart[w])) {
  const times = timesOf(fan);
  const past = times.subarray(0, fan.values.length);
  const layers = [
    rules(shown.length > 12 ? [] : shown.map((w) => (times[fan.origin[w] - 1] + times[fan.origin[w]]) / 2)),
    ...shown.flatMap((w) => forecastLayers(fan, w, times)),
    curve({ name: "observed", group: "observed", x: past, y: fan.values }),
  ];
  const start = Math.min(fan.origin[0] ?? Infinity, past.length) - Math.max(horizons * index.fan.h, 24);
  return {
    times,
    past,
    lanes: [{ name: index.fan.quantity, least: 150, layers }],
    span: [times[Math.max(start, 0)], times.at(-1)],
  };
}
