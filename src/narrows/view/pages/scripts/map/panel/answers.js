// What the map says: its clusters, and why a series is odd.

import { chart } from "../../chart/chart.js";
import { band, curve } from "../../chart/layers.js";
import { QUIET, RED } from "../../common/canvas.js";
import { el, pagedList } from "../../common/dom.js";
import { formatCount, formatNumber } from "../../common/format.js";
import { index } from "../../common/store.js";
import { swatch } from "../canvas/scatter.js";
import { tiles } from "../series/tiles.js";
import { allRows, entryOf, isShown, placed, state } from "../state.js";
import { bandValues, spectrumOf } from "./compare.js";

export const answers = index.answers;
/** A usual spectrum needs this many other series. */
const LEAST_USUAL = 5;

/** Findings name their channel, which says nothing if there is only one. */
const plain = (text) => (index.channels.length > 1 ? text : text.replace(/(^|; )y: /g, "$1"));

export const membersOf = (cluster) => placed.filter((i) => answers.cluster[i] === cluster);
export const clusterText = (cluster) => `Cluster ${cluster}: ${plain(answers.descriptions[cluster])}`;
export const isAlert = (i) => answers?.severity[i] > 1;
export const severityOf = (i) => (answers?.severity[i] >= 0 ? formatNumber(answers.severity[i], 0.01) : "");

/** A button for each cluster. main.js selects the members of the one that is pressed. */
export function clusterList() {
  if (!answers) return [];
  if (answers.descriptions.length === 1) return el("p.member", `One cluster: ${answers.descriptions[0]}.`);
  const button = (cluster, members = membersOf(cluster)) =>
    el(
      "button.cluster",
      { cluster, hidden: !members.length },
      members.length && state.coloring.name === answers.column && swatch(entryOf(members[0])),
      el("span", clusterText(cluster)),
      el("span.quiet", formatCount(members.length)),
    );
  return [el("h3", "Clusters"), pagedList("clusters", [...answers.descriptions.keys()], 6, (k) => button(k))];
}

/** The alerts, the worst first, among them series such as dead sensors that have no place. */
export function alertList() {
  const rows = allRows.filter((i) => isAlert(i) && isShown(i));
  rows.sort((a, b) => answers.severity[b] - answers.severity[a]);
  return rows.length
    ? [
        el("h3", `${formatCount(rows.length)} ${rows.length > 1 ? "alerts" : "alert"}`),
        el("p.quiet", "Odder than chance explains: a severity above 1."),
        tiles(rows, 4, (i) => `severity ${severityOf(i)}`),
      ]
    : [];
}

// On a scale of ratios, since a series is as often odd in cycles that hold little of its variance.
const logShare = (share) => Math.log10(Math.max(share, 1e-6));
const shareText = (log) => `${formatNumber(100 * 10 ** log, 10 * 10 ** log)}%`;

/** The share of a series' variance at each length of cycle, against that of the other series. */
function spectrumChart(i) {
  const others = placed.filter((k) => k < index.seriesCount && k !== i);
  const fitted = others.filter((k) => !index.isNew[k]);
  const usual = fitted.length >= LEAST_USUAL ? fitted : others;
  if (usual.length < LEAST_USUAL || Number.isNaN(spectrumOf(i)[0])) return [];
  const { periods } = index.statistics;
  const sorted = periods.map((_, b) => bandValues(usual, b).map(logShare));
  const [low, middle, high] = [0.1, 0.5, 0.9].map((q) =>
    sorted.map((all) => all[Math.round(q * (all.length - 1))]),
  );
  const [x, name] = [[...periods.keys()], usual === fitted ? "usual" : "other new series"];
  const layers = [
    band({ x, low, high, color: QUIET, group: name }),
    curve({ x, y: middle, color: QUIET, name, group: name, format: shareText }),
    curve({
      x,
      y: spectrumOf(i).map(logShare),
      color: RED,
      width: 2,
      name: "this",
      group: "this",
      format: shareText,
    }),
  ];
  const format = (b) => (b + 1 < periods.length ? `${periods[b]}–${periods[b + 1]}` : `${periods[b]}+`);
  return chart({
    axis: { name: "cycles of", unit: "steps", format },
    lanes: [{ name: "Spectrum", note: "share of the movement", least: 130, format: shareText, layers }],
    label: "Its spectrum against the usual one",
  });
}

export function oddity(i, { reason, curve: lightCurve }) {
  const title = isAlert(i) ? "Why it is odd" : "How it compares";
  // A light curve is folded or uneven, so its steps have no cycles to count.
  const spectrum = i < index.seriesCount && !lightCurve ? [spectrumChart(i)].flat() : [];
  const caveat =
    reason &&
    spectrum.length &&
    el(
      "p.quiet",
      "The spectrum is an average over time, in wide bands: bursts or a narrow band may not show.",
    );
  return reason || spectrum.length
    ? [el("h3", title), reason && el("p.reason", plain(reason)), ...spectrum, caveat]
    : [];
}
