// Series as buttons. main.js lights a tile's point when it is hovered, and pins it when pressed.

import { caption, el, pagedList } from "../common/dom.js";
import { sparkline } from "../common/previews.js";
import { loadSeries } from "../common/store.js";
import { colorOf, nameOf, noteOf } from "./state.js";

export function tile(i, name = nameOf(i), note = noteOf(i)) {
  const waiting = el("div.spark");
  loadSeries(i).then((series) => waiting.replaceWith(sparkline(series, colorOf(i))));
  return el("button.tile", { row: i, title: nameOf(i) }, caption(name, note), waiting);
}

export const tiles = (rows, step, note = noteOf) =>
  pagedList("tiles", rows, step, (i) => tile(i, nameOf(i), note(i)));
