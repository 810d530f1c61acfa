// The page of changes: a list of series, and the chosen one with its regimes and its changes.

import { chart } from "../chart/chart.js";
import { sparkline } from "../chart/lanes.js";
import { backdrop } from "../chart/layers.js";
import { regimeLane } from "../chart/regimes.js";
import { channelLanes } from "../chart/series.js";
import { remember, rememberedName } from "../common/address.js";
import { RED, verticalLine } from "../common/canvas.js";
import { $, caption, download, el, listen, pagedList, showHeading } from "../common/dom.js";
import { formatCount, formatNumber, formatTimes } from "../common/format.js";
import { extent, range } from "../common/numbers.js";
import { findIds } from "../common/search.js";
import { index, loadSeries, rowOf } from "../common/store.js";

const MOST_CHANNELS = 6;
const segmentsOf = (i) => rowOf(index.segments, i);
const changeCount = (i) => index.changes[i].length;
// Each order gives a series its key, the largest coming first.
const orders = {
  "clearest change": (i) => Math.max(extent(segmentsOf(i).evidence)[1], -1),
  "latest change": (i) => (changeCount(i) ? segmentsOf(i).start.at(-1) : -Number.MAX_VALUE),
  "most changes": changeCount,
  "data order": (i) => -i,
};
const state = { i: null, chart: null };

/** A lane for each of the first channels, with an upright line at each change. */
function lanesOf(series, i, channels) {
  const times = segmentsOf(i).start.subarray(1);
  const cuts = backdrop((at) => {
    for (const time of times) verticalLine(at.ctx, at.x(time), at.top, at.bottom, RED, 1.5);
  });
  const lanes = channelLanes(series).slice(0, channels);
  return lanes.map((lane) => ({ ...lane, layers: [...lane.layers, cuts] }));
}

/** A button for each change, which shows the segments on both sides of it. */
function changeList(i) {
  const { start, end, evidence, regime } = segmentsOf(i);
  function button(k) {
    const text = [
      el("b", formatTimes(index.axis, start[k + 1])),
      el("span.what", index.changes[i][k]),
      el("span.quiet", `regime ${regime[k]} to ${regime[k + 1]}, evidence ${formatNumber(evidence[k + 1])}`),
    ];
    return listen(el("button.change", text), { click: () => state.chart?.show([start[k], end[k + 1]]) });
  }
  if (!changeCount(i)) return [el("p.quiet", "No change was found in this series.")];
  const note = el("span.quiet", "Evidence of 1 just suffices by default; 3 or more is clear.");
  return [el("h3", "Changes", note), pagedList("changes", range(changeCount(i)), 20, button)];
}

async function choose(i) {
  state.i = i;
  const series = await loadSeries(i);
  if (state.i !== i) return;
  for (const tile of document.querySelectorAll(".tile")) tile.ariaCurrent = tile.row === i;
  remember(index.ids[i]);
  $("name").textContent = index.ids[i];
  state.chart = null;
  if (series.steps) {
    const lanes = lanesOf(series, i, MOST_CHANNELS);
    lanes.push(regimeLane(segmentsOf(i), lanes[0].layers[0].x));
    state.chart = chart({ axis: index.axis, lanes, label: "The series and its changes" });
  }
  $("plot").replaceChildren(state.chart ?? el("p.quiet", series.missing ?? "This series has no values."));
  $("below").replaceChildren(...changeList(i));
  document.body.ariaBusy = false;
}

function tile(i) {
  const waiting = el("div.spark");
  loadSeries(i).then((one) => one.steps && waiting.replaceWith(sparkline({ lanes: lanesOf(one, i, 1) })));
  const count = changeCount(i);
  const note = count ? `${formatCount(count)} change${count > 1 ? "s" : ""}` : "";
  return el("button.tile", { row: i, ariaCurrent: i === state.i }, caption(index.ids[i], note), waiting);
}

function drawList() {
  const keys = range(index.seriesCount).map(orders[$("order").value]);
  const sorted = range(index.seriesCount).sort((a, b) => keys[b] - keys[a]);
  const rows = findIds($("search").value, sorted);
  $("side").replaceChildren(
    rows.length ? pagedList("tiles", rows, 30, tile) : el("p.quiet", "No id has those words."),
  );
  $("side").scrollTo(0, 0);
  return rows;
}

const chooseFirst = () => drawList().slice(0, 1).forEach(choose);
const rememberedRow = () => index.ids.indexOf(rememberedName());

listen($("all"), { click: () => state.chart?.show([-Infinity, Infinity]) });
listen($("export"), { click: () => download("changes.csv", [index.csv]) });
listen($("order"), { change: chooseFirst });
listen($("search"), { input: drawList, keydown: ({ key }) => key === "Enter" && chooseFirst() });
listen($("side"), { click: ({ target }) => target.closest(".tile") && choose(target.closest(".tile").row) });
addEventListener("hashchange", () => rememberedRow() >= 0 && choose(rememberedRow()));

showHeading(index.summary);
$("order").append(...Object.keys(orders).map((name) => new Option(name)));
document.body.classList.toggle("single", index.seriesCount === 1);
const [first] = drawList();
choose(rememberedRow() >= 0 ? rememberedRow() : first);
