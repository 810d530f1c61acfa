// The forecast and backtest page: a list of series, and the chosen one in detail.

import { $, listen, showHeading } from "../common/dom.js";
import { recentSteps } from "../common/fan-chart.js";
import { formatCount } from "../common/format.js";
import { gestures, spanGestures, TOUCH } from "../common/gestures.js";
import { index, loadSeries } from "../common/store.js";
import { chart, cursor, drawLegend, showReadings, showSteps } from "./chart.js";
import { drawList, orders } from "./list.js";
import { scoreReport, scores } from "./scores.js";
import { state } from "./state.js";
import { surpriseStrips } from "./surprises.js";

// How many horizons of history are in view at first.
const HORIZONS = scores ? 2 : 4;

function about({ status, origin, skipped }) {
  const notes = [
    status && status !== "ok" && `Note: ${status}.`,
    !origin.length && "No value of this series lies after a cutoff.",
    skipped && `The first ${formatCount(skipped)} steps are left out of this page.`,
    TOUCH ? "Tap for values; drag and pinch to move." : "Hover for values; drag and scroll to move.",
  ];
  return notes.filter(Boolean).join(" ");
}

async function choose(i) {
  state.i = i;
  const series = await loadSeries(i);
  if (state.i !== i) return;
  Object.assign(state, { series: series.missing ? null : series, strips: [] });
  for (const tile of document.querySelectorAll(".tile")) tile.ariaCurrent = tile.row === i;
  $("name").textContent = index.ids[i];
  $("about").textContent = series.missing ?? about(series);
  $("below").replaceChildren(...(scores ? [scoreReport(i)] : surpriseStrips(series)));
  if (state.series) showSteps(recentSteps(series, HORIZONS));
  else chart.redraw();
  document.body.ariaBusy = false;
}

$("plot").prepend(chart, cursor);
gestures(cursor, {
  hover: showReadings,
  tap: showReadings,
  ...spanGestures(
    () => state.steps,
    (x) => state.scales?.stepAt(x),
    showSteps,
  ),
});
listen($("recent"), { click: () => state.series && showSteps(recentSteps(state.series, HORIZONS)) });
listen($("all"), { click: () => showSteps([0, Infinity]) });
$("order").append(...Object.keys(orders).map((name) => new Option(name)));
const chooseFirst = () => drawList().slice(0, 1).forEach(choose);
listen($("order"), { change: chooseFirst });
listen($("search"), { input: drawList, keydown: ({ key }) => key === "Enter" && chooseFirst() });
listen($("side"), { click: ({ target }) => target.closest(".tile") && choose(target.closest(".tile").row) });

showHeading(index.summary);
document.body.classList.toggle("single", index.seriesCount === 1);
drawLegend();
chooseFirst();
