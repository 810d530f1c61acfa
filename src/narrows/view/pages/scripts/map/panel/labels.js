// Naming a selection, and exporting the names as labels for `classify`.

import { $, el, listen } from "../../common/dom.js";
import { formatCount } from "../../common/format.js";
import { index } from "../../common/store.js";
import { namedGroups, nameRows, names } from "../names.js";
import { isSuperseded } from "../state.js";
import { exportRows } from "./exports.js";

/** Labels go by id, and would take a fitted series' name to the newer data under that id. */
function exportLabels() {
  const rows = [...names.keys()].filter((i) => !isSuperseded(i)).sort((a, b) => a - b);
  exportRows("labels.csv", rows, { label: (i) => names.get(i) });
}

/** The names given so far, and their export. */
export function labelSummary() {
  if (!names.size) return "";
  const groups = namedGroups();
  const counts = [...groups].map(([name, rows]) => `${name} (${formatCount(rows.length)})`).join(", ");
  const leftOut = [...names.keys()].filter(isSuperseded).length;
  const hints = [
    groups.size > 1 ? "classify() spreads them to the rest." : "Name another group to classify the rest.",
    leftOut && `The export leaves out ${formatCount(leftOut)} fitted earlier, whose ids have newer data.`,
  ];
  return el(
    "div.bar.named",
    el("p", `Named: ${counts}. `, el("span.quiet", hints.filter(Boolean).join(" "))),
    listen(el("button", "Export labels"), { click: exportLabels }),
  );
}

/** A box in which to name `rows`. main.js hears of it. Labels are by id, so windows have none. */
export function namingBox(rows) {
  if (index.windows) return [];
  const [first] = rows.map((i) => names.get(i) ?? "");
  const input = el("input", {
    id: "naming",
    placeholder: "Name these series",
    ariaLabel: "A name for the selection",
    value: rows.every((i) => names.get(i) === first) ? first : "",
  });
  function click() {
    nameRows(rows, input.value.trim());
    input.dispatchEvent(new CustomEvent("named", { bubbles: true, detail: rows }));
  }
  function keydown(event) {
    if (event.key === "Enter") click();
    if (event.key !== "Escape") return;
    event.stopPropagation(); // It leaves the box, and not the selection.
    input.value = "";
    $("side").focus();
  }
  return [
    el("div.bar.naming", listen(input, { keydown }), listen(el("button", "Name"), { click })),
    labelSummary(),
  ];
}
