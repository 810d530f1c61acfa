// The panel of a selection: what it holds, when it lies, how it differs, and its export.

import { el, listen } from "../../common/dom.js";
import { formatCount, formatPercent, formatTimes } from "../../common/format.js";
import { extent, groupBy } from "../../common/numbers.js";
import { index } from "../../common/store.js";
import { swatch } from "../canvas/scatter.js";
import { tiles } from "../series/tiles.js";
import { entryOf, state } from "../state.js";
import { comparison } from "./compare.js";
import { exportRows, roleColumn } from "./exports.js";
import { namingBox } from "./labels.js";
import { heading } from "./panels.js";

function tally(rows) {
  const groups = groupBy(rows, (i) => state.coloring.codes[i]).slice(0, 4);
  const share = (group, entry = entryOf(group[0])) =>
    el("span", swatch(entry), entry.caption, el("span.quiet", formatPercent(group.length / rows.length)));
  return el("p.tally", ...groups.map((group) => share(group)));
}

function period(rows) {
  const times = ["start", "end"].map((side) => rows.map((i) => index.windows[side][i]));
  return el("p.period", `Within ${formatTimes(index.axis, ...extent(...times))}`);
}

/** `rows` are those that the legend shows of the `total` selected. */
export function selectionPanel(rows, total, summary) {
  const title = heading(`${formatCount(rows.length)} selected`);
  const hidden =
    total > rows.length && el("p.quiet", `The legend hides ${formatCount(total - rows.length)} more.`);
  if (!rows.length) return [title, hidden];
  const click = () => exportRows("selection.csv", rows, roleColumn);
  title.lastChild.before(listen(el("button.primary", "Export ids"), { click }));
  return [
    title,
    ...(summary?.() ?? []),
    hidden,
    index.windows && period(rows),
    tally(rows),
    namingBox(rows),
    comparison(rows),
    el("h3", "The series"),
    tiles(rows, 24),
  ];
}
