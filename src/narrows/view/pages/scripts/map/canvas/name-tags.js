// The name of each named group, on the map in the middle of its points.

import { $, el } from "../../common/dom.js";
import { clamp } from "../../common/numbers.js";
import { namedGroups } from "../names.js";
import { isShown } from "../state.js";
import { camera, nearest, screenOf } from "./camera.js";

const median = (values) => Float64Array.from(values).sort()[values.length >> 1];

export function drawNameTags() {
  $("tags").replaceChildren();
  for (const [name, members] of namedGroups()) {
    const rows = members.filter((i) => isShown(i) && camera.sees(screenOf(i)));
    if (!rows.length) continue;
    const middle = [0, 1].map((axis) => median(rows.map((i) => screenOf(i)[axis])));
    const [x, y] = screenOf(nearest(rows, middle));
    const tag = $("tags").appendChild(el("bdi", name));
    const left = clamp(x - tag.offsetWidth / 2, 0, camera.width - tag.offsetWidth);
    tag.style.cssText = `left: ${left}px; top: ${Math.max(y - tag.offsetHeight - 8, 0)}px`;
  }
}
