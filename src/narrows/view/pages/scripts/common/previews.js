// Small pictures of series, from the bytes of _previews.py.

import { line, liveCanvas } from "./canvas.js";
import { el } from "./dom.js";
import { clamp } from "./numbers.js";

const GAP = 255;

/** Draw a preview, with a lane for each channel. */
export function drawPreview({ ctx, width, height }, { trace, low }, color) {
  const [channels, lane] = [low.length, (height - 2) / low.length];
  const count = trace.length / channels;
  const x = (k) => 1 + (k / Math.max(count - 1, 1)) * (width - 2);
  for (let c = 0; c < channels; c++) {
    const y = (k, byte = trace[k * channels + c]) =>
      byte === GAP ? NaN : 1 + lane * (c + 1 - byte / (GAP - 1));
    line(ctx, count, x, y, color, clamp((1.6 * width) / count, 0.55, 1.3));
  }
}

export function sparkline(series, color) {
  if (series.missing) return el("div.spark.missing", series.missing);
  return liveCanvas("spark", (area) => drawPreview(area, series, color));
}
