// The map's points, what is in focus, and how each point is named and coloured.

import { INK } from "../common/canvas.js";
import { formatNumber, formatTime } from "../common/format.js";
import { range } from "../common/numbers.js";
import { index } from "../common/store.js";

export const allRows = range(index.ids.length);
export const placed = allRows.filter((i) => !Number.isNaN(index.x[i]));
// Rings mark new series only where there are fitted ones to tell them from.
export const hasNewAndFitted = new Set(placed.map((i) => index.isNew[i])).size > 1;
const givenIds = new Set(index.ids.length > index.seriesCount ? index.ids.slice(0, index.seriesCount) : []);
/** Whether a point was only fitted, and the page has other data under its id. */
export const isSuperseded = (i) => i >= index.seriesCount && givenIds.has(index.ids[i]);
export const hasReusedIds = allRows.some(isSuperseded);
export const isAlert = (i) => index.answers?.severity[i] > 1;
export const ALERT_RING = { label: "alerts", color: index.alertColor, marker: "o" };

export const colorings = index.colorings.map(({ entries, captions, blank, ...rest }) => ({
  ...rest,
  entries: entries.map(([label, color, marker], k) => ({
    label,
    caption: captions[k],
    color,
    marker,
    isBlank: k === blank,
  })),
}));
export const NO_FOCUS = { pinned: null, neighbors: [], node: null };
export const state = {
  ...NO_FOCUS,
  selected: null,
  groupPanel: null,
  coloring: colorings[0],
  shownCodes: new Set(),
  roles: new Set(),
  alerts: new Set(),
  hover: null,
  lasso: null,
  visible: [],
  panel: null,
};
const passes = (filter, value) => !filter.size || filter.has(value);
export const isShown = (i) =>
  passes(state.shownCodes, state.coloring.codes[i]) &&
  passes(state.roles, index.isNew[i]) &&
  passes(state.alerts, isAlert(i));

export const nameOf = (i) =>
  index.ids[i] +
  (index.windows ? ` · ${formatTime(index.windows.start[i], index.axis)}` : "") +
  (isSuperseded(i) ? " (fitted earlier)" : "");
export const entryOf = (i) => state.coloring.entries[state.coloring.codes[i]];
/** That of its series. Those of a scale or a blank are too pale for a thin line. */
export const colorOf = (i) => (state.coloring.ordered || entryOf(i).isBlank ? INK : entryOf(i).color);
export const noveltyOf = (i) =>
  Number.isNaN(index.novelty[i]) ? "" : `novelty ${Math.floor(10 * index.novelty[i] + 1e-3) / 10}`;
export const severityOf = (i) =>
  index.answers?.severity[i] >= 0 ? `severity ${formatNumber(index.answers.severity[i], 0.01)}` : "";

export function noteOf(i) {
  if (state.coloring.name === index.answers?.severityColumn) return severityOf(i);
  return state.coloring.ordered ? noveltyOf(i) : entryOf(i).caption;
}
