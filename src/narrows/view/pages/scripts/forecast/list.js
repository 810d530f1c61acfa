// The list of series, searched and sorted. main.js chooses the one whose tile is pressed.

import { sparkline } from "../chart/lanes.js";
import { fanOf } from "../chart/series.js";
import { $, caption, el, pagedList } from "../common/dom.js";
import { formatNumber } from "../common/format.js";
import { range } from "../common/numbers.js";
import { findIds, index, loadSeries } from "../common/store.js";
import { answers } from "./answers.js";
import { scores } from "./scores.js";
import { formatChance } from "./surprises.js";

// Each order gives a series its key, the largest coming first, and the note beside its id.
const mase = (i, model = 0) => scores.bySeries[model].MASE[i];
const maseNote = (i) => `error ${formatNumber(mase(i))}`;
const incidentNote = (i, count = answers.incidentCount[i]) =>
  count ? `${count} incident${count > 1 ? "s" : ""}` : "";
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
      "data order": [(i) => -i - (index.tiers?.of[i] ?? 0) * index.seriesCount, () => ""],
      ...(answers?.incidentCount.some(Boolean) && {
        "worst incident": [(i) => answers.worstIncident[i], incidentNote],
      }),
      "recent surprise": [
        (i) => -index.leastRecentTail[i],
        (i) => (index.leastRecentTail[i] >= 0 ? formatChance(index.leastRecentTail[i]) : ""),
      ],
    };

let chosen = null;

export function markChosen(i) {
  chosen = i;
  for (const tile of document.querySelectorAll(".tile")) tile.ariaCurrent = tile.row === i;
}

function tile(i, note) {
  const waiting = el("div.spark");
  const plain = (series) => fanOf({ ...series, paths: [], naive: [] }, 2);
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
