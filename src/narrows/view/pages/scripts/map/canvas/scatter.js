// The map's points. Markers are stamped into a pixel buffer: no WebGL is needed, and the time taken
// does not depend on how the points lie.

import { drawMarker, liveCanvas, PAPER, ring, themed } from "../../common/canvas.js";
import { clamp, range } from "../../common/numbers.js";
import { index } from "../../common/store.js";
import { hasNewAndFitted, isAlert } from "../state.js";
import { camera } from "./camera.js";

const OPACITY = 0.85;

/** In CSS pixels: how far an alert's ring lies outside its point, and the most that any marker reaches. */
const [ALERT_GAP, REACH] = [4.6, 14];

/** What `paint(ctx, centre)` draws, as runs of [offset in a buffer `stride` wide, red, green, blue, opacity]. */
function sprite(paint, opacity, stride) {
  const half = Math.ceil(REACH * devicePixelRatio);
  const ctx = new OffscreenCanvas(2 * half, 2 * half).getContext("2d", { willReadFrequently: true });
  paint(ctx, half);
  const { data } = ctx.getImageData(0, 0, 2 * half, 2 * half);
  const pixel = (p) => [
    4 * ((Math.floor(p / (2 * half)) - half) * stride + (p % (2 * half)) - half),
    ...data.subarray(4 * p, 4 * p + 3),
    data[4 * p + 3] * opacity,
  ];
  return Int32Array.from(
    range(4 * half * half)
      .filter((p) => data[4 * p + 3] > 12)
      .flatMap(pixel),
  );
}

function stamp(pixels, at, runs) {
  for (let r = 0; r < runs.length; r += 5) {
    const p = at + runs[r];
    const opacity = runs[r + 4];
    pixels[p] += ((runs[r + 1] - pixels[p]) * opacity) >> 8;
    pixels[p + 1] += ((runs[r + 2] - pixels[p + 1]) * opacity) >> 8;
    pixels[p + 2] += ((runs[r + 3] - pixels[p + 2]) * opacity) >> 8;
  }
}

/** Put back what `before` had where a sprite would go. */
function restore(pixels, before, at, runs) {
  for (let r = 0; r < runs.length; r += 5) {
    const p = at + runs[r];
    pixels[p] = before[p];
    pixels[p + 1] = before[p + 1];
    pixels[p + 2] = before[p + 2];
  }
}

/** A ring with a pale edge, which shows even on a crowd of its own colour. */
function drawHollow(ctx, entry, centre, radius) {
  drawMarker(ctx, { ...entry, color: PAPER }, centre, centre, radius + 0.9 * devicePixelRatio, true);
  drawMarker(ctx, entry, centre, centre, radius, true);
}

/**
 * Stamp `rows`: the filled points, then the hollow ones, and then the rings of alerts. A hollow point
 * clears the other hollow ones from its inside, so that a crowd of them does not look filled.
 */
function drawLayer({ pixels, stride, placeOf, radius }, rows, { codes, entries }, opacity) {
  /** Gives a point the sprite of its entry, each made once. */
  function sprites(paint, strength) {
    const made = [];
    return (i) =>
      (made[codes[i]] ??= sprite((ctx, at) => paint(ctx, entries[codes[i]], at), strength, stride));
  }
  const disc = (size) => (ctx, entry, at) => drawMarker(ctx, entry, at, at, size);
  const isHollow = (i) => hasNewAndFitted && index.isNew[i];
  const filled = sprites(disc(radius), opacity);
  for (const i of rows) if (!isHollow(i)) stamp(pixels, placeOf(i), filled(i));
  const inked = opacity / OPACITY; // A thin ring needs all its ink.
  const hollow = sprites((ctx, entry, at) => drawHollow(ctx, entry, at, radius), inked);
  const inside = sprites(disc(radius + 1.2), 1);
  const before = hasNewAndFitted && pixels.slice();
  for (const i of rows.filter(isHollow)) {
    restore(pixels, before, placeOf(i), inside(i));
    stamp(pixels, placeOf(i), hollow(i));
  }
  const size = radius + ALERT_GAP * devicePixelRatio;
  const alert = sprite(
    (ctx, at) => ring(ctx, at, at, size, index.alertColor, 2 * devicePixelRatio),
    inked,
    stride,
  );
  for (const i of rows.filter(isAlert)) stamp(pixels, placeOf(i), alert);
}

/** Draw `rows`, which are in view: any that are not `selected` faintly, and below the others. */
export function drawPoints({ ctx }, rows, selected, coloring) {
  const [ratio, { x, y }] = [devicePixelRatio, index];
  const radius = ratio * clamp(0.17 * Math.sqrt((camera.width * camera.height) / rows.length), 1.1, 4.6);
  const margin = Math.ceil(REACH * ratio) + 1;
  const image = new ImageData(ctx.canvas.width + 2 * margin, ctx.canvas.height + 2 * margin);
  const [pixels, stride] = [new Uint8Array(image.data.buffer), image.width];
  const paper = Uint8Array.from(`${themed(PAPER)}ff`.match(/\w\w/g), (hex) => parseInt(hex, 16));
  new Uint32Array(pixels.buffer).fill(new Uint32Array(paper.buffer)[0]);
  const [left, top] = camera.toScreen(0, 0).map((at) => at * ratio + margin + 0.5);
  const scale = camera.scale * ratio;
  const placeOf = (i) => 4 * (((top - y[i] * scale) | 0) * stride + ((left + x[i] * scale) | 0));
  const buffer = { pixels, stride, placeOf, radius };
  if (selected) drawLayer(buffer, rows, coloring, 0.16);
  drawLayer(buffer, selected ? rows.filter((i) => selected.has(i)) : rows, coloring, OPACITY);
  ctx.putImageData(image, -margin, -margin);
}

export function swatch(entry, hollow) {
  return liveCanvas("swatch", ({ ctx }) => drawMarker(ctx, entry, 7, 7, hollow ? 3 : 4.6, hollow));
}
