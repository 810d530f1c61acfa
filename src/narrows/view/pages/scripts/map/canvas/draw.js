// Drawing the state: the points, and over them the marks, which change at every move of the pointer.

import {
  BLUE,
  drawMarker,
  INK,
  PAPER,
  polyline,
  RED,
  resetCanvas,
  ring,
  themed,
} from "../../common/canvas.js";
import { $, isOn } from "../../common/dom.js";
import { index } from "../../common/store.js";
import { entryOf, hasNewAndFitted, isAlert, isShown, placed, state } from "../state.js";
import { camera, inRectangle, screenOf } from "./camera.js";
import { drawCards } from "./cards.js";
import { drawMagnification, nodePlace } from "./decoder-grid.js";
import { drawNameTags } from "./name-tags.js";
import { drawPoints } from "./scatter.js";
import { drawPath, timeline, windows } from "./timeline.js";

// A fixed shuffle, so that no class covers another just by coming later in the data.
const shuffled = [...placed];
for (let k = 1; k < shuffled.length; k++) {
  const other = (Math.imul(k, 0x9e3779b1) >>> 8) % (k + 1);
  [shuffled[k], shuffled[other]] = [shuffled[other], shuffled[k]];
}
// Points with no series lie below, and alerts on top.
const height = (i) => (i < index.seriesCount) + isAlert(i);
shuffled.sort((a, b) => height(a) - height(b));

let frame, cardTimer;

export function redraw() {
  cancelAnimationFrame(frame);
  clearTimeout(cardTimer);
  $("cards").replaceChildren();
  document.body.ariaBusy = true;
  frame = requestAnimationFrame(() => {
    if (!camera.width) return;
    const area = resetCanvas($("points"));
    state.visible = inRectangle(shuffled, [0, 0], [camera.width, camera.height]).filter(isShown);
    drawPoints(area, state.visible, state.selected, state.coloring);
    if (isOn($("stretch"))) drawMagnification(area);
    drawNameTags();
    $("caption").hidden = !isOn($("stretch"));
    redrawMarks();
    cardTimer = setTimeout(() => {
      if (isOn($("examples")) && !state.selected) drawCards(state.visible);
      document.body.ariaBusy = false;
    }, 120);
  });
}

export function redrawMarks() {
  const { ctx } = resetCanvas($("marks"));
  $("cards").hidden = state.pinned !== null || state.node !== null || isOn($("lasso"));
  if (windows) {
    drawPath(ctx);
    timeline.chart.redrawMarks();
  }
  for (const i of state.neighbors) {
    polyline(ctx, [screenOf(state.pinned), screenOf(i)], `${INK}88`);
    ring(ctx, ...screenOf(i), 6.5, INK, 1.2);
  }
  for (const i of [state.pinned, state.hover].filter((i) => i !== null && !Number.isNaN(index.x[i]))) {
    drawMarker(ctx, { marker: "o", color: INK }, ...screenOf(i), 11);
    drawMarker(ctx, { marker: "o", color: PAPER }, ...screenOf(i), 9);
    drawMarker(ctx, entryOf(i), ...screenOf(i), 5, hasNewAndFitted && index.isNew[i]);
    if (isAlert(i)) ring(ctx, ...screenOf(i), 13, index.alertColor, 2.5);
  }
  if (state.node !== null) {
    const [x, y] = camera.toScreen(...nodePlace(state.node));
    for (const tilt of [-7, 7])
      polyline(
        ctx,
        [
          [x - 7, y - tilt],
          [x + 7, y + tilt],
        ],
        RED,
        3,
      );
  }
  if (state.lasso?.length) {
    polyline(ctx, [...state.lasso, state.lasso[0]], BLUE, 1.5, [5, 4]);
    Object.assign(ctx, { fillStyle: themed(`${BLUE}14`) }).fill("evenodd");
  }
}
