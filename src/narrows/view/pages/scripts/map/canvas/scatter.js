// The map's points. Markers are stamped into a pixel buffer: no WebGL is needed, and the time taken
// does not depend on how the points lie.

import { drawMarker, liveCanvas, PAPER, themed } from "../../common/canvas.js";
import { clamp, range } from "../../common/numbers.js";
import { index } from "../../common/store.js";
import { hasNewAndFitted } from "../state.js";
import { camera } from "./camera.js";

const OPACITY = 0.85;

/** A marker's pixels as runs of [offset in a buffer `stride` wide, red, green, blue, opacity]. */
function sprite(entry, radius, hollow, opacity, stride) {
  const half = Math.ceil(1.4 * radius + 3);
  const ctx = new OffscreenCanvas(2 * half, 2 * half).getContext("2d", { willReadFrequently: true });
  drawMarker(ctx, entry, half, half, radius, hollow);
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

/** Draw `rows`, which are in view: any that are not `selected` faintly, and below the others. */
export function drawPoints({ ctx }, rows, selected, { codes, entries }) {
  const [ratio, { x, y, isNew }] = [devicePixelRatio, index];
  const radius = ratio * clamp(0.17 * Math.sqrt((camera.width * camera.height) / rows.length), 1.1, 4.6);
  const margin = Math.ceil(7 * ratio + 4);
  const image = new ImageData(ctx.canvas.width + 2 * margin, ctx.canvas.height + 2 * margin);
  const [pixels, stride] = [new Uint8Array(image.data.buffer), image.width];
  const paper = Uint8Array.from(`${themed(PAPER)}ff`.match(/\w\w/g), (hex) => parseInt(hex, 16));
  new Uint32Array(pixels.buffer).fill(new Uint32Array(paper.buffer)[0]);
  const [left, top] = camera.toScreen(0, 0).map((at) => at * ratio + margin + 0.5);
  const scale = camera.scale * ratio;
  function layer(points, opacity) {
    const sprites = [];
    for (const i of points) {
      const hollow = hasNewAndFitted && isNew[i];
      const runs = (sprites[2 * codes[i] + hollow] ??= sprite(
        entries[codes[i]],
        radius,
        hollow,
        hollow ? opacity / OPACITY : opacity, // A thin ring needs all its ink.
        stride,
      ));
      stamp(pixels, 4 * (((top - y[i] * scale) | 0) * stride + ((left + x[i] * scale) | 0)), runs);
    }
  }
  if (selected) layer(rows, 0.16);
  layer(selected ? rows.filter((i) => selected.has(i)) : rows, OPACITY);
  ctx.putImageData(image, -margin, -margin);
}

export function swatch(entry, hollow) {
  return liveCanvas("swatch", ({ ctx }) => drawMarker(ctx, entry, 7, 7, hollow ? 3 : 4.6, hollow));
}
