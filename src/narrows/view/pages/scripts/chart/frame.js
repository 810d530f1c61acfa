// A chart's picture: its lanes laid out and drawn, with their headings and axes.

import { horizontalLine, QUIET, RULE, verticalLine } from "../common/canvas.js";
import { el } from "../common/dom.js";
import { formatValue } from "../common/format.js";
import { clamp } from "../common/numbers.js";
import { drawLayers, valueExtent, valueScale } from "./lanes.js";
import { numberTicks, timeTicks } from "./ticks.js";

// In pixels.
const [HEADING, TIME_AXIS, LEAST_LANE, INSET] = [22, 20, 56, 6];
const [VALUE_TICK_GAP, TIME_TICK_GAP] = [42, 80];

const headingHeight = ({ name }) => (name ? HEADING : 2);
const fixedHeight = (lanes) =>
  lanes.reduce((sum, lane) => sum + headingHeight(lane) + (lane.height ?? 0), TIME_AXIS);
const flexible = (lanes) => lanes.filter((lane) => !lane.height).length;
export const leastHeight = (lanes) => fixedHeight(lanes) + (lanes[0].least ?? LEAST_LANE) * flexible(lanes);

const placed = (node, left, top) => Object.assign(node, { style: `left: ${left}px; top: ${top}px` });

function layOut(lanes, span, height) {
  const share = (height - fixedHeight(lanes)) / flexible(lanes);
  let bottom = 0;
  return lanes.map((lane) => {
    const top = bottom + headingHeight(lane);
    bottom = top + (lane.height ?? share);
    const scale = valueScale(lane, span, top, bottom);
    const most = Math.max((bottom - top) / VALUE_TICK_GAP, 2) + 1;
    const hasValues = lane.layers.some(({ columns }) => columns.length);
    return {
      ...lane,
      ...scale,
      ticks: hasValues ? numberTicks(scale.low, scale.high, most, lane.format) : [],
    };
  });
}

function heading(lane, span) {
  const measured = lane.layers.filter((layer) => layer.name && !layer.estimate);
  const [low, high] = valueExtent(measured, span);
  const values = low <= high && [...new Set([low, high])].map((value) => formatValue(value, high - low));
  const note = lane.note ?? (values ? values.join(" to ") : "");
  return placed(el("p.lane", { title: note }, el("b", lane.name), " ", note), 0, lane.top - HEADING + 3);
}

/** Draw `span` of the lanes. Returns their scales, and the text to lay over the canvas. */
export function drawFrame({ ctx, width, height }, axis, given, span, step) {
  const [lanes, [from, to]] = [layOut(given, span, height), span];
  const widthOf = (text) => ctx.measureText(text).width;
  const left = 8 + Math.max(22, ...lanes.flatMap(({ ticks }) => ticks.map(([, text]) => widthOf(text))));
  const pitch = (width - left - 2 * INSET) / (to - from);
  const x = (time) => left + INSET + (time - from) * pitch;
  const timeAt = (pixel) => from + (pixel - left - INSET) / pitch;
  const labels = [];
  for (const lane of lanes) {
    if (lane.name) labels.push(heading(lane, span));
    for (const [value, text] of lane.ticks) {
      horizontalLine(ctx, left, width, lane.y(value), RULE);
      labels.push(placed(el("span.value-tick", text), left - 6, lane.y(value)));
    }
    drawLayers(lane.layers, span, { ...lane, ctx, x, timeAt, left, right: width });
  }
  const bottom = height - TIME_AXIS;
  for (const [time, text] of timeTicks(axis, from, to, Math.max((width - left) / TIME_TICK_GAP, 3.5), step)) {
    verticalLine(ctx, x(time), bottom, bottom + 4, QUIET);
    labels.push(placed(el("span.time-tick", text), clamp(x(time), 0, width - widthOf(text) / 2), bottom + 4));
  }
  return { lanes, labels, x, timeAt, left, right: width, bottom };
}
