// What a forecast adds up to: over the whole horizon, or in each period.

import { timesOf } from "../chart/series.js";
import { el, table } from "../common/dom.js";
import { formatCount, formatEstimate, formatNumber, formatTime } from "../common/format.js";
import { range } from "../common/numbers.js";
import { index } from "../common/store.js";

const { h, levels, period } = index.fan;
/** A longer table is no easier to read than the chart. */
const MOST_PERIODS = 60;

const rangeNames = levels.map((level) => `${level}% range`);
const rangeText = (low, high, spread) =>
  Number.isFinite(low) ? `${formatEstimate(low, spread)} to ${formatEstimate(high, spread)}` : "–";

/** Terms and values for the sum over the horizon. Only means add up, so the rest needs `total`. */
export function horizonFacts({ mean, total }) {
  if (!mean || h === 1) return [];
  const sum = total?.mean[0] ?? mean.filter(Number.isFinite).reduce((a, b) => a + b, 0);
  const width = total ? total.upper[0] - total.lower[0] : 0;
  // A mean's digits beyond a hundredth of the range say nothing.
  const expected =
    width > 0 ? formatNumber(sum, Math.min(width / 100, sum < 1e15 ? 1 : Infinity)) : formatEstimate(sum);
  // The first period may have begun, and then holds its past values too.
  const span = period ? `these ${formatCount(h)} periods` : `the next ${formatCount(h)} steps`;
  const facts = [[`Expected total of ${span} (mean)`, expected]];
  if (total) {
    facts.push(["median", formatEstimate(total.median[0], width)]);
    facts.push(...rangeNames.map((name, l) => [name, rangeText(total.lower[l], total.upper[l], width)]));
  }
  return facts.map(([term, value]) => el("div", el("dt", term), el("dd", value)));
}

/** On a page of totals by period, a row for each. */
export function periodTable(series) {
  const { origin, mean, median, lower, upper } = series;
  if (!period || !mean || h > MOST_PERIODS) return [];
  const times = timesOf(series).subarray(origin[0]);
  const rows = range(h)
    .filter((k) => Number.isFinite(median[k]))
    .map((k) => [
      formatTime(times[k], index.axis),
      formatEstimate(mean[k]),
      formatEstimate(median[k]),
      ...levels.map((_, l) => rangeText(lower[l * h + k], upper[l * h + k])),
    ]);
  const head = [index.axis.name, "mean", "median", ...rangeNames];
  return [el("h3", `Totals per ${period}`), el("div.periods", table(head, rows))];
}
