// What a user can do to the map: each changes the state, and draws what that changes.

import { sparkline } from "../chart/lanes.js";
import { remember } from "../common/address.js";
import { INK } from "../common/canvas.js";
import { $, caption, el, onToggle, showTip } from "../common/dom.js";
import { findIds, index, loadSeries } from "../common/store.js";
import { camera, screenOf } from "./camera.js";
import { redraw, redrawMarks } from "./draw.js";
import { pinnedPanel, searchPanel, selectionPanel, welcomePanel } from "./panels.js";
import { swatch } from "./scatter.js";
import { allRows, hasNewAndFitted, NO_FOCUS, nameOf, noteOf, noveltyOf, state } from "./state.js";
import { pictureOf } from "./tiles.js";
import { showRecording, windows } from "./timeline.js";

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

/** Replace what is pinned or selected by `focus`, and the side panel by `panel`. */
export function show(focus, panel) {
  const hadSelection = state.selected;
  Object.assign(state, NO_FOCUS, focus, { panel });
  remember(state.pinned === null ? null : nameOf(state.pinned));
  hover(null);
  drawPanel();
  $("side").scrollTop = 0;
  if ($("side").getBoundingClientRect().top < 0) scrollTo(0, 0); // On a phone it is the page that scrolls.
  if (hadSelection || state.selected) redraw();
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

export function select(rows) {
  rows.sort((a, b) => a - b);
  if (rows.length) show({ selected: new Set(rows) }, () => selectionPanel(rows));
  else clear();
}

export function clear() {
  $("search").value = "";
  show({}, welcomePanel);
}

export function search() {
  const found = findIds($("search").value, allRows);
  if ($("search").value) show({ selected: new Set(found) }, () => searchPanel(found));
  else clear();
  return found;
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
      drawPanel();
      redraw();
    });
  };
  const role = (label, isNew) => chip(state.roles, isNew, { label, color: INK, marker: "o" }, isNew);
  $("legend").replaceChildren(
    el("span.quiet", state.coloring.name),
    ...state.coloring.entries.map((entry, code) => chip(state.shownCodes, code, entry)),
    ...(hasNewAndFitted ? [el("span.roles", role("fitted", 0), role("new", 1))] : []),
  );
}
