// What a user can do to the map: each changes the state, and draws what that changes.

import { sparkline } from "../chart/lanes.js";
import { remember } from "../common/address.js";
import { INK } from "../common/canvas.js";
import { $, caption, el, onToggle, showTip } from "../common/dom.js";
import { findIds } from "../common/search.js";
import { index, loadSeries } from "../common/store.js";
import { camera, screenOf } from "./canvas/camera.js";
import { redraw, redrawMarks } from "./canvas/draw.js";
import { swatch } from "./canvas/scatter.js";
import { showRecording, timeline, windows } from "./canvas/timeline.js";
import { pinnedPanel, searchPanel, welcomePanel } from "./panel/panels.js";
import { selectionPanel } from "./panel/selection.js";
import { pictureOf } from "./series/tiles.js";
import { allRows, hasNewAndFitted, isShown, NO_FOCUS, nameOf, noteOf, noveltyOf, state } from "./state.js";

export async function hover(i, withTip = false) {
  if (i === state.hover) return;
  state.hover = i;
  $("marks").classList.toggle("pointing", i !== null);
  redrawMarks();
  const series = i !== null && withTip && (await loadSeries(i));
  if (i !== state.hover) return;
  if (!series) return void ($("tip").hidden = true);
  const notes = new Set(
    [noteOf(i), noveltyOf(i), hasNewAndFitted && index.isNew[i] ? "new" : ""].filter(Boolean),
  );
  showTip($("tip"), screenOf(i), caption(nameOf(i), [...notes].join(" · ")), sparkline(pictureOf(i, series)));
}

export function drawPanel() {
  $("side").replaceChildren(...state.panel().flat().filter(Boolean));
}

/** Put a point or a place in `focus`, with its `panel`. Any selection stays. */
export function show(focus, panel) {
  const before = state.selected;
  Object.assign(state, NO_FOCUS, focus, { panel });
  remember(state.pinned === null ? null : nameOf(state.pinned));
  hover(null);
  drawPanel();
  $("side").scrollTop = 0;
  if ($("side").getBoundingClientRect().top < 0) scrollTo(0, 0); // On a phone it is the page that scrolls.
  if (before !== state.selected) redraw();
  else redrawMarks();
}

export async function pin(i) {
  const series = await loadSeries(i);
  if (windows && i < index.seriesCount) showRecording(windows.recording[i]);
  if (!Number.isNaN(index.x[i]) && !camera.sees(screenOf(i))) {
    Object.assign(camera, { x: index.x[i], y: index.y[i] });
    redraw();
  }
  show({ pinned: i, neighbors: series.neighbors ?? [] }, () => pinnedPanel(i, series));
}

function showGroup(rows, groupPanel) {
  show({ selected: rows && new Set(rows), groupPanel }, groupPanel);
}

/** Select `rows`. The panel, and what it exports, hold those of them that the legend shows. */
export function select(rows, summary) {
  rows.sort((a, b) => a - b);
  if (rows.length) showGroup(rows, () => selectionPanel(rows.filter(isShown), rows.length, summary));
  else clear();
}

export function clear() {
  $("search").value = "";
  showGroup(null, welcomePanel);
}

/** From a point or a place back to the selection, and from that to the start. */
export function goBack() {
  if (state.selected && state.panel !== state.groupPanel) show({}, state.groupPanel);
  else clear();
}

export function search() {
  const found = findIds($("search").value, allRows);
  if ($("search").value) showGroup(found, () => searchPanel(found));
  else clear();
  return found;
}

/** Draw all that depends on the colours, or on which of them are shown. */
export function recolor() {
  drawPanel();
  timeline.chart?.redraw();
  redraw();
}

/** Legend entries are filters: pressing some shows only those, and pressing none shows all. */
export function drawLegend() {
  const chip = (filter, value, entry, hollow) => {
    const button = el(
      "button.chip",
      { ariaPressed: filter.has(value), title: `Show only ${entry.label}` },
      swatch(entry, hollow),
      el("span", entry.label),
    );
    return onToggle(button, () => {
      if (!filter.delete(value)) filter.add(value);
      recolor();
    });
  };
  const role = (label, isNew) => chip(state.roles, isNew, { label, color: INK, marker: "o" }, isNew);
  $("legend").replaceChildren(
    el("span.quiet", state.coloring.name),
    ...state.coloring.entries.map((entry, code) => chip(state.shownCodes, code, entry)),
    ...(hasNewAndFitted ? [el("span.roles", role("fitted", 0), role("new", 1))] : []),
  );
}
