// Names given to selections, and their export as labels for `classify`.

import { download, el, listen } from "../../common/dom.js";
import { formatCount } from "../../common/format.js";
import { index } from "../../common/store.js";

// As io/escape.py has it: text that a spreadsheet would run gets an apostrophe.
const AT_RISK = /^'*[=+\-@]/;
const cell = (text) => `"${AT_RISK.test(text) ? "'" : ""}${text.replaceAll('"', '""')}"`;

// Labels outlast a reload, except where a browser or a notebook allows no storage.
const KEY = `narrows labels ${location.pathname}`;
function stored(action) {
  try {
    return action(sessionStorage);
  } catch {
    return null;
  }
}
const labels = new Map(stored((storage) => JSON.parse(storage.getItem(KEY))));

export const labelOf = (i) => labels.get(index.ids[i]);

function exportLabels() {
  const line = (i, text) => `${index.csv[i].slice(0, -2)},${text}\r\n`;
  const rows = index.ids.flatMap((id, i) => (labels.has(id) ? line(i + 1, cell(labels.get(id))) : []));
  download("labels.csv", [line(0, "label"), ...rows]);
}

/** The names given so far, and their export. */
export function labelSummary() {
  if (!labels.size) return "";
  const counts = new Map();
  for (const name of labels.values()) counts.set(name, (counts.get(name) ?? 0) + 1);
  const names = [...counts].map(([name, count]) => `${name} (${formatCount(count)})`).join(", ");
  const hint =
    counts.size > 1 ? "classify() spreads them to the rest." : "Name another group to classify the rest.";
  return el(
    "div.bar.named",
    el("p", `Named: ${names}. `, el("span.quiet", hint)),
    listen(el("button", "Export labels"), { click: exportLabels }),
  );
}

/** A box in which to name `rows`; an empty name takes theirs away. Labels are by id, so windows have none. */
export function namingBox(rows) {
  if (index.windows) return [];
  const input = el("input", { placeholder: "Name these series", ariaLabel: "A name for the selection" });
  const summary = el("div", labelSummary());
  function click() {
    const name = input.value.trim();
    for (const i of rows) name ? labels.set(index.ids[i], name) : labels.delete(index.ids[i]);
    stored((storage) => storage.setItem(KEY, JSON.stringify([...labels])));
    summary.replaceChildren(labelSummary());
  }
  listen(input, { keydown: ({ key }) => key === "Enter" && click() });
  return [el("div.bar.naming", input, listen(el("button", "Name"), { click })), summary];
}
