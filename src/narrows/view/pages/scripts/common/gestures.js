// Mouse, pen and touch as one set of gestures. Points are [x, y] within the element.

import { listen } from "./dom.js";
import { clamp, distanceBetween } from "./numbers.js";

export const TOUCH = matchMedia("(pointer: coarse)").matches;

function pointOf({ clientX, clientY, currentTarget }) {
  const { left, top } = currentTarget.getBoundingClientRect();
  return [clientX - left, clientY - top];
}

/** How far a turn of the wheel zooms. A pinch on a trackpad arrives as small turns with Ctrl. */
function wheelFactor({ deltaY, deltaMode, ctrlKey }) {
  return Math.exp(-clamp(deltaY * (deltaMode ? 30 : 1), -150, 150) / (ctrlKey ? 100 : 400));
}

/**
 * Call `on.hover(point)`, with null on leaving; `on.tap(point)`; `on.drag(point, previous, start)`,
 * then `on.drop()`; and `on.zoom(point, factor)`, for the wheel or a pinch. Each is optional.
 */
export function gestures(element, on) {
  const down = new Map();
  let start, dragging;
  function pointerdown(event) {
    if (event.button) return;
    element.setPointerCapture(event.pointerId);
    down.set(event.pointerId, (start = pointOf(event)));
    dragging = down.size > 1;
    on.press?.(event);
  }
  function pointermove(event) {
    const [point, previous] = [pointOf(event), down.get(event.pointerId)];
    if (!previous) return on.hover?.(point);
    if (!dragging && distanceBetween(point, start) < 5) return;
    dragging = true;
    on.hover?.(null);
    down.set(event.pointerId, point);
    const other = [...down.values()].find((finger) => finger !== point);
    if (other) on.zoom?.(other, distanceBetween(point, other) / distanceBetween(previous, other) || 1);
    else on.drag?.(point, previous, start);
  }
  function pointerup(event) {
    if (!down.delete(event.pointerId)) return;
    if (dragging) on.drop?.();
    else if (event.type === "pointerup") on.tap?.(pointOf(event), event.pointerType === "touch");
  }
  function pointerleave(event) {
    if (event.pointerType !== "touch") on.hover?.(null);
  }
  function wheel(event) {
    event.preventDefault();
    on.hover?.(null);
    on.zoom(pointOf(event), wheelFactor(event));
  }
  listen(element, { pointerdown, pointermove, pointerup, pointercancel: pointerup, pointerleave });
  if (on.zoom) listen(element, { wheel });
}
