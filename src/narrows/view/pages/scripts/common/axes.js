// Axes of values and of times, with ticks at round numbers and dates.

import { horizontalLine, label, QUIET, RULE, verticalLine } from "./canvas.js";
import { formatNumber } from "./format.js";
import { range } from "./numbers.js";

export const TIME_AXIS_HEIGHT = 22;

/** The 1, 2 or 5 times a power of ten that is next above `rough`. */
function roundStep(rough) {
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
}

/** Rule and label round values from `low` to `high`. Returns the left margin that they need. */
export function valueAxis({ ctx, width, height }, low, high, y, format = formatNumber) {
  const step = roundStep((high - low) / Math.max(3, height / 55));
  const first = Math.ceil(low / step);
  const values = range(Math.floor(high / step) - first + 1).map((k) => (first + k) * step);
  const left = 10 + Math.max(34, ...values.map((value) => ctx.measureText(format(value, step)).width));
  for (const value of values) {
    horizontalLine(ctx, left, width, y(value), RULE);
    label(ctx, format(value, step), left - 7, y(value), "right");
  }
  return left;
}

// Times are milliseconds on the data's own wall clock, so they are all read as UTC.
const DAY = 864e5;
const months = (time, date = new Date(time)) => 12 * date.getUTCFullYear() + date.getUTCMonth();
const CLOCK = { hour: "2-digit", minute: "2-digit" };
const DATE = { day: "numeric", month: "short" };
const CALENDAR = [
  ...[1, 5, 20, 50, 200].map((n) => [
    (t) => t / n,
    { minute: "2-digit", second: "2-digit", fractionalSecondDigits: 3 },
  ]),
  ...[1, 5, 15].map((n) => [(t) => t / 1e3 / n, { ...CLOCK, second: "2-digit" }]),
  ...[1, 5, 15, 60, 180, 360, 720].map((n) => [(t) => t / 6e4 / n, CLOCK]),
  ...[1, 2, 7, 14].map((n) => [(t) => (t / DAY + 3) / n, DATE]),
  ...[1, 3, 6].map((n) => [(t) => months(t) / n, { month: "short", year: "numeric" }]),
  ...[1, 2, 5, 10, 20, 50, 100, 500].map((n) => [(t) => months(t) / 12 / n, { year: "numeric" }]),
];

/** At most `most` of the steps `from` to `to` at which a round time begins, as [step, label]. */
export function timeTicks(times, dated, from, to, most) {
  const steps = range(to - from + 1).map((k) => from + k);
  const starts = (unit) =>
    steps.filter((k) => k && Math.floor(unit(times[k])) !== Math.floor(unit(times[k - 1])));
  if (!dated) {
    const step = roundStep((times[to] - times[from]) / most || 1);
    return starts((t) => t / step + 1e-9).map((k) => [
      k,
      formatNumber(times[k], Math.min(step, times[k] - times[k - 1])),
    ]);
  }
  const count = ([unit]) => unit(times[to]) - unit(times[from]);
  const gap = ([unit]) => count([unit]) / (to - from);
  const [unit, style] =
    CALENDAR.find((scale) => count(scale) <= most && gap(scale) <= 1.01) ?? CALENDAR.at(-1);
  const name = (t) =>
    new Date(t).toLocaleString("en-GB", {
      ...(style === CLOCK && t % DAY === 0 ? DATE : style),
      timeZone: "UTC",
    });
  return starts(unit).map((k) => [k, name(times[k])]);
}

export function timeAxis({ ctx, width, height }, ticks, x) {
  for (const [step, text] of ticks) {
    verticalLine(ctx, x(step), height - TIME_AXIS_HEIGHT, height - TIME_AXIS_HEIGHT + 4, QUIET);
    label(ctx, text, Math.min(x(step), width - ctx.measureText(text).width / 2), height - 9, "center");
  }
}
