// The page of a forecast, a backtest or incidents: a list of series, and the chosen one in detail.

import { chart } from "../chart/chart.js";
import { timesOf } from "../chart/series.js";
import { remember, rememberedName } from "../common/address.js";
import { $, el, listen, showHeading } from "../common/dom.js";
import { formatCount, formatTime } from "../common/format.js";
import { index, loadSeries } from "../common/store.js";
import { effectLanes } from "./effects.js";
import { memberLists, totalLinks } from "./hierarchy.js";
import { incidentList, spanAround } from "./incidents.js";
import { drawList, markChosen, orders, pictureOf } from "./list.js";
import { doubtLayers, eventLayers, isDoubtful } from "./marks.js";
import { scoreReport, scores } from "./scores.js";
import { surpriseLanes, surpriseLayers } from "./surprises.js";
import { horizonFacts, periodTable } from "./totals.js";

// How many horizons of history are in view at first.
const HORIZONS = scores || index.hasCauses ? 2 : 4;
const hidden = new Set();
const state = { i: null, series: null, chart: null, recent: null };

function about(i, { status, skipped }) {
  const notes = [
    status && status !== "ok" && `Note: ${status}.`,
    isDoubtful(i) && "The forecast allows both for that and for a lasting change.",
    skipped && `The first ${formatCount(skipped)} steps are left out of this page.`,
  ];
  return notes.filter(Boolean).join(" ");
}

/** Forecasts that overlap cannot be read together, so a menu offers each alone. */
function offerCutoffs(series) {
  const [count, apart] = [series.origin.length, series.apart.filter(Boolean).length];
  const times = timesOf(series);
  $("cutoffs").hidden = apart === count;
  $("cutoff").replaceChildren(
    new Option(`${apart} of ${count}, side by side`),
    ...[...series.origin].map((origin) => new Option(`from ${formatTime(times[origin], index.axis)}`)),
  );
}

function drawChart() {
  const { series } = state;
  const alone = $("cutoff").selectedIndex - 1;
  const { lanes, span, past, times } = pictureOf(series, HORIZONS, alone < 0 ? undefined : [alone]);
  lanes[0].layers.unshift(...eventLayers(series, times));
  lanes[0].layers.push(...doubtLayers(state.i, series, past));
  if (index.effects) lanes.push(...effectLanes(series, times));
  if (series.tail) {
    lanes[0].layers.push(...surpriseLayers(series, past));
    lanes.push(...surpriseLanes(series, past));
  }
  state.recent = span ?? [-Infinity, Infinity];
  state.chart = chart({ axis: index.axis, lanes, span, hidden, label: "The series and its forecast" });
  $("plot").replaceChildren(state.chart);
}

function showIncident(incident) {
  state.chart.show(spanAround(incident, timesOf(state.series)));
  state.chart.scrollIntoView({ block: "nearest" });
}

async function choose(i) {
  state.i = i;
  const series = await loadSeries(i);
  if (state.i !== i) return;
  Object.assign(state, { series, chart: null });
  markChosen(i);
  remember(index.ids[i]);
  Object.assign($("name"), { textContent: index.ids[i], title: index.ids[i] });
  $("totals").replaceChildren(...totalLinks(i, follow));
  $("horizon").replaceChildren(...horizonFacts(series));
  $("about").textContent = series.missing ? "" : about(i, series);
  $("below").replaceChildren(...(scores ? [scoreReport(i)] : []));
  if (series.missing) {
    $("plot").replaceChildren(el("p.quiet", series.missing));
  } else {
    offerCutoffs(series);
    drawChart();
    $("below").append(...periodTable(series), ...incidentList(series, showIncident));
  }
  $("below").append(...memberLists(i, follow));
  document.body.ariaBusy = false;
}

/** Go to a total or a member. The button that was pressed goes, so the keyboard moves to the heading. */
async function follow(i) {
  await choose(i);
  $("name").focus();
}

const chooseFirst = () => drawList().slice(0, 1).forEach(choose);
const rememberedRow = () => index.ids.indexOf(rememberedName());

listen($("recent"), { click: () => state.chart?.show(state.recent) });
listen($("all"), { click: () => state.chart?.show([-Infinity, Infinity]) });
listen($("cutoff"), { change: drawChart });
listen($("tier"), { change: chooseFirst });
listen($("order"), { change: chooseFirst });
listen($("search"), { input: drawList, keydown: ({ key }) => key === "Enter" && chooseFirst() });
listen($("side"), { click: ({ target }) => target.closest(".tile") && choose(target.closest(".tile").row) });
addEventListener("hashchange", () => rememberedRow() >= 0 && choose(rememberedRow()));

showHeading(index.summary);
$("order").append(...Object.keys(orders).map((name) => new Option(name)));
if (index.onlyIncidents) $("recent").textContent = "Worst incident";
$("tiers").hidden = !index.tiers;
$("tier").append(...["all", ...(index.tiers?.names ?? [])].map((name) => new Option(name)));
document.body.classList.toggle("single", index.seriesCount + index.uneventful.length === 1);
const [first] = drawList();
choose(rememberedRow() >= 0 ? rememberedRow() : first);
