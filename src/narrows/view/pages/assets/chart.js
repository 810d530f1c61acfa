// Canvas basics: lines with gaps, small pictures of series, and axes.

const [INK, QUIET, RULE] = ["#1d2530", "#667080", "#e8eaed"];
const [BLUE, RED, AMBER] = ["#0072b2", "#d55e00", "#c98500"];
const GAP = 255;
const AXIS = 22; // The height of a time axis.

/** Clear a canvas and match it to its size on screen; drawing is then in CSS pixels. */
function surface(canvas) {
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
function picture(className, draw) {
  const canvas = el(`canvas.${className}`, { redraw: () => draw(surface(canvas)) });
  const observer = new ResizeObserver(() => (canvas.isConnected ? canvas.redraw() : observer.disconnect()));
  observer.observe(canvas);
  return canvas;
}

/** Join `count` points, breaking where `y` is NaN. A point between two gaps shows as a dot. */
function line(ctx, count, x, y, color, lineWidth = 1, dash = []) {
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

const polyline = (ctx, points, ...style) =>
  line(
    ctx,
    points.length,
    (k) => points[k][0],
    (k) => points[k][1],
    ...style,
  );

const across = (ctx, left, right, y, ...style) =>
  polyline(
    ctx,
    [left, right].map((x) => [x, Math.round(y) + 0.5]),
    ...style,
  );
const upright = (ctx, x, top, bottom, ...style) =>
  polyline(
    ctx,
    [top, bottom].map((y) => [x, y]),
    ...style,
  );

function box(ctx, color, ...bounds) {
  ctx.fillStyle = color;
  ctx.fillRect(...bounds);
}

function ring(ctx, x, y, radius, color, lineWidth = 1.5) {
  ctx.beginPath();
  ctx.arc(x, y, radius, 0, 2 * Math.PI);
  Object.assign(ctx, { strokeStyle: color, lineWidth }).stroke();
}

function label(ctx, text, x, y, textAlign = "left", fillStyle = QUIET) {
  Object.assign(ctx, { textAlign, fillStyle, textBaseline: "middle" }).fillText(text, x, y);
}

/** Draw a preview, with a lane for each channel. */
function drawTrace({ ctx, width, height }, { trace, low }, color) {
  const [channels, lane] = [low.length, (height - 2) / low.length];
  const count = trace.length / channels;
  const x = (k) => 1 + (k / Math.max(count - 1, 1)) * (width - 2);
  for (let c = 0; c < channels; c++) {
    const y = (k, byte = trace[k * channels + c]) =>
      byte === GAP ? NaN : 1 + lane * (c + 1 - byte / (GAP - 1));
    line(ctx, count, x, y, color, clamp((1.6 * width) / count, 0.55, 1.3));
  }
}

function sparkline(series, color) {
  if (series.missing) return el("div.spark.missing", series.missing);
  return picture("spark", (area) => drawTrace(area, series, color));
}

/** The 1, 2 or 5 times a power of ten that is next above `rough`. */
function roundStep(rough) {
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
}

/** Rule and label round values from `low` to `high`. Returns the left margin that they need. */
function valueAxis({ ctx, width, height }, low, high, y, format = brief) {
  const step = roundStep((high - low) / Math.max(3, height / 55));
  const first = Math.ceil(low / step);
  const values = range(Math.floor(high / step) - first + 1).map((k) => (first + k) * step);
  const left = 10 + Math.max(34, ...values.map((value) => ctx.measureText(format(value, step)).width));
  for (const value of values) {
    across(ctx, left, width, y(value), RULE);
    label(ctx, format(value, step), left - 7, y(value), "right");
  }
  return left;
}

// Times are milliseconds on the data's own wall clock, so they are all read as UTC.
const DAY = 864e5;
const months = (time, date = new Date(time)) => 12 * date.getUTCFullYear() + date.getUTCMonth();
const CLOCK = { hour: "2-digit", minute: "2-digit" };
const DATE = { day: "numeric", month: "short" };
const CALENDAR = [
  ...[1, 5, 20, 50, 200].map((n) => [
    (t) => t / n,
    { minute: "2-digit", second: "2-digit", fractionalSecondDigits: 3 },
  ]),
  ...[1, 5, 15].map((n) => [(t) => t / 1e3 / n, { ...CLOCK, second: "2-digit" }]),
  ...[1, 5, 15, 60, 180, 360, 720].map((n) => [(t) => t / 6e4 / n, CLOCK]),
  ...[1, 2, 7, 14].map((n) => [(t) => (t / DAY + 3) / n, DATE]),
  ...[1, 3, 6].map((n) => [(t) => months(t) / n, { month: "short", year: "numeric" }]),
  ...[1, 2, 5, 10, 20, 50, 100, 500].map((n) => [(t) => months(t) / 12 / n, { year: "numeric" }]),
];

/** At most `most` of the steps `from` to `to` at which a round time begins, as [step, label]. */
function timeTicks(times, dated, from, to, most) {
  const steps = range(to - from + 1).map((k) => from + k);
  const starts = (unit) =>
    steps.filter((k) => k && Math.floor(unit(times[k])) !== Math.floor(unit(times[k - 1])));
  if (!dated) {
    const step = roundStep((times[to] - times[from]) / most || 1);
    return starts((t) => t / step + 1e-9).map((k) => [
      k,
      brief(times[k], Math.min(step, times[k] - times[k - 1])),
    ]);
  }
  const count = ([unit]) => unit(times[to]) - unit(times[from]);
  const gap = ([unit]) => count([unit]) / (to - from);
  const [unit, style] =
    CALENDAR.find((scale) => count(scale) <= most && gap(scale) <= 1.01) ?? CALENDAR.at(-1);
  const name = (t) =>
    new Date(t).toLocaleString("en-GB", {
      ...(style === CLOCK && t % DAY === 0 ? DATE : style),
      timeZone: "UTC",
    });
  return starts(unit).map((k) => [k, name(times[k])]);
}

function timeAxis({ ctx, width, height }, ticks, x) {
  for (const [step, text] of ticks) {
    upright(ctx, x(step), height - AXIS, height - AXIS + 4, QUIET);
    label(ctx, text, Math.min(x(step), width - ctx.measureText(text).width / 2), height - 9, "center");
  }
}

function timeText(time, dated) {
  if (!dated) return time.toLocaleString("en", { maximumSignificantDigits: 12 });
  return new Date(time)
    .toISOString()
    .replace("T", " ")
    .replace(/(( 00:00)?:00)?\.000Z$|Z$/, "");
}
