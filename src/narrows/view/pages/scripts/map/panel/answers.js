// What the map says: its clusters, and why a series is odd.

import { el, pagedList } from "../../common/dom.js";
import { formatCount, formatNumber, formatPercent } from "../../common/format.js";
import { index } from "../../common/store.js";
import { swatch } from "../canvas/scatter.js";
import { tiles } from "../series/tiles.js";
import { allRows, entryOf, isShown, placed, state } from "../state.js";
import { profileChart, profileSpark, spectrumChart } from "./profiles.js";

export const answers = index.answers;

export const membersOf = (cluster) => placed.filter((i) => answers.cluster[i] === cluster);
export const clusterText = (cluster) => `Cluster ${cluster}: ${answers.descriptions[cluster]}`;
export const isAlert = (i) => answers?.severity[i] > 1;
export const severityOf = (i) => (answers?.severity[i] >= 0 ? formatNumber(answers.severity[i], 0.01) : "");

/** How many series a cluster has, and their share of the volume if the values are amounts. */
function sizeText(cluster) {
  const [count, volume] = [index.clusters.counts[cluster], index.clusters.volumes[cluster]];
  const share = volume > 0 && volume < 0.005 ? "under 1%" : formatPercent(volume);
  return `${formatCount(count)} ${index.windows ? "windows" : "series"}${volume >= 0 ? `, ${share} of the volume` : ""}`;
}

/** What heads the panel of a cluster's members. */
export const clusterSummary = (cluster) => [
  el("p.member", clusterText(cluster), " ", el("span.quiet", sizeText(cluster))),
  profileChart(cluster),
];

/** A button for each cluster. main.js selects the members of the one that is pressed. */
export function clusterList() {
  if (!answers) return [];
  if (answers.descriptions.length === 1) return [el("p.member", `One cluster: ${answers.descriptions[0]}.`), profileChart(0)];
  const button = (cluster, members = membersOf(cluster)) =>
    el(
      "button.cluster",
      { cluster, hidden: !members.length },
      members.length && state.coloring.name === answers.column && swatch(entryOf(members[0])),
      el("span.words", el("span", clusterText(cluster)), el("span.quiet", sizeText(cluster))),
      profileSpark(cluster),
    );
  const profiles = index.clusters.profiles;
  return [el("h3", "Clusters"), profiles && el("p.quiet", `${profiles.title}: the median, and the middle 80%.`), pagedList("clusters", [...answers.descriptions.keys()], 6, (k) => button(k))];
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

export function oddity(i, { reason, spectrum: shares }) {
  const title = isAlert(i) ? "Why it is odd" : "How it compares";
  const spectrum = [spectrumChart(shares)].flat();
  const caveat =
    reason &&
    spectrum.length &&
    el(
      "p.quiet",
      "The spectrum is an average over time, in wide bands: bursts or a narrow band may not show.",
    );
  return reason || spectrum.length
    ? [el("h3", title), reason && el("p.reason", reason), ...spectrum, caveat]
    : [];
}
