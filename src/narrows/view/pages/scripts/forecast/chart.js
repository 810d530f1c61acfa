// The chosen series in detail: its fan chart, the values under the pointer, and the legend.

import { TIME_AXIS_HEIGHT } from "../common/axes.js";
import {
  AMBER,
  BLUE,
  horizontalLine,
  INK,
  liveCanvas,
  RED,
  resetCanvas,
  ring,
  verticalLine,
} from "../common/canvas.js";
import { $, el, onToggle, showTip, table } from "../common/dom.js";
import { drawFan, forecastsOf, SURPRISING_TAIL } from "../common/fan-chart.js";
import { formatNumber, formatTime } from "../common/format.js";
import { keptWithin } from "../common/gestures.js";
import { clamp } from "../common/numbers.js";
import { index } from "../common/store.js";
import { scores } from "./scores.js";
import { state } from "./state.js";
import { formatChance } from "./surprises.js";

export const chart = liveCanvas("chart", (area) => {
  state.scales = state.series && drawFan(area, state.series, state.steps, state.hidden);
  for (const canvas of state.strips) canvas.redraw();
});
export const cursor = el("canvas", { role: "img", ariaLabel: "The series and its forecast" });

/** Bring a span of steps into view, kept within the series. */
export function showSteps(steps) {
  if (state.series) state.steps = keptWithin(steps, Math.max(state.series.time.length - 1, 1));
  chart.redraw();
}

function readings(series, step) {
  const value = (number) => formatNumber(number, state.scales.unit);
  const rows = Number.isFinite(series.y[step]) ? [["observed", value(series.y[step])]] : [];
  if (series.tail?.[step] >= 0) {
    rows.push(
      ["expected", value(series.expected[step])],
      ["chance", formatChance(series.tail[step])],
      ["bits", formatNumber(series.bits[step])],
    );
  }
  const forecast = forecastsOf(series).findLast(({ origin, median }) =>
    Number.isFinite(median[step - origin]),
  );
  if (!forecast) return rows;
  const k = step - forecast.origin;
  const bounds = index.fan.levels.map((level, l) => [
    `${level}%`,
    `${value(forecast.lower[l][k])} to ${value(forecast.upper[l][k])}`,
  ]);
  return [
    ...rows,
    ["median", value(forecast.median[k])],
    ...bounds,
    ...(forecast.naive ? [["naive", value(forecast.naive[k])]] : []),
    ["steps ahead", `${k + 1}`],
  ];
}

export function showReadings(at) {
  const { ctx, height } = resetCanvas(cursor);
  $("tip").hidden = true;
  if (!at || !state.series?.time.length) return;
  const { x, first, last, stepAt } = state.scales;
  const step = clamp(Math.round(stepAt(at[0])), first, last);
  verticalLine(ctx, x(step), 0, height - TIME_AXIS_HEIGHT, `${INK}66`);
  showTip(
    [x(step), at[1]],
    el("b", formatTime(state.series.time[step], index.fan.dated)),
    table([], readings(state.series, step)),
  );
}

export function drawLegend() {
  const stroke =
    (...style) =>
    ({ ctx }) =>
      horizontalLine(ctx, 1, 19, 7, ...style);
  const layers = [
    ["median", "median", stroke(BLUE, 2)],
    index.fan.levels.length && [
      "bands",
      `${index.fan.levels.map((level) => `${level}%`).join(", ")} intervals`,
      stroke(`${BLUE}40`, 11),
    ],
    scores && ["naive", "seasonal naive", stroke(AMBER, 1.3, [4, 4])],
    !scores && ["paths", "sample paths", stroke(`${BLUE}80`)],
    !scores && [
      "surprises",
      `rarer than ${formatChance(SURPRISING_TAIL)}`,
      ({ ctx }) => ring(ctx, 10, 7, 4.5, RED, 1.8),
    ],
  ];
  $("legend").append(
    el("span.chip", liveCanvas("swatch", stroke(INK, 1.4)), "observed"),
    ...layers.filter(Boolean).map(([layer, text, draw]) =>
      onToggle(
        el("button.chip", { ariaPressed: true, title: "Show or hide" }, liveCanvas("swatch", draw), text),
        () => {
          if (!state.hidden.delete(layer)) state.hidden.add(layer);
          chart.redraw();
        },
      ),
    ),
  );
}
