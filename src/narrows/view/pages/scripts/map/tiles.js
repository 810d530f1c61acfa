// Series as buttons. main.js lights a tile's point when it is hovered, and pins it when pressed.

import { sparkline } from "../chart/lanes.js";
import { channelLanes } from "../chart/series.js";
import { caption, el, pagedList } from "../common/dom.js";
import { index, loadSeries } from "../common/store.js";
import { lightCurvePicture } from "./light-curves.js";
import { colorOf, nameOf, noteOf } from "./state.js";

/** What a chart or a sparkline of point `i` draws. */
export function pictureOf(i, series) {
  if (series.curve) return lightCurvePicture(series.curve);
  return series.missing ? series : { axis: index.axis, lanes: channelLanes(series, colorOf(i)) };
}

export function tile(i, name = nameOf(i), note = noteOf(i)) {
  const waiting = el("div.spark");
  loadSeries(i).then((series) => waiting.replaceWith(sparkline(pictureOf(i, series))));
  return el("button.tile", { row: i, title: nameOf(i) }, caption(name, note), waiting);
}

export const tiles = (rows, step, note = noteOf) =>
  pagedList("tiles", rows, step, (i) => tile(i, nameOf(i), note(i)));
