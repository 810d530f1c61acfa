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
import { names, namesColoring } from "./names.js";
import { alerts } from "./panel/alerts.js";
import { pinnedPanel, searchPanel, welcomePanel } from "./panel/panels.js";
import { selectionPanel } from "./panel/selection.js";
import { pictureOf } from "./series/tiles.js";
import {
  ALERT_RING,
  allRows,
  colorings,
  hasNewAndFitted,
  isAlert,
  isShown,
  NO_FOCUS,
  nameOf,
  noteOf,
  noveltyOf,
  severityOf,
  state,
} from "./state.js";

export async function hover(i, withTip = false) {
  if (i === state.hover) return;
  state.hover = i;
  $("marks").classList.toggle("pointing", i !== null);
  redrawMarks();
  const series = i !== null && withTip && (await loadSeries(i));
  if (i !== state.hover) return;
  if (!series) return void ($("tip").hidden = true);
  const notes = new Set(
    [
      noteOf(i),
      isAlert(i) && "alert",
      isAlert(i) ? severityOf(i) : noveltyOf(i),
      hasNewAndFitted && index.isNew[i] ? "new" : "",
    ].filter(Boolean),
  );
  showTip($("tip"), screenOf(i), caption(nameOf(i), [...notes].join(" · ")), sparkline(pictureOf(i, series)));
}

function drawPanel() {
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

/** It waits while a search is shown. */
let selection = { rows: [], panel: welcomePanel };
let isSearching = false;

function showSelection() {
  $("search").value = "";
  isSearching = false;
  showGroup(selection.rows.length ? selection.rows : null, selection.panel);
}

/** Select `rows`. The panel, and what it exports, hold those of them that the legend shows. */
export function select(rows, summary) {
  const panel = () => selectionPanel(rows.filter(isShown), rows.length, summary);
  selection = { rows, panel: rows.length ? panel : welcomePanel };
  showSelection();
}

/** From a point or a place back to the search, from that to the selection, and then to the start. */
export function goBack() {
  if (state.selected && state.panel !== state.groupPanel) show({}, state.groupPanel);
  else if (isSearching) showSelection();
  else select([]);
}

export function search() {
  if (!$("search").value) {
    showSelection();
    return [];
  }
  const found = findIds($("search").value, allRows);
  isSearching = true;
  showGroup(found, () => searchPanel(found, selection.rows.length));
  return found;
}

export function colorBy(number) {
  $("coloring").selectedIndex = number;
  Object.assign(state, { coloring: colorings[number], shownCodes: new Set() });
  drawLegend();
  recolor();
}

const NAMES = colorings.length;

/** Offer the colouring by the user's names, if there are any. The first name turns it on. */
export function showNames() {
  const wasOffered = colorings.length > NAMES;
  const chosen = colorings.indexOf(state.coloring);
  colorings.length = NAMES;
  if (names.size) colorings.push(namesColoring());
  $("coloring").replaceChildren(...colorings.map(({ name }) => new Option(name)));
  if (names.size && (!wasOffered || chosen === NAMES)) colorBy(NAMES);
  else if (chosen === NAMES) colorBy(0);
  else {
    $("coloring").selectedIndex = chosen;
    recolor();
  }
}

/** Draw all that depends on the colours, or on which of them are shown. */
function recolor() {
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
    el(
      "span.roles",
      alerts.length && chip(state.alerts, true, ALERT_RING, true),
      hasNewAndFitted && [role("fitted", 0), role("new", 1)],
    ),
  );
}
