// Colours, canvases that follow their size on screen, and the shapes drawn on them.

import { el } from "./dom.js";
import { index } from "./store.js";

// Colours are named as they are on white. Whatever paints passes them through `themed`.
export const PAPER = "#ffffff";
export const INK = "#1d2530";
export const QUIET = "#667080";
export const FAINT = "#aab1bb";
export const RULE = "#e8eaed";
export const BLUE = "#0072b2";
export const RED = "#d55e00";
export const AMBER = "#c98500";
export const HIGHLIGHT = "#ffe9b3";
const ON_DARK = {
  ...index.onDark,
  [PAPER]: "#14181e",
  [INK]: "#e4e8ee",
  [QUIET]: "#9aa4b2",
  [FAINT]: "#5d6775",
  [RULE]: "#2a313b",
  [AMBER]: "#e6a935",
  [HIGHLIGHT]: "#54451d",
};

export const darkMode = matchMedia("(prefers-color-scheme: dark)");
darkMode.addEventListener("change", () => {
  for (const canvas of document.querySelectorAll("canvas")) canvas.redraw?.();
});

/** The colour `#rrggbb` or `#rrggbbaa` in the system's light or dark mode. */
export const themed = (color, opaque = color.slice(0, 7)) =>
  darkMode.matches ? (ON_DARK[opaque] ?? opaque) + color.slice(7) : color;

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
  const canvas = el(`canvas.${className}`, { redraw: () => canvas.clientWidth && draw(resetCanvas(canvas)) });
  const observer = new ResizeObserver(() => (canvas.isConnected ? canvas.redraw() : observer.disconnect()));
  observer.observe(canvas);
  return canvas;
}

/** Join points [x, y], breaking where `y` is NaN. A point between two gaps shows as a dot. */
export function polyline(ctx, points, color, lineWidth = 1, dash = []) {
  let joined = false;
  ctx.beginPath();
  for (const [x, y] of points) {
    if (!joined) ctx.moveTo(x - 0.01, y);
    ctx.lineTo(x, y);
    joined = !Number.isNaN(y);
  }
  Object.assign(ctx, { strokeStyle: themed(color), lineWidth }).setLineDash(points.length > 1 ? dash : []);
  ctx.stroke();
  ctx.setLineDash([]);
}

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
  ctx.fillStyle = themed(color);
  ctx.fillRect(...bounds);
}

export function ring(ctx, x, y, radius, color, lineWidth = 1.5) {
  ctx.beginPath();
  ctx.arc(x, y, radius, 0, 2 * Math.PI);
  Object.assign(ctx, { strokeStyle: themed(color), lineWidth }).stroke();
}

const MARKERS = {
  o: "M1 0A1 1 0 0 0 -1 0A1 1 0 0 0 1 0",
  "^": "M0 -1.3L1.2 .85H-1.2Z",
  s: "M-.88 -.88H.88V.88H-.88Z",
  D: "M0 -1.25L1.25 0L0 1.25L-1.25 0Z",
};

/** A hollow marker is a larger outline with nothing inside, so that it hides nothing. */
export function drawMarker(ctx, { marker = "o", color }, x, y, radius, hollow) {
  const [path, size] = [new Path2D(), hollow ? radius + 1.8 : radius];
  path.addPath(new Path2D(MARKERS[marker]), new DOMMatrix([size, 0, 0, size, x, y]));
  Object.assign(ctx, { fillStyle: themed(color), strokeStyle: themed(color), lineWidth: 1 + radius / 8 });
  if (hollow) ctx.stroke(path);
  else ctx.fill(path);
}

export function label(ctx, text, x, y, textAlign = "left", color = QUIET) {
  Object.assign(ctx, { textAlign, fillStyle: themed(color), textBaseline: "middle" }).fillText(text, x, y);
}
