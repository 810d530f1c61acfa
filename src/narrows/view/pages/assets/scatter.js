// The map's camera and points. Markers are stamped into a pixel buffer: no WebGL is needed, and
// the time taken does not depend on how the points lie.

const MARKERS = {
  o: "M1 0A1 1 0 0 0 -1 0A1 1 0 0 0 1 0",
  "^": "M0 -1.3L1.2 .85H-1.2Z",
  s: "M-.88 -.88H.88V.88H-.88Z",
  D: "M0 -1.25L1.25 0L0 1.25L-1.25 0Z",
};
const everyone = range(index.ids.length);
const placed = everyone.filter((i) => !Number.isNaN(index.x[i]));
// Rings mark new series only where there are fitted ones to tell them from.
const mixed = new Set(placed.map((i) => index.fresh[i])).size > 1;

const camera = {
  x: 0,
  y: 0,
  scale: 1,
  whole: 1,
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
    this.scale = this.whole = room > 0 && room < Infinity ? room : 100;
    [this.x, this.y] = [(left + right) / 2 || 0, (bottom + top) / 2 + 18 / this.scale || 0];
  },
  pan(to, from) {
    this.x -= (to[0] - from[0]) / this.scale;
    this.y += (to[1] - from[1]) / this.scale;
  },
  zoom(point, factor) {
    const anchor = this.toMap(point);
    this.scale = clamp(this.scale * factor, this.whole / 2, this.whole * 1e5);
    this.pan(point, this.toScreen(...anchor));
  },
  sees([x, y]) {
    return x >= 0 && y >= 0 && x < this.width && y < this.height;
  },
};
const screenOf = (i) => camera.toScreen(index.x[i], index.y[i]);

function drawMarker(ctx, { marker, color }, x, y, radius, hollow) {
  const path = new Path2D();
  path.addPath(new Path2D(MARKERS[marker]), new DOMMatrix([radius, 0, 0, radius, x, y]));
  Object.assign(ctx, {
    fillStyle: hollow ? "#fff" : color,
    strokeStyle: color,
    lineWidth: radius / 2.2,
  }).fill(path);
  if (hollow) ctx.stroke(path);
}

/** A marker's pixels as runs of [offset in a buffer `stride` wide, red, green, blue, opacity]. */
function sprite(entry, radius, hollow, opacity, stride) {
  const half = Math.ceil(1.6 * radius);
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
function drawPoints({ ctx }, rows, selected, { codes, entries }) {
  const [ratio, { x, y, fresh }] = [devicePixelRatio, index];
  const radius = ratio * clamp(0.17 * Math.sqrt((camera.width * camera.height) / rows.length), 1.1, 4.6);
  const margin = Math.ceil(8 * ratio);
  const image = new ImageData(ctx.canvas.width + 2 * margin, ctx.canvas.height + 2 * margin);
  const [pixels, stride] = [new Uint8Array(image.data.buffer).fill(255), image.width];
  const [left, top] = camera.toScreen(0, 0).map((at) => at * ratio + margin + 0.5);
  const scale = camera.scale * ratio;
  function layer(points, opacity) {
    const sprites = [];
    for (const i of points) {
      const hollow = mixed && fresh[i];
      const runs = (sprites[2 * codes[i] + hollow] ??= sprite(
        entries[codes[i]],
        radius,
        hollow,
        opacity,
        stride,
      ));
      stamp(pixels, 4 * (((top - y[i] * scale) | 0) * stride + ((left + x[i] * scale) | 0)), runs);
    }
  }
  if (selected) layer(rows, 0.16);
  layer(selected ? rows.filter((i) => selected.has(i)) : rows, 0.85);
  ctx.putImageData(image, -margin, -margin);
}

/** Those of `rows` that lie between two corners on screen. */
function between(rows, topLeft, bottomRight) {
  const [[left, top], [right, bottom], { x, y }] = [camera.toMap(topLeft), camera.toMap(bottomRight), index];
  return rows.filter((i) => x[i] >= left && x[i] < right && y[i] <= top && y[i] > bottom);
}

/** The one of `rows` nearest to a point on screen, if any is within `reach` pixels. */
function nearest(rows, point, reach = Infinity) {
  const [x, y] = camera.toMap(point);
  let [best, least] = [null, (reach / camera.scale) ** 2];
  for (const i of rows) {
    const distance = (index.x[i] - x) ** 2 + (index.y[i] - y) ** 2;
    if (distance <= least) [best, least] = [i, distance];
  }
  return best;
}

/** Those of `rows` inside a polygon on screen, by counting the edges crossed on the way out. */
function enclosed(rows, polygon) {
  const [[left, right], [top, bottom]] = [0, 1].map((axis) => extent(polygon.map((point) => point[axis])));
  return between(rows, [left, top], [right, bottom]).filter((i) => {
    const [x, y] = screenOf(i);
    let inside = false;
    for (let k = 0, b = polygon.at(-1); k < polygon.length; b = polygon[k++]) {
      const a = polygon[k];
      if (a[1] > y !== b[1] > y && x < a[0] + ((y - a[1]) / (b[1] - a[1])) * (b[0] - a[0])) inside = !inside;
    }
    return inside;
  });
}

/** The place of a node of the decoder's grid, and the node nearest to a place. */
const nodePlace = (node, { x, y } = index.grid) => [x[node % x.length], y[Math.floor(node / x.length)]];
function nodeNear(place, { x, y } = index.grid) {
  const along = (axis, value) =>
    clamp(Math.round((value - axis[0]) / (axis[1] - axis[0])), 0, axis.length - 1);
  return along(y, place[1]) * x.length + along(x, place[0]);
}

/** Shade the ground by the magnification, which the browser smooths between the grid's nodes. */
function drawStretch({ ctx }, { x, y, stretch } = index.grid) {
  const shade = new OffscreenCanvas(x.length, y.length);
  // The shade fades out toward the rim of the grid, where no series lie.
  const inward = (k, count) => Math.min(1, k / 2, (count - 1 - k) / 2);
  const fade = (node) => inward(node % x.length, x.length) * inward(Math.floor(node / x.length), y.length);
  const pixels = Uint8ClampedArray.from(
    [...stretch].flatMap((value, node) => [60, 70, 95, 0.4 * value * fade(node)]),
  );
  shade.getContext("2d").putImageData(new ImageData(pixels, x.length), 0, 0);
  const cell = (axis) => (axis[1] - axis[0]) * camera.scale;
  ctx.transform(cell(x), 0, 0, -cell(y), ...camera.toScreen(x[0], y[0]));
  Object.assign(ctx, { imageSmoothingQuality: "high", globalCompositeOperation: "multiply" });
  ctx.drawImage(shade, -0.5, -0.5);
}
