// The one chart of every page: lanes of layers on a time axis, which can be zoomed, moved and read
// with a pointer, fingers or keys.

import { INK, liveCanvas, ring, verticalLine } from "../common/canvas.js";
import { el, listen, onToggle, showTip, table } from "../common/dom.js";
import { formatDay, formatTimes } from "../common/format.js";
import { gestures, TOUCH } from "../common/gestures.js";
import { clamp, extent } from "../common/numbers.js";
import { drawFrame, leastHeight } from "./frame.js";
import { rowsWithin, timeExtent } from "./lanes.js";
import { readings, timeBeside, timeNear } from "./readout.js";

/** Zooming stops at this many of the data's steps. */
const LEAST_STEPS = 4;
const KEYS = "Arrows read values, + and - zoom, 0 shows everything";

/** The usual distance between the times of the densest layer. */
function typicalStep(lanes) {
  const steps = lanes.flatMap(({ layers }) => layers.map(({ x }) => (x.at(-1) - x[0]) / (x.length - 1)));
  return Math.min(...steps.filter((step) => step > 0));
}

/** A button for each group of layers, which adds it to `hidden` or takes it out. */
function legendOf(lanes, hidden, changed) {
  const layers = lanes.flatMap((lane) => lane.layers).filter((layer) => layer.group);
  layers.sort((a, b) => (a.order ?? 0) - (b.order ?? 0));
  const chips = [...new Set(layers.map(({ group }) => group))].map((group) => {
    const { key } = layers.find((layer) => layer.group === group);
    const swatch = liveCanvas("swatch", ({ ctx }) => key(ctx));
    return onToggle(
      el("button.chip", { group, ariaPressed: !hidden.has(group), title: "Show or hide" }, swatch, group),
      () => {
        if (!hidden.delete(group)) hidden.add(group);
        changed();
      },
    );
  });
  return chips.length > 1 && el("div.legend", chips);
}

/**
 * A chart of `lanes` (see lanes.js and layers.js), as an element with `show([from, to])`, `redraw()`
 * and `redrawMarks()`. All but `axis` and `lanes` are optional.
 *
 * axis    `{ dated, zone }` with the options of format.js, or `{ name, unit, format }` for numbers
 * span    the times in view at first
 * hidden  the set of groups that the legend has switched off, which charts may share
 * marks   paints over the lanes at each move of the pointer, given `{ ctx, x, left, right, lanes }`
 * on      `hover(time, scales)`, `tap(time, scales)` and `select(from, to, done)`. With `select`,
 *         dragging selects, and Shift and dragging moves. `legend()` must redraw all that share `hidden`
 */
export function chart({ axis, lanes, span: opening, hidden = new Set(), marks, on = {}, label = "Chart" }) {
  const [first, last] = timeExtent(lanes);
  if (first > last)
    return Object.assign(el("p.quiet", "No values."), { show() {}, redraw() {}, redrawMarks() {} });
  const step = Math.min(typicalStep(lanes), last - first || (axis.dated ? 864e5 : 1));
  const whole = first < last ? [first, last] : [first - step, last + step];
  let [span, scales, cursor, moving, selected] = [null, null, null, true, null];

  const [labels, caption] = [el("div.labels"), el("span.span")];
  const tip = el("div.tip", { hidden: true, role: "status" });
  const picture = liveCanvas("picture", (area) => {
    const shown = lanes.map((lane) => ({
      ...lane,
      layers: lane.layers.filter(({ group }) => !hidden.has(group)),
    }));
    scales = drawFrame(area, axis, shown, span, step);
    labels.replaceChildren(...scales.labels);
    overlay.redraw();
  });
  const overlay = liveCanvas("overlay", ({ ctx }) => {
    tip.hidden = true;
    if (!scales) return;
    marks?.({ ...scales, ctx });
    if (!cursor) return;
    const [x, found] = [scales.x(cursor.time), readings(scales.lanes, cursor.time)];
    verticalLine(ctx, x, 0, scales.bottom, `${INK}66`);
    for (const { y } of found) ring(ctx, x, y, 3, INK, 1.2);
    const rows = found.map(({ name, text }) => [name, text]);
    showTip(
      tip,
      [x, cursor.y],
      el("b", formatTimes(axis, cursor.time)),
      el("p.quiet", formatDay(cursor.time, axis)),
      rows.length ? table([], rows) : "no value",
    );
  });
  Object.assign(overlay, { tabIndex: 0, role: "application", ariaLabel: `${label}. ${KEYS}` });

  function show([from, to]) {
    const width = clamp(to - from, LEAST_STEPS * step, whole[1] - whole[0]);
    const start = clamp(from, whole[0], whole[1] - width);
    span = [start, start >= whole[1] - width ? whole[1] : start + width];
    const times = lanes.flatMap(({ layers }) =>
      layers.flatMap((layer, _, __, [a, b] = rowsWithin(layer, span)) =>
        a < b ? [layer.x[a], layer.x[b - 1]] : [],
      ),
    );
    caption.textContent = formatTimes(axis, ...(times.length ? extent(times) : span));
    picture.redraw();
  }
  const zoom = (centre, factor) => show(span.map((end) => centre + (end - centre) / factor));

  function read(point) {
    const time = point && scales ? timeNear(scales, span, point) : null;
    cursor = time === null ? null : { time, y: point[1] };
    overlay.redraw();
  }

  /** Move the cursor by `count` values, and the view with it. */
  function walk(count) {
    let time = cursor?.time ?? timeNear(scales, span, [count > 0 ? scales.left : scales.right, 0]) ?? first;
    for (let k = 0; cursor && k < Math.abs(count); k++)
      time = timeBeside(scales.lanes, time, Math.sign(count));
    goTo(time);
  }

  function goTo(time) {
    cursor = { time, y: 8 };
    const width = span[1] - span[0];
    show(
      time < span[0] ? [time, time + width] : time > span[1] ? [time - width / 2, time + width / 2] : span,
    );
    on.hover?.(time, scales);
  }

  function keydown(event) {
    const [centre, count] = [cursor?.time ?? (span[0] + span[1]) / 2, event.shiftKey ? 10 : 1];
    const action = {
      ArrowLeft: () => walk(-count),
      ArrowRight: () => walk(count),
      Home: () => goTo(first),
      End: () => goTo(last),
      "+": () => zoom(centre, 2),
      "=": () => zoom(centre, 2),
      "-": () => zoom(centre, 0.5),
      0: () => show(whole),
      Enter: cursor && (() => on.tap?.(cursor.time, scales)),
      Escape: cursor && (() => read(null)),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  }

  listen(overlay, { keydown, blur: () => read(null), dblclick: () => show(whole) });
  gestures(overlay, {
    press: (event) => (moving = !on.select || event.shiftKey),
    hover(point) {
      read(point);
      on.hover?.(point && scales.timeAt(point[0]), scales);
    },
    tap(point) {
      read(point);
      on.tap?.(scales.timeAt(point[0]), scales);
    },
    zoom: ([x], factor) => zoom(scales.timeAt(x), factor),
    drag([x], [previous], [start]) {
      if (moving) show(span.map((end) => end + scales.timeAt(previous) - scales.timeAt(x)));
      else on.select(...(selected = extent([start, x].map(scales.timeAt))), false);
    },
    drop() {
      if (selected) on.select(...selected, true);
      selected = null;
    },
  });

  show(opening ?? whole);
  const node = el(
    "figure.chart",
    el("div.area", { style: `min-height: ${leastHeight(lanes)}px` }, picture, labels, overlay, tip),
    el("figcaption", caption, el("span.hint", { title: KEYS }, TOUCH ? "pinch to zoom" : "scroll to zoom")),
    legendOf(lanes, hidden, on.legend ?? redraw),
  );
  function redraw() {
    for (const chip of node.querySelectorAll(".chip")) chip.ariaPressed = !hidden.has(chip.group);
    picture.redraw();
  }
  return Object.assign(node, { show, redraw, redrawMarks: overlay.redraw });
}
