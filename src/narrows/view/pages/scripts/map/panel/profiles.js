// Curves with their spread: a cluster's typical profile, and a series' spectrum against the usual one.

import { chart } from "../../chart/chart.js";
import { sparkline } from "../../chart/lanes.js";
import { band, curve } from "../../chart/layers.js";
import { BLUE, QUIET, RED } from "../../common/canvas.js";
import { formatNumber } from "../../common/format.js";
import { extent } from "../../common/numbers.js";
import { index } from "../../common/store.js";

const profiles = index.clusters?.profiles;

// A spectrum is on a scale of ratios, since a series is as often odd in cycles that hold little of its variance.
const scaled = ({ is_log }, values) =>
  Array.from(values, (value) => (is_log ? Math.log10(Math.max(value, 1e-4)) : value));
const formatOf = ({ is_log, unit }) => {
  const sign = unit.startsWith("%") ? "%" : "";
  return (value) => formatNumber(is_log ? 10 ** value : value) + sign;
};

/** The median of a group, within its 10th and 90th percentiles. */
function spreadLayers(of, spread, color, name) {
  const [low, y, high] = spread.map((values) => scaled(of, values));
  const x = [...y.keys()];
  return [
    band({ x, low, high, color, group: name }),
    curve({ x, y, color, name, group: name, format: formatOf(of) }),
  ];
}

function chartOf(of, layers, label) {
  const lane = { name: of.title, note: of.unit, least: 130, format: formatOf(of), layers };
  return chart({ axis: { name: of.axis, format: (k) => of.ticks[k] ?? "" }, lanes: [lane], label });
}

const clusterLayers = (cluster) => spreadLayers(profiles, profiles.values[cluster], BLUE, "median");
const hasProfile = (cluster) => profiles?.values[cluster][1].some(Number.isFinite);

export const profileChart = (cluster) =>
  hasProfile(cluster) && chartOf(profiles, clusterLayers(cluster), "The cluster's typical profile");

/** All clusters are drawn to one scale. */
export function profileSpark(cluster) {
  if (!hasProfile(cluster)) return null;
  const include = extent(...profiles.values.map(([, median]) => scaled(profiles, median)));
  return sparkline({ lanes: [{ include, layers: clusterLayers(cluster) }] });
}

export function spectrumChart(shares) {
  const usual = index.spectrum;
  if (!usual || !shares?.some(Number.isFinite)) return [];
  const own = { x: [...shares.keys()], y: scaled(usual, shares), format: formatOf(usual) };
  const layers = [
    ...spreadLayers(usual, usual.values[0], QUIET, usual.name),
    curve({ ...own, color: RED, width: 2, name: "this", group: "this" }),
  ];
  return chartOf(usual, layers, "Its spectrum against the usual one");
}
