// A series' history with its forecasts: one for a plain forecast, one per cutoff for a backtest.

import { TIME_AXIS_HEIGHT, timeAxis, timeTicks, valueAxis } from "./axes.js";
import { AMBER, BLUE, INK, line, RED, ring, verticalLine } from "./canvas.js";
import { clamp, extent, range } from "./numbers.js";
import { index } from "./store.js";

export const SURPRISING_TAIL = 0.005;

/** Each forecast of a record: the step at which it starts, and its rows of `h` values. */
export function forecastsOf(series) {
  const { h } = index.fan;
  return [...series.origin].map((origin, w) => {
    const rows = (values = []) => {
      const count = values.length / series.origin.length / h;
      return range(count).map((r) => values.subarray((w * count + r) * h, (w * count + r + 1) * h));
    };
    const [[median], [naive]] = [rows(series.median), rows(series.naive)];
    return {
      origin,
      median,
      naive,
      lower: rows(series.lower),
      upper: rows(series.upper),
      paths: rows(series.paths),
    };
  });
}

/** The steps that put the forecasts in view, with some history before them. */
export function recentSteps(series, horizons) {
  const start = series.origin[0] ?? series.y.length;
  return [Math.max(0, start - Math.max(horizons * index.fan.h, 24)), Math.max(series.time.length - 1, 1)];
}

export function valueRange(series, forecasts, from, to, hidden) {
  const within = (values, start) =>
    values?.subarray(Math.max(from - start, 0), Math.max(to + 1 - start, 0)) ?? [];
  const drawn = forecasts.flatMap(({ origin, median, naive, lower, upper }) =>
    [median, naive, ...(hidden.has("bands") ? [] : [...lower, ...upper])].map((row) => within(row, origin)),
  );
  const [low, high] = extent(within(series.y, 0), ...drawn);
  if (low > high) return [0, 1];
  const margin = high - low > 1e-12 * Math.abs(high) ? 0.06 * (high - low) : Math.abs(high) / 10 || 1;
  return [low - margin, high + margin];
}

export function drawForecast(ctx, forecast, x, y, hidden, weight = 2) {
  const { origin, median, naive, lower, upper, paths } = forecast;
  const curve = (values, ...style) =>
    line(
      ctx,
      values.length,
      (k) => x(origin + k),
      (k) => y(values[k]),
      ...style,
    );
  // A band reaches half a step past each end, so that it shows even for a single step.
  const edge = (values) =>
    [-0.5, ...values.keys(), values.length - 0.5].map((k) => [x(origin + k), y(values[Math.trunc(k) || 0])]);
  for (const level of hidden.has("bands") ? [] : lower.keys()) {
    ctx.beginPath();
    for (const corner of [...edge(lower[level]), ...edge(upper[level]).reverse()]) ctx.lineTo(...corner);
    ctx.fillStyle = `${BLUE}26`;
    ctx.fill();
  }
  if (!hidden.has("paths")) for (const path of paths) curve(path, `${BLUE}59`, 0.8);
  if (naive && !hidden.has("naive")) curve(naive, AMBER, naive.length > 1 ? 1.3 : 4, [4, 4]);
  if (!hidden.has("median")) curve(median, BLUE, median.length > 1 ? weight : 3 * weight);
}

/** Draw the steps `from` to `to`, without the layers named in `hidden`. Returns the scales. */
export function drawFan(area, series, [from, to], hidden = new Set()) {
  const { ctx, width, height } = area;
  const [first, last] = [Math.max(0, Math.floor(from)), Math.min(series.time.length - 1, Math.ceil(to))];
  const forecasts = forecastsOf(series);
  const [low, high] = valueRange(series, forecasts, first, last, hidden);
  const y = (value) => 6 + ((high - value) / (high - low)) * (height - TIME_AXIS_HEIGHT - 6);
  const left = valueAxis(area, low, high, y);
  const pitch = (width - left) / (to - from + 1);
  const x = (step) => left + (step - from + 0.5) * pitch;
  timeAxis(area, timeTicks(series.time, index.fan.dated, first, last, Math.max(3, width / 95)), x);
  ctx.save();
  ctx.clip(new Path2D(`M${left} 0H${width}V${height - TIME_AXIS_HEIGHT}H${left}Z`));
  for (const origin of series.origin.subarray(0, series.origin.length > 12 ? 1 : 12)) {
    verticalLine(ctx, x(origin - 0.5), 0, height, "#9aa3af", 1, [3, 4]);
  }
  for (const forecast of forecasts) drawForecast(ctx, forecast, x, y, hidden);
  const [xOf, yOf] = [(k) => x(first + k), (k) => y(series.y[first + k])];
  line(ctx, last - first + 1, xOf, yOf, INK, clamp(pitch, 0.7, 1.4));
  for (let k = first; k <= last && series.tail && !hidden.has("surprises"); k++) {
    if (series.tail[k] < SURPRISING_TAIL) ring(ctx, x(k), y(series.y[k]), 4.5, RED, 1.8);
  }
  ctx.restore();
  const stepAt = (pixel) => from - 0.5 + (pixel - left) / pitch;
  return { x, stepAt, left, pitch, first, last, unit: (high - low) / 1000 };
}
