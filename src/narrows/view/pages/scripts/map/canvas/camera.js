// Which part of the map is in view, and which points lie where on screen.

import { clamp, extent } from "../../common/numbers.js";
import { index } from "../../common/store.js";

export const camera = {
  x: 0,
  y: 0,
  scale: 1,
  fitScale: 1,
  width: 0,
  height: 0,
  toScreen(x, y) {
    return [this.width / 2 + (x - this.x) * this.scale, this.height / 2 - (y - this.y) * this.scale];
  },
  toMap([x, y]) {
    return [this.x + (x - this.width / 2) / this.scale, this.y - (y - this.height / 2) / this.scale];
  },
  fit() {
    const [[left, right], [bottom, top]] = [extent(index.x), extent(index.y)];
    const room = Math.min((0.84 * this.width) / (right - left), (0.9 * this.height - 44) / (top - bottom));
    this.scale = this.fitScale = room > 0 && room < Infinity ? room : 100;
    [this.x, this.y] = [(left + right) / 2 || 0, (bottom + top) / 2 + 18 / this.scale || 0];
  },
  pan(to, from) {
    this.x -= (to[0] - from[0]) / this.scale;
    this.y += (to[1] - from[1]) / this.scale;
  },
  zoom(point, factor) {
    const anchor = this.toMap(point);
    this.scale = clamp(this.scale * factor, this.fitScale / 2, this.fitScale * 1e5);
    this.pan(point, this.toScreen(...anchor));
  },
  sees([x, y]) {
    return x >= 0 && y >= 0 && x < this.width && y < this.height;
  },
};
export const screenOf = (i) => camera.toScreen(index.x[i], index.y[i]);

/** Those of `rows` that lie between two corners on screen. */
export function inRectangle(rows, topLeft, bottomRight) {
  const [[left, top], [right, bottom], { x, y }] = [camera.toMap(topLeft), camera.toMap(bottomRight), index];
  return rows.filter((i) => x[i] >= left && x[i] < right && y[i] <= top && y[i] > bottom);
}

/** The one of `rows` nearest to a point on screen, if any is within `radius` pixels. */
export function nearest(rows, point, radius = Infinity) {
  const [x, y] = camera.toMap(point);
  let [best, least] = [null, (radius / camera.scale) ** 2];
  for (const i of rows) {
    const distance = (index.x[i] - x) ** 2 + (index.y[i] - y) ** 2;
    if (distance <= least) [best, least] = [i, distance];
  }
  return best;
}

/** Those of `rows` inside a polygon on screen, by counting the edges crossed on the way out. */
export function inPolygon(rows, polygon) {
  const [[left, right], [top, bottom]] = [0, 1].map((axis) => extent(polygon.map((point) => point[axis])));
  return inRectangle(rows, [left, top], [right, bottom]).filter((i) => {
    const [x, y] = screenOf(i);
    let inside = false;
    for (let k = 0, b = polygon.at(-1); k < polygon.length; b = polygon[k++]) {
      const a = polygon[k];
      if (a[1] > y !== b[1] > y && x < a[0] + ((y - a[1]) / (b[1] - a[1])) * (b[0] - a[0])) inside = !inside;
    }
    return inside;
  });
}
