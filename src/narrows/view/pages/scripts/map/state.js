// The map's points, what is in focus, and how each point is named and coloured.

import { INK } from "../common/canvas.js";
import { formatTime } from "../common/format.js";
import { range } from "../common/numbers.js";
import { index } from "../common/store.js";

export const allRows = range(index.ids.length);
export const placed = allRows.filter((i) => !Number.isNaN(index.x[i]));
// Rings mark new series only where there are fitted ones to tell them from.
export const hasNewAndFitted = new Set(placed.map((i) => index.isNew[i])).size > 1;

export const colorings = index.colorings.map(({ entries, captions, ...rest }) => ({
  ...rest,
  entries: entries.map(([label, color, marker], k) => ({ label, caption: captions[k], color, marker })),
}));
export const NO_FOCUS = { pinned: null, neighbors: [], node: null };
export const state = {
  ...NO_FOCUS,
  selected: null,
  groupPanel: null,
  coloring: colorings[0],
  shownCodes: new Set(),
  roles: new Set(),
  hover: null,
  lasso: null,
  visible: [],
  panel: null,
};
const passes = (filter, value) => !filter.size || filter.has(value);
export const isShown = (i) =>
  passes(state.shownCodes, state.coloring.codes[i]) && passes(state.roles, index.isNew[i]);

export const nameOf = (i) =>
  index.ids[i] + (index.windows ? ` · ${formatTime(index.windows.start[i], index.axis)}` : "");
export const entryOf = (i) => state.coloring.entries[state.coloring.codes[i]];
export const colorOf = (i) => (state.coloring.ordered ? INK : entryOf(i).color);
export const noveltyOf = (i) =>
  Number.isNaN(index.novelty[i]) ? "" : `novelty ${Math.floor(10 * index.novelty[i] + 1e-3) / 10}`;
export const noteOf = (i) => (state.coloring.ordered ? noveltyOf(i) : entryOf(i).caption);
