// Where an axis is marked: at round numbers, or at round times of the data's own clock.

import { formatNumber, wallClock } from "../common/format.js";
import { range } from "../common/numbers.js";

const multiples = (step, low, high) =>
  range(Math.floor(high / step) - Math.ceil(low / step) + 1).map((k) => (Math.ceil(low / step) + k) * step);

/** At most about `most` round values from `low` to `high`, as [value, label]. */
export function numberTicks(low, high, most, format = formatNumber) {
  const rough = (high - low) / most;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= 0.999 * rough);
  return multiples(step, low, high).map((value) => [value, format(value, step)]);
}

const [SECOND, MINUTE, DAY] = [1e3, 6e4, 864e5];
const MONTH = 30.44 * DAY;
const MONDAY = 4 * DAY;
const CLOCK = { hour: "2-digit", minute: "2-digit" };
const DATE = { day: "numeric", month: "short" };
const STEPS = [
  [1, [1, 5, 20, 50, 200], { minute: "2-digit", second: "2-digit", fractionalSecondDigits: 3 }],
  [SECOND, [1, 5, 15, 30], { ...CLOCK, second: "2-digit" }],
  [MINUTE, [1, 2, 5, 15, 30, 60, 180, 360, 720], CLOCK],
  [DAY, [1, 2, 7, 14], DATE],
  [MONTH, [1, 2, 3, 6], { month: "short", year: "numeric" }],
  [12 * MONTH, [1, 2, 5, 10, 20, 50, 100, 200, 500], { year: "numeric" }],
].flatMap(([unit, counts, style]) => counts.map((count) => [count * unit, style]));

function roundWallTimes(step, from, to) {
  if (step < MONTH) return multiples(step, from - MONDAY, to - MONDAY).map((time) => time + MONDAY);
  const month = (time, date = new Date(time)) => 12 * date.getUTCFullYear() + date.getUTCMonth();
  return multiples(Math.round(step / MONTH), month(from), month(to)).map((m) => Date.UTC(2000, m - 24000));
}

/** Like `numberTicks`, on a time axis. No two lie closer than `least`, the data's own step. */
export function timeTicks(axis, from, to, most, least) {
  const count = Math.min(most, (to - from) / (0.9 * least));
  if (!axis.dated) {
    return numberTicks(from, to, count, (value, step) =>
      axis.format ? axis.format(value) : formatNumber(value, step).replaceAll(",", ""),
    );
  }
  const [step, style] = STEPS.find(([size]) => (to - from) / size <= count) ?? STEPS.at(-1);
  const wall = (time) => wallClock(time, axis.zone);
  const instant = (shown) => shown - (wall(2 * shown - wall(shown)) - (2 * shown - wall(shown)));
  const name = (shown) =>
    new Date(shown).toLocaleString("en-GB", {
      ...(style === CLOCK && shown % DAY === 0 ? DATE : style),
      timeZone: "UTC",
    });
  // A time that the clocks skipped has no instant.
  return roundWallTimes(step, wall(from), wall(to))
    .filter((shown) => wall(instant(shown)) === shown && instant(shown) >= from && instant(shown) <= to)
    .map((shown) => [instant(shown), name(shown)]);
}
