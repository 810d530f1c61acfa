// The measures in which a group differs most. The records and rules are those of narrows.mapping.measures,
// and a test holds these words against the ones that it gives a cluster.

import { clamp } from "../../common/numbers.js";
import { index } from "../../common/store.js";

const { measures, rules, rows, values } = index.measured ?? { measures: [], rows: [] };
export const measuredRows = rows;
const FAINT = 0.25;

function figure(value, digits = 2) {
  const maximumSignificantDigits = Math.abs(value) >= 100 ? Math.max(digits, 3) : digits;
  return (value + 0).toLocaleString("en", { maximumSignificantDigits, roundingMode: "halfEven" });
}

export function shown(measure, value, digits = 2, signed = "negative" in measure.words) {
  const text = measure.percent
    ? `${figure(Number((100 * value).toFixed(digits)), digits)}%`
    : figure(value, digits);
  return (signed && value > 0 ? "+" : "") + text;
}

export function quantile(sorted, share) {
  const place = share * (sorted.length - 1);
  const [low, high] = [sorted[Math.floor(place)], sorted[Math.ceil(place)]];
  return low + (high - low) * (place % 1);
}

function clause(measure, ours, theirs, line) {
  const cases = [
    ours > theirs && Number.isFinite(line) && "line",
    Math.abs(ours) < FAINT * Math.abs(theirs) && "faint",
    ours >= 0 ? "positive" : "negative",
    ours > theirs ? "more" : "less",
  ];
  const largest = Math.max(Math.abs(ours), Math.abs(theirs));
  const digits = 2 + Math.floor(clamp(Math.log10(largest / Math.abs(ours - theirs)), 0, 10));
  const fields = {
    ours: shown(measure, ours, digits),
    theirs: shown(measure, theirs, digits),
    size: shown(measure, Math.abs(ours), digits, false),
    ratio: figure(ours / theirs),
    line: figure(line),
    who: "others",
  };
  const template = measure.words[cases.find((name) => name in measure.words)];
  return template.replace(/\{(\w+)\}/g, (whole, name) =>
    Object.hasOwn(fields, name) ? fields[name] : whole,
  );
}

/** How much a difference matters, from 0 to 1; 0 if there are no words for it. */
function sizeOf({ words, floor, ceiling, least }, ours, theirs) {
  if (!("negative" in words || (ours > theirs ? "more" : "less") in words) || ours < least) return 0;
  const smaller = Math.sign(ours) === Math.sign(theirs) ? Math.min(Math.abs(ours), Math.abs(theirs)) : 0;
  const difference = Math.abs(ours - theirs);
  return difference / (difference + 2 * clamp(smaller, floor, ceiling));
}

/** Mann and Whitney's statistic for two sorted arrays, from -1 to 1; 0 if it may be chance. */
function separationOf(ours, theirs, mostNeeded) {
  let [below, upTo, total] = [0, 0, 0];
  for (const value of ours) {
    while (theirs[below] < value) below++;
    while (theirs[upTo] <= value) upTo++;
    total += below + upTo;
  }
  const pairs = ours.length * theirs.length;
  const chance = rules.errors * Math.sqrt((ours.length + theirs.length + 1) / 3 / pairs);
  const separation = total / pairs - 1;
  return Math.abs(separation) >= Math.min(Math.max(chance, rules.separation), mostNeeded) ? separation : 0;
}

function knownValues(k, places) {
  const found = Float32Array.from(places, (place) => values[k * rows.length + place]);
  return found.filter(Number.isFinite).sort();
}

/** Measure `k` in the two `sides`, which are places in `measuredRows`. */
function compared(k, sides, mostNeeded) {
  const [ours, theirs] = sides.map((places) => knownValues(k, places));
  const [known, knownElsewhere] = [ours.length / sides[0].length, theirs.length / sides[1].length];
  const [low, median, high] = [0.25, 0.5, 0.75].map((share) => quantile(ours, share));
  return {
    measure: measures[k],
    ours,
    theirs,
    medians: [median, quantile(theirs, 0.5)],
    separation: Math.min(known, knownElsewhere) >= rules.known ? separationOf(ours, theirs, mostNeeded) : 0,
    agreed: known > 0.5 && high - low <= rules.line_spread * median ? median : Number.NaN,
  };
}

function scoreOf({ measure, medians: [ours, theirs], separation }, support) {
  const direction = Math.sign(ours - theirs);
  const certainty = Math.min(separation * direction, support.separation * direction);
  const size = sizeOf(measure, ours, theirs);
  const lesser = Math.abs(ours) < Math.abs(theirs) ? measure.lesser : 1;
  return certainty > 0 && size >= rules.size ? measure.weight * size * certainty * lesser : 0;
}

/** The few clearest differences between two `sides`, each with its `words` and the values of both. */
export function differences(sides) {
  let groups = 1;
  for (let k = 0; k < Math.min(sides[0].length, sides[1].length, 20); k++)
    groups *= (rows.length - k) / (k + 1);
  const all = measures.map((_, k) => compared(k, sides, groups >= rules.groups ? 1 : Infinity));
  const byName = new Map(all.map((one) => [one.measure.name, one]));
  for (const one of all) one.score = scoreOf(one, byName.get(one.measure.support) ?? one);
  all.sort((a, b) => b.score - a.score);
  const [covered, found] = [new Set(), []];
  for (const one of all.filter(({ score }) => score > rules.beside_first * all[0].score)) {
    const { topic, covers, line } = one.measure;
    if (covered.has(topic)) continue;
    for (const name of [topic, ...covers]) covered.add(name);
    found.push({ ...one, words: clause(one.measure, ...one.medians, byName.get(line)?.agreed) });
  }
  return found.slice(0, rules.clauses);
}
