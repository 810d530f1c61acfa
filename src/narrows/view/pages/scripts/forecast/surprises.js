// How improbable each past value was, and how many bits it passed through the bottleneck.

import { fillBox, label, liveCanvas, RED } from "../common/canvas.js";
import { el } from "../common/dom.js";
import { SURPRISING_TAIL } from "../common/fan-chart.js";
import { formatCount, formatNumber, formatPercent } from "../common/format.js";
import { extent, range } from "../common/numbers.js";
import { state } from "./state.js";

export function formatChance(tail) {
  if (tail < 1e-6) return "under 1 in a million";
  return tail < 0.1 ? `1 in ${formatCount(Number((1 / tail).toPrecision(2)))}` : formatPercent(tail);
}

/** A strip under the chart, on its time axis, with a bar for each step. */
function strip(title, note, value, least, color) {
  const canvas = liveCanvas("strip", ({ ctx, height }) => {
    if (!state.scales) return;
    const { x, left, pitch, first, last } = state.scales;
    const steps = range(last - first + 1)
      .map((k) => first + k)
      .filter((k) => x(k) >= left && value(k) >= 0);
    const top = Math.max(least, extent(steps.map(value))[1]);
    for (const k of steps) {
      const [tall, wide] = [((height - 6) * value(k)) / top, Math.max(1, 0.7 * pitch)];
      fillBox(ctx, color(k), x(k) - wide / 2, height - tall, wide, tall);
    }
    label(ctx, formatNumber(top, top / 10), left - 7, 7, "right");
  });
  state.strips.push(canvas);
  return [el("h3", title, el("span.quiet", note)), canvas];
}

export function surpriseStrips({ tail, bits }) {
  if (!tail) return [];
  const surprise = (k) => -Math.log10(Math.max(tail[k], 1e-9));
  const color = (k) => (tail[k] < SURPRISING_TAIL ? RED : "#aab1bb");
  const [taken, blue] = [(k) => bits[k], () => "#86b8d8"];
  return [
    ...strip("Surprise", "How improbable each value was: 3 is 1 in 1,000.", surprise, 3, color),
    ...strip("Bits", "How much the model took in through its bottleneck.", taken, 1e-3, blue),
  ];
}
