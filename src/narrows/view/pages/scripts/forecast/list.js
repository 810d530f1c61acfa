// The list of series, searched and sorted. main.js chooses the one whose tile is pressed.

import { sparkline } from "../chart/lanes.js";
import { fanOf } from "../chart/series.js";
import { $, caption, el, pagedList } from "../common/dom.js";
import { formatCount, formatEstimate, formatNumber } from "../common/format.js";
import { range } from "../common/numbers.js";
import { findIds, matcher, plainText } from "../common/search.js";
import { index, loadSeries } from "../common/store.js";
import { searchText } from "./hierarchy.js";
import { incidentLayers, incidentsOf, spanAround } from "./incidents.js";
import { isDoubtful } from "./marks.js";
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
const size = (i) => Math.abs(index.sizes.sums[i]);
const bySize = { size: [size, (i) => formatEstimate(index.sizes.sums[i])] };
const doubtNote = (i) => (isDoubtful(i) ? "doubtful" : "");

function ordersOffered() {
  if (index.onlyIncidents) return { ...byIncident, ...bySize, "data order": [byTier, incidentNote] };
  if (scores)
    return {
      "worst first": [mase, maseNote],
      "best first": [(i) => -mase(i), maseNote],
      "worst against naive": [overNaive, (i) => `${formatNumber(overNaive(i))} × naive`],
      size: [size, maseNote],
      "data order": [byTier, maseNote],
    };
  return {
    "data order": [byTier, doubtNote],
    ...bySize,
    ...(index.doubted?.some(Boolean) && { "doubtful first": [(i) => Number(isDoubtful(i)), doubtNote] }),
    ...(index.incidents?.count.some(Boolean) && byIncident),
    ...(index.leastRecentTail && {
      "recent surprise": [(i) => -tail(i), (i) => (tail(i) >= 0 ? formatChance(tail(i)) : "")],
    }),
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
  return el(
    "button.tile",
    { row: i, title: index.ids[i], ariaCurrent: i === chosen },
    caption(index.ids[i], note),
    waiting,
  );
}

const IDS_NAMED = 3;
const plainUneventful = index.uneventful.map(plainText);

/** On a page of incidents, a sentence on the matching series that it leaves out. */
function uneventfulNote(query) {
  const matches = matcher(query);
  const ids = query ? index.uneventful.filter((_, k) => matches(plainUneventful[k])) : [];
  ids.sort((a, b) => (b === query) - (a === query));
  const more = ids.length > IDS_NAMED ? ` and ${formatCount(ids.length - IDS_NAMED)} more` : "";
  return ids.length ? `No incident in ${ids.slice(0, IDS_NAMED).join(", ")}${more}.` : "";
}

/** The matches in the chosen tier. The very id is never hidden, nor are all the matches. */
function withinTier(found, query) {
  const tier = $("tier").selectedIndex - 1;
  const rows = found.filter((i) => tier < 0 || index.tiers.of[i] === tier || index.ids[i] === query);
  if (rows.length || !found.length) return [rows, ""];
  return [found, "None in this tier. These are in others."];
}

export function drawList() {
  const [key, note] = orders[$("order").value];
  const keys = Float64Array.from(index.ids, (_, i) => (Number.isNaN(key(i)) ? -Number.MAX_VALUE : key(i)));
  const query = $("search").value.trim();
  const sorted = range(index.seriesCount).sort((a, b) => keys[b] - keys[a]);
  const [rows, tierNote] = withinTier(findIds(query, sorted, searchText), query);
  const remark = tierNote || uneventfulNote(query) || (rows.length ? "" : "No series has those words.");
  $("side").replaceChildren(
    el("p.quiet", { hidden: !remark, role: "status" }, remark),
    pagedList("tiles", rows, 30, (i) => tile(i, note(i))),
  );
  $("side").scrollTo(0, 0);
  return rows;
}
