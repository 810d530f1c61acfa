// The map's clusters.

import { el, pagedList } from "../../common/dom.js";
import { formatCount, formatPercent } from "../../common/format.js";
import { index } from "../../common/store.js";
import { swatch } from "../canvas/scatter.js";
import { entryOf, placed, state } from "../state.js";
import { profileChart, profileSpark } from "./profiles.js";

export const answers = index.answers;

export const membersOf = (cluster) => placed.filter((i) => answers.cluster[i] === cluster);
export const clusterText = (cluster) => `Cluster ${cluster}: ${answers.descriptions[cluster]}`;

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
  if (answers.descriptions.length === 1)
    return [el("p.member", `One cluster: ${answers.descriptions[0]}.`), profileChart(0)];
  const button = (cluster, members = membersOf(cluster)) =>
    el(
      "button.cluster",
      { cluster, hidden: !members.length },
      members.length && state.coloring.name === answers.column && swatch(entryOf(members[0])),
      el("span.words", el("span", clusterText(cluster)), el("span.quiet", sizeText(cluster))),
      profileSpark(cluster),
    );
  const profiles = index.clusters.profiles;
  return [
    el("h3", "Clusters"),
    profiles && el("p.quiet", `${profiles.title}: the median, and the middle 80%.`),
    pagedList("clusters", [...answers.descriptions.keys()], 6, (k) => button(k)),
  ];
}
