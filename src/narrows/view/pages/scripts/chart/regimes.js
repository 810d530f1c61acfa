// The regimes of a series, as a lane of numbered blocks.

import { fillBox, INK, label } from "../common/canvas.js";
import { countBelow } from "../common/numbers.js";
import { backdrop, notes } from "./layers.js";

const HEIGHT = 16;
/** Regimes are grey, and never a bare number, so that none is taken for a cluster of the map. */
const SHADES = [`${INK}14`, `${INK}33`];
/** The pixels that "regime 12" needs, and "R12". */
const LONG_NAME = 64;
const SHORT_NAME = 24;

/** Segment `k` lasts from `start[k]` to `end[k]`. The readout names the regime at each of `times`. */
export function regimeLane({ start, end, regime }, times) {
  function draw({ ctx, x, left, right, top, bottom }) {
    regime.forEach((number, k) => {
      const [from, to] = [Math.max(x(start[k]), left), Math.min(x(start[k + 1] ?? end[k]), right)];
      if (from > to) return;
      fillBox(ctx, SHADES[k % 2], from, top, Math.max(to - from - 1, 1), bottom - top);
      const text = to - from > LONG_NAME ? `regime ${number}` : `R${number}`;
      if (to - from > SHORT_NAME) label(ctx, text, (from + to) / 2, (top + bottom) / 2 + 1, "center", INK);
    });
  }
  const read = (k) => `${regime[Math.min(countBelow(end, times[k]), regime.length - 1)]}`;
  return { height: HEIGHT, layers: [backdrop(draw), notes({ name: "regime", x: times, read })] };
}
