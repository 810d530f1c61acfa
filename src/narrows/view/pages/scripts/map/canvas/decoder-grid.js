// The grid on which the decoder was run: where its nodes lie, and the magnification at each.

import { darkMode } from "../../common/canvas.js";
import { clamp } from "../../common/numbers.js";
import { index } from "../../common/store.js";
import { camera } from "./camera.js";

/** The place of a node of the decoder's grid, and the node nearest to a place. */
export const nodePlace = (node, { x, y } = index.grid) => [
  x[node % x.length],
  y[Math.floor(node / x.length)],
];
export function nodeNear(place, { x, y } = index.grid) {
  const along = (axis, value) =>
    clamp(Math.round((value - axis[0]) / (axis[1] - axis[0])), 0, axis.length - 1);
  return along(y, place[1]) * x.length + along(x, place[0]);
}

/** Shade the ground by the magnification, which the browser smooths between the grid's nodes. */
export function drawMagnification({ ctx }, { x, y, magnification } = index.grid) {
  const shade = new OffscreenCanvas(x.length, y.length);
  // The shade fades out toward the rim of the grid, where no series lie.
  const inward = (k, count) => Math.min(1, k / 2, (count - 1 - k) / 2);
  const fade = (node) => inward(node % x.length, x.length) * inward(Math.floor(node / x.length), y.length);
  const [tint, blend] = darkMode.matches ? [[150, 165, 200], "screen"] : [[60, 70, 95], "multiply"];
  const pixels = Uint8ClampedArray.from(
    [...magnification].flatMap((value, node) => [...tint, 0.4 * value * fade(node)]),
  );
  shade.getContext("2d").putImageData(new ImageData(pixels, x.length), 0, 0);
  const cell = (axis) => (axis[1] - axis[0]) * camera.scale;
  ctx.transform(cell(x), 0, 0, -cell(y), ...camera.toScreen(x[0], y[0]));
  Object.assign(ctx, { imageSmoothingQuality: "high", globalCompositeOperation: blend });
  ctx.drawImage(shade, -0.5, -0.5);
}
