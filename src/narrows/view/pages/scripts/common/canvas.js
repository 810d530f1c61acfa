// Colours, canvases that follow their size on screen, and the shapes drawn on them.

import { el } from "./dom.js";

export const INK = "#1d2530";
export const QUIET = "#667080";
export const RULE = "#e8eaed";
export const BLUE = "#0072b2";
export const RED = "#d55e00";
export const AMBER = "#c98500";

/** Clear a canvas and match it to its size on screen; drawing is then in CSS pixels. */
export function resetCanvas(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  [canvas.width, canvas.height] = [width, height].map((size) => Math.round(size * devicePixelRatio));
  const ctx = canvas.getContext("2d");
  ctx.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(ctx, {
    font: `11px ${getComputedStyle(canvas).fontFamily}`,
    lineJoin: "round",
    lineCap: "round",
  });
  return { ctx, width, height };
}

/** A canvas that calls `draw` when it appears, when its size changes, and on `.redraw()`. */
export function liveCanvas(className, draw) {
  const canvas = el(`canvas.${className}`, { redraw: () => draw(resetCanvas(canvas)) });
  const observer = new ResizeObserver(() => (canvas.isConnected ? canvas.redraw() : observer.disconnect()));
  observer.observe(canvas);
  return canvas;
}

/** Join `count` points, breaking where `y` is NaN. A point between two gaps shows as a dot. */
export function line(ctx, count, x, y, color, lineWidth = 1, dash = []) {
  ctx.beginPath();
  for (let k = 0, joined = false; k < count; k++) {
    const value = y(k);
    if (!joined) ctx.moveTo(x(k) - 0.01, value);
    ctx.lineTo(x(k), value);
    joined = !Number.isNaN(value);
  }
  Object.assign(ctx, { strokeStyle: color, lineWidth }).setLineDash(count > 1 ? dash : []);
  ctx.stroke();
  ctx.setLineDash([]);
}

export const polyline = (ctx, points, ...style) =>
  line(
    ctx,
    points.length,
    (k) => points[k][0],
    (k) => points[k][1],
    ...style,
  );

export const horizontalLine = (ctx, left, right, y, ...style) =>
  polyline(
    ctx,
    [left, right].map((x) => [x, Math.round(y) + 0.5]),
    ...style,
  );
export const verticalLine = (ctx, x, top, bottom, ...style) =>
  polyline(
    ctx,
    [top, bottom].map((y) => [x, y]),
    ...style,
  );

export function fillBox(ctx, color, ...bounds) {
  ctx.fillStyle = color;
  ctx.fillRect(...bounds);
}

export function ring(ctx, x, y, radius, color, lineWidth = 1.5) {
  ctx.beginPath();
  ctx.arc(x, y, radius, 0, 2 * Math.PI);
  Object.assign(ctx, { strokeStyle: color, lineWidth }).stroke();
}

export function label(ctx, text, x, y, textAlign = "left", fillStyle = QUIET) {
  Object.assign(ctx, { textAlign, fillStyle, textBaseline: "middle" }).fillText(text, x, y);
}
