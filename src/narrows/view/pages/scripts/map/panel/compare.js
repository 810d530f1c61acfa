// How selected series differ from the rest, in words and small charts.

import { BLUE, FAINT, fillBox, label, liveCanvas } from "../../common/canvas.js";
import { el } from "../../common/dom.js";
import { formatCount } from "../../common/format.js";
import { clamp, extent } from "../../common/numbers.js";
import { index } from "../../common/store.js";
import { differences, measuredRows, quantile, shown } from "./measures.js";

const BINS = 10;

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

function finding({ measure, ours, theirs, words }) {
  const [low, high] = extent(...[ours, theirs].map((sorted) => [0.02, 0.98].map((q) => quantile(sorted, q))));
  const histogram = (values) => {
    const shares = Array(BINS).fill(0);
    for (const value of values)
      shares[clamp(Math.floor((BINS * (value - low)) / (high - low)) || 0, 0, BINS - 1)] += 1 / values.length;
    return shares;
  };
  const chart = pairedBars(histogram(ours), histogram(theirs), shown(measure, low), shown(measure, high));
  return el("div.finding", el("p", el("b", words)), chart);
}

/** Which series the words rest on. A page may lack the measurements of some. */
function basis(selected, [ours, theirs]) {
  const [some, all, others] = [ours, selected, theirs].map(({ length }) => formatCount(length));
  if (!ours.length) return "This page has no measurements of these series.";
  if (!theirs.length) return "There are no other measured series to compare these with.";
  const these =
    some === all ? `these ${all}` : `the ${some} of these ${all} that this page has measurements of`;
  const areNew = theirs.every((place) => index.isNew[measuredRows[place]]);
  return `The medians of ${these}, against ${others} ${areNew ? "other new series" : "others"}.`;
}

/** What sets the `selected` rows apart, the clearest difference first. */
export function comparison(selected) {
  const chosen = new Set(selected);
  const sides = [true, false].map((side) =>
    [...measuredRows.keys()].filter((place) => chosen.has(measuredRows[place]) === side),
  );
  const comparable = sides.every((side) => side.length);
  const found = comparable ? differences(sides).map(finding) : [];
  return [
    el("h3", el("span.ours", "These"), " against ", el("span.quiet", "the rest")),
    el("p.quiet.basis", basis(selected, sides)),
    ...(comparable && !found.length ? [el("p.member", "No single measure sets them apart.")] : found),
  ];
}
