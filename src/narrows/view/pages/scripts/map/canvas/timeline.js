// For windows cut from long recordings: one recording along time, linked both ways to the map.

import { chart } from "../../chart/chart.js";
import { backdrop } from "../../chart/layers.js";
import { regimeLane } from "../../chart/regimes.js";
import { channelLanes } from "../../chart/series.js";
import { fillBox, HIGHLIGHT, INK, polyline } from "../../common/canvas.js";
import { $ } from "../../common/dom.js";
import { countBelow } from "../../common/numbers.js";
import { index, rowOf } from "../../common/store.js";
import { entryOf, isShown, placed, state } from "../state.js";
import { screenOf } from "./camera.js";

/** The ribbon is made of cells this many pixels wide, which a pointer can hit. */
const CELL = 3;
const RIBBON_HEIGHT = 12;
const MOST_CHANNELS = 3;

export const windows = index.windows;
export const timeline = { number: null, rows: [], centres: [], chart: null, on: null };

/**
 * The window whose colour the ribbon has at a pixel, which is also the one that a click there picks.
 * Of those centred in its cell it is the darkest; with none, the nearest that covers the cell.
 */
function windowAt(pixel, { timeAt }) {
  const { rows, centres } = timeline;
  const [from, to] = [0, 1].map((side) => timeAt(CELL * (Math.floor(pixel / CELL) + side)));
  const [start, stop, time] = [countBelow(centres, from), countBelow(centres, to), (from + to) / 2];
  const { codes, ordered } = state.coloring;
  const darker = (a, b) => (ordered && codes[b] - codes[a]) || index.novelty[b] - index.novelty[a];
  if (start < stop) return rows.slice(start, stop).filter(isShown).sort(darker)[0] ?? null;
  const i = rows[!(centres[start] - time < time - (centres[start - 1] ?? -Infinity)) ? start - 1 : start];
  return windows.start[i] <= to && windows.end[i] >= from && isShown(i) ? i : null;
}

function drawRibbon(at) {
  for (let pixel = CELL * Math.floor(at.left / CELL); pixel < at.right; pixel += CELL) {
    const i = windowAt(pixel, at);
    if (i !== null) fillBox(at.ctx, entryOf(i).color, pixel, at.top, CELL, at.bottom - at.top);
  }
}

/** Light the stretches of the windows that are hovered, pinned or selected. */
function drawLit({ ctx, x, left, lanes }) {
  const lit = (i) => i === state.hover || i === state.pinned || (state.selected?.has(i) && isShown(i));
  const [upper, lower] = [lanes[0].top, lanes.at(-1).top - 2];
  for (const i of timeline.rows.filter(lit)) {
    const [from, to] = [Math.max(x(windows.start[i]), left), x(windows.end[i]) + 1];
    if (from < to) fillBox(ctx, HIGHLIGHT, from, upper, to - from, lower - upper);
  }
}

export function showRecording(number) {
  if (number === timeline.number) return;
  $("recording").value = number;
  const rows = placed.filter((i) => i < index.seriesCount && windows.recording[i] === number);
  const centres = rows.map((i) => (windows.start[i] + windows.end[i]) / 2);
  const { hover, pin, select } = timeline.on;
  const channels = channelLanes(rowOf(windows.recordings, number)).slice(0, MOST_CHANNELS);
  const lanes = [
    ...channels,
    ...(index.regimes ? [regimeLane(rowOf(index.regimes, number), channels[0].layers[0].x)] : []),
    { height: RIBBON_HEIGHT, layers: [backdrop(drawRibbon)] },
  ];
  const at = (time, scales) => (time === null ? null : windowAt(scales.x(time), scales));
  const on = {
    hover: (time, scales) => hover(at(time, scales)),
    tap: (time, scales) => at(time, scales) !== null && pin(at(time, scales)),
    select: (from, to, done) => select(rows.slice(countBelow(centres, from), countBelow(centres, to)), done),
  };
  Object.assign(timeline, { number, rows, centres });
  timeline.chart = chart({ axis: index.axis, lanes, marks: drawLit, on, label: "The recording" });
  $("strip").replaceChildren(timeline.chart);
}

/** The recording's way across the map: all of it faintly, and the last steps to the pointer boldly. */
export function drawPath(ctx) {
  const trace = (rows, ...style) => polyline(ctx, rows.map(screenOf), ...style);
  if (timeline.rows.length <= 2000) trace(timeline.rows, `${INK}30`, 0.8);
  const now = timeline.rows.indexOf(state.hover ?? state.pinned);
  for (const back of [8, 4, 1]) trace(timeline.rows.slice(Math.max(0, now - back), now + 1), `${INK}55`, 1.6);
}

/** `on` has `hover(i)`, `pin(i)` and `select(rows, done)`. */
export function showTimeline(on) {
  timeline.on = on;
  $("recording").append(...windows.names.map((name, number) => new Option(name, number)));
  $("timeline").hidden = false;
  showRecording(0);
}
