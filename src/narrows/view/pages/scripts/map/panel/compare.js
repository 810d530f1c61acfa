// How selected series differ from the rest, in words and small charts, by the numbers of _statistics.py.

import { BLUE, FAINT, fillBox, label, liveCanvas } from "../../common/canvas.js";
import { el } from "../../common/dom.js";
import { formatPercent } from "../../common/format.js";
import { clamp, extent, mean } from "../../common/numbers.js";
import { index } from "../../common/store.js";
import { placed } from "../state.js";

const { periods, measures, values: statisticValues } = index.statistics;
const statistic = (i, k) => statisticValues[i * (measures.length + periods.length) + k];
export const spectrumOf = (i) => periods.map((_, b) => statistic(i, measures.length + b));
export const bandValues = (rows, b) => knownValues(rows, measures.length + b);

/** The known values of statistic `k` among `rows`, sorted. */
function knownValues(rows, k) {
  const values = new Float32Array(rows.length);
  let known = 0;
  for (const i of rows) if (!Number.isNaN((values[known] = statistic(i, k)))) known++;
  return values.subarray(0, known).sort();
}

const median = (sorted) => (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;

/**
 * The chance that a value of `ours` exceeds one of `theirs`, less a half; both are sorted. It is 0
 * unless it is large, and more than a random selection of this size would show (Mann and Whitney).
 */
function rankDifference(ours, theirs) {
  let [below, upTo, total] = [0, 0, 0];
  for (const value of ours) {
    while (theirs[below] < value) below++;
    while (theirs[upTo] <= value) upTo++;
    total += (below + upTo) / 2;
  }
  const pairs = ours.length * theirs.length;
  const deviation = Math.sqrt((ours.length + theirs.length + 1) / 12 / pairs);
  const excess = total / pairs - 0.5;
  return Math.abs(excess) < clamp(2.5 * deviation, 0.15, 0.49) ? 0 : excess;
}

/** Paired bars, selected beside the rest, over a scale named at its two ends. */
function pairedBars(ours, theirs, leftEnd, rightEnd) {
  return liveCanvas("bars", ({ ctx, width, height }) => {
    const [top, pitch] = [Math.max(...ours, ...theirs), width / ours.length];
    [
      [ours, BLUE],
      [theirs, FAINT],
    ].forEach(([shares, color], side) => {
      shares.forEach((share, k) => {
        const tall = Math.max(0.5, ((height - 14) * share) / top);
        fillBox(ctx, color, (k + 0.42 * side) * pitch, height - 14 - tall, 0.4 * pitch, tall);
      });
    });
    label(ctx, leftEnd, 0, height - 6);
    label(ctx, rightEnd, width, height - 6, "right");
  });
}

function measureFinding(ours, theirs, measure, [less, more, topic], scale = (value) => value) {
  const [low, high] = extent(
    ...[ours, theirs].map((sorted) => [0.02, 0.98].map((q) => sorted[Math.round(q * (sorted.length - 1))])),
  );
  const histogram = (values) => {
    const shares = Array(10).fill(0);
    for (const value of values)
      shares[clamp(Math.floor((10 * (scale(value) - scale(low))) / (scale(high) - scale(low))) || 0, 0, 9)] +=
        1 / values.length;
    return shares;
  };
  const [a, b] = [ours, theirs].map((sorted) => median(sorted).toFixed(2));
  const difference = a === b ? 0 : rankDifference(ours, theirs);
  return {
    topic,
    strength: Math.abs(difference),
    verdict: difference > 0 ? more : less,
    evidence: `${measure} is typically ${a}, against ${b}.`,
    chart: pairedBars(histogram(ours), histogram(theirs), low.toFixed(1), high.toFixed(1)),
  };
}

function spectrumFinding(rows, rest) {
  const bands = periods.map((_, b) => [rows, rest].map((group) => bandValues(group, b)));
  const [ours, theirs] = [0, 1].map((side) => bands.map((band) => mean(band[side])));
  const excess = ours.map((share, b) => share - theirs[b]);
  const b = excess.indexOf(Math.max(...excess));
  const strength = excess[b] < 0.02 ? 0 : Math.max(rankDifference(...bands[b]), 0);
  const cycles =
    b + 1 < periods.length
      ? `cycles of ${periods[b]} to ${periods[b + 1]} steps`
      : `swings of over ${periods[b]} steps`;
  const shares = `${formatPercent(ours[b])} of the variance, against ${formatPercent(theirs[b])}`;
  return {
    topic: "spectrum",
    strength,
    verdict: `More ${cycles}`,
    evidence: `${strength ? "These" : `The ${cycles}`} hold ${shares}.`,
    chart: pairedBars(ours, theirs, "fast", "slow"),
  };
}

/** The findings about `rows`, the clearest difference first. */
export function comparison(selected) {
  // Points that were only fitted have no series to measure.
  const [chosen, measured] = [new Set(selected), placed.filter((i) => i < index.seriesCount)];
  const [rows, rest] = [true, false].map((side) => measured.filter((i) => chosen.has(i) === side));
  const both = (k) => [knownValues(rows, k), knownValues(rest, k)];
  if (both(0).some((values) => !values.length)) return [];
  const wordings = {
    spikiness: ["Kurtosis", ["Less spiky", "Spikier", "spikiness"], Math.log],
    smoothness: [
      "Autocorrelation at lag 1",
      ["Rougher from step to step", "Smoother from step to step", "smoothness"],
    ],
    rhythm: ["Rhythm, from 0 to 1,", ["Less rhythmic", "More rhythmic", "rhythm"]],
  };
  const findings = [
    spectrumFinding(rows, rest),
    ...measures.flatMap((measure, k) =>
      both(k).every((values) => values.length) ? measureFinding(...both(k), ...wordings[measure]) : [],
    ),
  ];
  return findings
    .sort((a, b) => b.strength - a.strength)
    .map(({ topic, verdict, evidence, chart, strength }) =>
      el(
        "div.finding",
        el("p", strength ? el("b", verdict) : `No clear difference in ${topic}`, el("span.quiet", evidence)),
        chart,
      ),
    );
}
