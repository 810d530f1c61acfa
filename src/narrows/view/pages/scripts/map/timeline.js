// For windows cut from long recordings: one recording along time, linked both ways to the map.

import { fillBox, INK, label, liveCanvas, polyline } from "../common/canvas.js";
import { $ } from "../common/dom.js";
import { drawPreview } from "../common/previews.js";
import { index, rowOf } from "../common/store.js";
import { screenOf } from "./camera.js";
import { entryOf, isShown, placed, state } from "./state.js";

export const windows = index.windows;
export const timeline = { rows: [], canvas: null };

export function showRecording(number) {
  $("recording").value = number;
  timeline.rows = placed.filter((i) => i < index.seriesCount && windows.recording[i] === number);
}

function drawTimeline({ ctx, width, height }) {
  const recording = rowOf(windows.recordings, Number($("recording").value));
  const x = (step) => (step / recording.steps) * width;
  const band = height - 30;
  for (const i of timeline.rows.filter(isShown)) {
    const [left, span] = [x(windows.start[i]), x(windows.length)];
    const lit = i === state.hover || i === state.pinned || state.selected?.has(i);
    if (lit) fillBox(ctx, "#ffe9b3", left, 0, span + 1, band);
    fillBox(ctx, entryOf(i).color, left, band + 3, span + 1, 9);
  }
  drawPreview({ ctx, width, height: band }, recording, INK);
  label(ctx, recording.from, 0, height - 8);
  label(ctx, recording.to, width, height - 8, "right");
}

/** The recording's way across the map: all of it faintly, and the last steps to the pointer boldly. */
export function drawPath(ctx) {
  const trace = (rows, ...style) => polyline(ctx, rows.map(screenOf), ...style);
  if (timeline.rows.length <= 2000) trace(timeline.rows, `${INK}30`, 0.8);
  const now = timeline.rows.indexOf(state.hover ?? state.pinned);
  for (const back of [8, 4, 1]) trace(timeline.rows.slice(Math.max(0, now - back), now + 1), `${INK}55`, 1.6);
}

export function windowAt([x]) {
  const { steps } = rowOf(windows.recordings, Number($("recording").value));
  const miss = (i) =>
    Math.abs(windows.start[i] + windows.length / 2 - (x / timeline.canvas.clientWidth) * steps);
  return timeline.rows.reduce((best, i) => (best === null || miss(i) < miss(best) ? i : best), null);
}

export function showTimeline() {
  $("recording").append(...windows.names.map((name, number) => new Option(name, number)));
  showRecording(0);
  timeline.canvas = liveCanvas("strip", drawTimeline);
  $("timeline").hidden = false;
  $("timeline").append(timeline.canvas);
}
