// For windows cut from long recordings: one recording along time, linked both ways to the map.

const windows = index.windows;
const timeline = { rows: [], canvas: null };

function showRecording(number) {
  $("recording").value = number;
  timeline.rows = placed.filter((i) => i < index.given && windows.recording[i] === number);
}

function drawTimeline({ ctx, width, height }) {
  const recording = rowOf(windows.recordings, Number($("recording").value));
  const x = (step) => (step / recording.steps) * width;
  const band = height - 30;
  for (const i of timeline.rows.filter(isShown)) {
    const [left, span] = [x(windows.start[i]), x(windows.length)];
    const lit = i === state.hover || i === state.pinned || state.selected?.has(i);
    if (lit) box(ctx, "#ffe9b3", left, 0, span + 1, band);
    box(ctx, entryOf(i).color, left, band + 3, span + 1, 9);
  }
  drawTrace({ ctx, width, height: band }, recording, INK);
  label(ctx, recording.from, 0, height - 8);
  label(ctx, recording.to, width, height - 8, "right");
}

/** The recording's way across the map: all of it faintly, and the last steps to the pointer boldly. */
function drawPath(ctx) {
  const trace = (rows, ...style) => polyline(ctx, rows.map(screenOf), ...style);
  if (timeline.rows.length <= 2000) trace(timeline.rows, `${INK}30`, 0.8);
  const now = timeline.rows.indexOf(state.hover ?? state.pinned);
  for (const back of [8, 4, 1]) trace(timeline.rows.slice(Math.max(0, now - back), now + 1), `${INK}55`, 1.6);
}

function windowAt([x]) {
  const { steps } = rowOf(windows.recordings, Number($("recording").value));
  const miss = (i) =>
    Math.abs(windows.start[i] + windows.length / 2 - (x / timeline.canvas.clientWidth) * steps);
  return timeline.rows.reduce((best, i) => (best === null || miss(i) < miss(best) ? i : best), null);
}

function startTimeline() {
  $("recording").append(...windows.names.map((name, number) => new Option(name, number)));
  listen($("recording"), { change: () => (showRecording(Number($("recording").value)), redrawMarks()) });
  showRecording(0);
  $("timeline").hidden = false;
  $("timeline").append((timeline.canvas = picture("strip", drawTimeline)));
  gestures(timeline.canvas, {
    hover: (point) => hover(point && windowAt(point), true),
    tap: (point) => timeline.rows.length && pin(windowAt(point)),
    drag(point, _, start) {
      const [first, last] = extent([windowAt(point), windowAt(start)]);
      state.selected = new Set(timeline.rows.filter((i) => i >= first && i <= last && isShown(i)));
      redraw();
    },
    drop: () => select([...(state.selected ?? [])]),
  });
}
