// Series as buttons. main.js lights a tile's point when it is hovered, and pins it when pressed.

import { sparkline } from "../../chart/lanes.js";
import { channelLanes } from "../../chart/series.js";
import { caption, el, pagedList } from "../../common/dom.js";
import { index, loadSeries } from "../../common/store.js";
import { colorOf, isAlert, nameOf, noteOf } from "../state.js";
import { lightCurvePicture } from "./light-curves.js";

/** What a chart or a sparkline of point `i` draws. */
export function pictureOf(i, series) {
  if (series.curve) return lightCurvePicture(series.curve, colorOf(i));
  return series.missing ? series : { axis: index.axis, lanes: channelLanes(series, colorOf(i)) };
}

// A card has room for one line, so it leaves out the start and the end that all ids share.
function sharedLength(at) {
  let count = 0;
  while (at(index.ids[0], count) && index.ids.every((id) => at(id, count) === at(index.ids[0], count)))
    count++;
  return count;
}
const [sharedStart, sharedEnd] = [(id, k) => id[k], (id, k) => id.at(-1 - k)].map(sharedLength);
const LONG_ID = 14;

export function shortName(i, id = index.ids[i]) {
  if (index.windows || id.length <= LONG_ID || sharedStart + sharedEnd >= id.length) return nameOf(i);
  const [from, to] = [Math.max(sharedStart - 3, 0), Math.min(id.length - sharedEnd + 3, id.length)];
  return (from ? "…" : "") + id.slice(from, to) + (to < id.length ? "…" : "");
}

export function tile(i, name = nameOf(i), note = noteOf(i)) {
  const waiting = el("div.spark");
  loadSeries(i).then((series) => waiting.replaceWith(sparkline(pictureOf(i, series))));
  return el(
    isAlert(i) ? "button.tile.alert" : "button.tile",
    { row: i, title: nameOf(i) },
    caption(name, note),
    waiting,
  );
}

export const tiles = (rows, step, note = noteOf) =>
  pagedList("tiles", rows, step, (i) => tile(i, nameOf(i), note(i)));
