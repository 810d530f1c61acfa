// The list of series, searched and sorted. main.js chooses the one whose tile is pressed.

import { INK, line, liveCanvas } from "../common/canvas.js";
import { $, caption, el, pagedList } from "../common/dom.js";
import { drawForecast, forecastsOf, recentSteps, valueRange } from "../common/fan-chart.js";
import { formatNumber } from "../common/format.js";
import { range } from "../common/numbers.js";
import { findIds, index, loadSeries } from "../common/store.js";
import { scores } from "./scores.js";
import { state } from "./state.js";
import { formatChance } from "./surprises.js";

// Each order gives a series its key, the largest coming first, and the note beside its id.
const mase = (i, model = 0) => scores.bySeries[model].MASE[i];
const maseNote = (i) => `MASE ${formatNumber(mase(i))}`;
export const orders = scores
  ? {
      "worst first": [mase, maseNote],
      "best first": [(i) => -mase(i), maseNote],
      "worst against naive": [
        (i) => mase(i) / mase(i, 1),
        (i) => `${formatNumber(mase(i) / mase(i, 1))} × naive`,
      ],
      "data order": [(i) => -i, maseNote],
    }
  : {
      "data order": [(i) => -i, () => ""],
      "recent surprise": [
        (i) => -index.leastRecentTail[i],
        (i) => (index.leastRecentTail[i] >= 0 ? formatChance(index.leastRecentTail[i]) : ""),
      ],
    };

function drawThumbnail({ ctx, width, height }, series) {
  const [from, to] = recentSteps(series, 2);
  const forecasts = forecastsOf(series);
  const [low, high] = valueRange(series, forecasts, from, to, new Set());
  const [x, y] = [
    (step) => ((step - from) / (to - from)) * width,
    (value) => ((high - value) / (high - low)) * height,
  ];
  for (const forecast of forecasts) drawForecast(ctx, forecast, x, y, new Set(["paths", "naive"]), 1);
  line(
    ctx,
    to - from + 1,
    (k) => x(from + k),
    (k) => y(series.y[from + k]),
    INK,
    0.8,
  );
}

export function drawList() {
  const [key, note] = orders[$("order").value];
  const keys = Float64Array.from(index.ids, (_, i) => (Number.isNaN(key(i)) ? -Number.MAX_VALUE : key(i)));
  const rows = findIds(
    $("search").value,
    range(index.seriesCount).sort((a, b) => keys[b] - keys[a]),
  );
  $("side").replaceChildren(
    rows.length
      ? pagedList("tiles", rows, 30, (i) => {
          const waiting = el("div.spark");
          loadSeries(i).then(
            (series) =>
              series.missing ||
              waiting.replaceWith(liveCanvas("spark", (area) => drawThumbnail(area, series))),
          );
          return el(
            "button.tile",
            { row: i, ariaCurrent: i === state.i },
            caption(index.ids[i], note(i)),
            waiting,
          );
        })
      : el("p.quiet", "No id holds that text."),
  );
  return rows;
}
