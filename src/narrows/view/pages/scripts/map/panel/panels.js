// What the panel beside the map shows: a welcome, a search, a pinned series, a place or a selection.

import { chart } from "../../chart/chart.js";
import { curve } from "../../chart/layers.js";
import { fanOf } from "../../chart/series.js";
import { RED } from "../../common/canvas.js";
import { el } from "../../common/dom.js";
import { formatCount, formatEstimate } from "../../common/format.js";
import { TOUCH } from "../../common/gestures.js";
import { mean, range } from "../../common/numbers.js";
import { index } from "../../common/store.js";
import { camera, nearest } from "../canvas/camera.js";
import { nodePlace } from "../canvas/decoder-grid.js";
import { names } from "../names.js";
import { lightCurveCharts } from "../series/light-curves.js";
import { pictureOf, tiles } from "../series/tiles.js";
import { hasNewAndFitted, isShown, nameOf, noveltyOf, placed } from "../state.js";
import { alertList, oddity } from "./alerts.js";
import { answers, clusterList, clusterText } from "./clusters.js";
import { labelSummary } from "./labels.js";

export const heading = (title) =>
  el("div.bar", el("h2", title), el("button.close", { title: "Go back (Esc)" }, "Close"));

function seriesChart(i, series) {
  if (series.curve) return lightCurveCharts(series.curve);
  const kept = series.values.length / index.channels.length;
  return [
    chart({ ...pictureOf(i, series), label: "The series" }),
    kept < series.steps &&
      el("p.quiet", `Shortened to ${formatCount(kept)} values: the lowest and highest of each stretch.`),
  ];
}

/** The series decoded at a node of the grid. It has no units, so it is standardised. */
function simulatedChart(node) {
  const { steps, series } = index.grid;
  const lanes = index.channels.map((name, c, { length }) => {
    const bytes = [...series.subarray((node * length + c) * steps, (node * length + c + 1) * steps)];
    const centre = mean(bytes);
    const deviation = Math.sqrt(mean(bytes.map((byte) => (byte - centre) ** 2))) || 1;
    const y = bytes.map((byte) => (byte - centre) / deviation);
    const layer = curve({ name, x: range(steps), y, color: RED, format: formatEstimate });
    return { name, note: "in standard deviations", layers: [layer] };
  });
  return chart({ axis: { name: "step" }, lanes, label: "A simulated series" });
}

export function welcomePanel() {
  const novel = placed.filter((i) => i < index.seriesCount && isShown(i) && index.novelty[i] >= 0);
  return [
    el("h2", `Each point is a ${index.windows ? "window of a recording" : "series"}`),
    el("p", "Those that behave alike lie close together."),
    el(
      "ul.hints",
      [
        [TOUCH ? "Tap a point" : "Hover or click a point", " to see it and its neighbours."],
        [TOUCH ? "Tap a gap" : "Click a gap", " to see what a series there would look like."],
        ["Lasso a group", " to learn what sets it apart."],
        [TOUCH ? "Drag and pinch" : "Drag and scroll", " to move and zoom."],
      ].map(([action, result]) => el("li", el("b", action), result)),
    ),
    labelSummary(),
    alertList(),
    clusterList(),
    el("h3", "Most novel"),
    el("p.quiet", "A novelty of 99 means odder than 99% of the fitted series."),
    tiles(
      novel.sort((a, b) => index.novelty[b] - index.novelty[a]),
      10,
      (i) => noveltyOf(i).slice(8),
    ),
  ];
}

/** `selected` is how many points the selection holds that waits behind the search. */
export function searchPanel(found, selected) {
  return [
    heading(found.length ? `${formatCount(found.length)} found` : "No id has those words"),
    selected && el("p.quiet", `Close goes back to the ${formatCount(selected)} that you selected.`),
    tiles(found, 20),
  ];
}

export function pinnedPanel(i, series) {
  const facts = [
    ...index.columns.map((name, k) => [name, series.facts?.[k]]),
    ["novelty", noveltyOf(i).slice(8)],
    ["named", names.get(i)],
    ["steps", series.steps && formatCount(series.steps)],
    ["role", hasNewAndFitted && (index.isNew[i] ? "newly placed" : "fitted")],
    ["not on the map", Number.isNaN(index.x[i]) && series.status],
  ];
  const neighbors = [...(series.neighbors ?? [])];
  return [
    heading(nameOf(i)),
    series.missing ? el("p.quiet", series.missing) : seriesChart(i, series),
    el(
      "dl.facts",
      facts.filter(([, value]) => value).map(([name, value]) => el("div", el("dt", name), el("dd", value))),
    ),
    answers?.descriptions.length > 1 &&
      answers.cluster[i] >= 0 &&
      el("p.member", clusterText(answers.cluster[i])),
    oddity(i, series),
    series.fan && [
      el("h3", `The next ${index.fan.h} steps`),
      chart({ axis: index.axis, ...fanOf(series.fan, 3), label: "The forecast" }),
    ],
    neighbors.length && [
      el("h3", "Nearest neighbours"),
      el("p.quiet", "By their full dynamics, not by distance on the map."),
      tiles(neighbors, neighbors.length),
    ],
  ];
}

export function placePanel(node) {
  const point = camera.toScreen(...nodePlace(node));
  const near = [];
  while (near.length < 4)
    near.push(
      nearest(
        placed.filter((i) => i < index.seriesCount && !near.includes(i)),
        point,
      ),
    );
  return [
    heading("A series here would look like this"),
    simulatedChart(node),
    el(
      "p.quiet",
      `Not data: ${formatCount(index.grid.steps)} steps simulated from the model decoded at the cross. `,
      "Far from every point, it is a guess.",
    ),
    el("h3", "Real series nearby"),
    tiles(
      near.filter((i) => i !== null),
      4,
    ),
  ];
}
