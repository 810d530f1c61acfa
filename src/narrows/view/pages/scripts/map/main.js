// The map page: which key or gesture leads to which action.

import { rememberedName } from "../common/address.js";
import { darkMode } from "../common/canvas.js";
import { $, isOn, listen, onToggle, showHeading } from "../common/dom.js";
import { gestures } from "../common/gestures.js";
import { index } from "../common/store.js";
import { colorBy, drawLegend, goBack, hover, pin, search, select, show, showNames } from "./actions.js";
import { camera, inPolygon, nearest } from "./canvas/camera.js";
import { nodeNear } from "./canvas/decoder-grid.js";
import { redraw, redrawMarks } from "./canvas/draw.js";
import { showRecording, showTimeline, windows } from "./canvas/timeline.js";
import { alerts } from "./panel/alerts.js";
import { clusterSummary, membersOf } from "./panel/clusters.js";
import { placePanel, welcomePanel } from "./panel/panels.js";
import { allRows, isShown, nameOf, state } from "./state.js";

gestures($("marks"), {
  press: (event) => (state.lasso = event.shiftKey || isOn($("lasso")) ? [] : null),
  hover: (point) => hover(point && nearest(state.visible, point, 12), true),
  zoom(point, factor) {
    camera.zoom(point, factor);
    redraw();
  },
  tap(point, touch) {
    const [i, node] = [nearest(state.visible, point, touch ? 22 : 12), nodeNear(camera.toMap(point))];
    if (i !== null) pin(i);
    else show({ node }, () => placePanel(node));
  },
  drag(point, previous) {
    if (state.lasso) {
      state.lasso.push(...(state.lasso.length ? [point] : [previous, point]));
      redrawMarks();
    } else {
      camera.pan(point, previous);
      redraw();
    }
  },
  drop() {
    const polygon = state.lasso;
    state.lasso = null;
    if (!polygon?.length) return;
    $("lasso").ariaPressed = false;
    select(inPolygon(state.visible, polygon).sort((a, b) => a - b));
  },
});

if (windows) {
  showTimeline({
    hover: (i) => hover(i, true),
    pin,
    select(rows, done) {
      if (done) return select(rows.filter(isShown));
      state.selected = new Set(rows);
      redraw();
    },
  });
  $("recording").addEventListener("change", () => {
    showRecording(Number($("recording").value));
    redrawMarks();
  });
}

// Tiles and Close come and go with the panels, so the body listens for them.
document.body.addEventListener("click", ({ target }) => {
  const cluster = target.closest(".cluster")?.cluster;
  if (cluster !== undefined) select(membersOf(cluster), () => clusterSummary(cluster));
  else if (target.closest(".tile")) pin(target.closest(".tile").row);
  else if (target.matches(".select-alerts")) select(alerts.filter(isShown));
  else if (target.matches(".close")) goBack();
});
document.body.addEventListener("named", ({ detail: rows }) => {
  if (state.shownCodes.size) select(rows); // New colours end the filter that narrowed the selection.
  showNames();
  $("naming")?.focus();
});
for (const type of ["pointerenter", "pointerleave"]) {
  const light = ({ target }) => target.matches(".tile") && hover(type === "pointerenter" ? target.row : null);
  document.body.addEventListener(type, light, { capture: true });
}

listen($("coloring"), { change: () => colorBy($("coloring").selectedIndex) });
listen($("search"), {
  input: search,
  keydown: ({ key }) => key === "Enter" && search().slice(0, 1).forEach(pin),
});
listen($("reset"), {
  click: () => {
    camera.fit();
    redraw();
  },
});
for (const id of ["lasso", "examples", "stretch"]) onToggle($(id), redraw);
addEventListener("keydown", ({ key }) => key === "Escape" && goBack());
darkMode.addEventListener("change", redraw);

function pinRemembered() {
  const name = rememberedName();
  if (name !== null)
    allRows
      .filter((i) => nameOf(i) === name)
      .slice(0, 1)
      .forEach(pin);
}
addEventListener("hashchange", pinRemembered);

state.panel = welcomePanel;
showHeading(index.summary);
drawLegend();
showNames();
new ResizeObserver(() => {
  if (!camera.width) pinRemembered();
  const zoomed = camera.scale !== camera.fitScale;
  Object.assign(camera, { width: $("plot").clientWidth, height: $("plot").clientHeight });
  if (!zoomed) camera.fit();
  redraw();
}).observe($("plot"));
