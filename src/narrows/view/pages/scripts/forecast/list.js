// The list of series, searched and sorted. main.js chooses the one whose tile is pressed.

import { sparkline } from "../chart/lanes.js";
import { fanOf } from "../chart/series.js";
import { $, caption, el, pagedList } from "../common/dom.js";
import { formatNumber } from "../common/format.js";
import { range } from "../common/numbers.js";
import { findIds, index, loadSeries } from "../common/store.js";
import { incidentLayers, incidentsOf, spanAround } from "./incidents.js";
import { scores } from "./scores.js";
import { formatChance } from "./surprises.js";

// Each order gives a series its key, the largest coming first, and the note beside its id.
const mase = (i, model = 0) => scores.bySeries[model].MASE[i];
const maseNote = (i) => `error ${formatNumber(mase(i))}`;
const incidentNote = (i, count = index.incidents.count[i]) =>
  count ? `${count} incident${count > 1 ? "s" : ""}` : "";
const byTier = (i) => -i - (index.tiers?.of[i] ?? 0) * index.seriesCount;
const byIncident = { "worst incident": [(i) => index.incidents.worst[i], incidentNote] };
const overNaive = (i) => mase(i) / mase(i, 1);
const tail = (i) => index.leastRecentTail[i];

function ordersOffered() {
  if (index.onlyIncidents) return { ...byIncident, "data order": [byTier, incidentNote] };
  if (scores)
    return {
      "worst first": [mase, maseNote],
      "best first": [(i) => -mase(i), maseNote],
      "worst against naive": [overNaive, (i) => `${formatNumber(overNaive(i))} × naive`],
      "data order": [byTier, maseNote],
    };
  return {
    "data order": [byTier, () => ""],
    ...(index.incidents?.count.some(Boolean) && byIncident),
    "recent surprise": [(i) => -tail(i), (i) => (tail(i) >= 0 ? formatChance(tail(i)) : "")],
  };
}
export const orders = ordersOffered();

/** A series with its forecast or, on a page of incidents, around its worst one. */
export function pictureOf(series, horizons, shown) {
  const picture = fanOf(series, horizons, shown);
  picture.lanes[0].layers.unshift(...incidentLayers(series));
  if (!index.onlyIncidents) return picture;
  const [worst] = incidentsOf(series);
  return { ...picture, span: worst && spanAround(worst, picture.times) };
}

let chosen = null;

export function markChosen(i) {
  chosen = i;
  for (const tile of document.querySelectorAll(".tile")) tile.ariaCurrent = tile.row === i;
}

function tile(i, note) {
  const waiting = el("div.spark");
  const plain = (series) => pictureOf({ ...series, paths: [], naive: [] }, 2);
  loadSeries(i).then((series) => series.missing || waiting.replaceWith(sparkline(plain(series))));
  return el("button.tile", { row: i, ariaCurrent: i === chosen }, caption(index.ids[i], note), waiting);
}

export function drawList() {
  const [key, note] = orders[$("order").value];
  const keys = Float64Array.from(index.ids, (_, i) => (Number.isNaN(key(i)) ? -Number.MAX_VALUE : key(i)));
  const tier = $("tier").selectedIndex - 1;
  const rows = findIds(
    $("search").value,
    range(index.seriesCount)
      .filter((i) => tier < 0 || index.tiers.of[i] === tier)
      .sort((a, b) => keys[b] - keys[a]),
  );
  $("side").replaceChildren(
    rows.length
      ? pagedList("tiles", rows, 30, (i) => tile(i, note(i)))
      : el("p.quiet", "No id holds that text."),
  );
  $("side").scrollTo(0, 0);
  return rows;
}
