// Points as a CSV file: their ids, the times of windows, and further columns.

import { download } from "../../common/dom.js";
import { index } from "../../common/store.js";
import { hasNewAndFitted, hasReusedIds } from "../state.js";

// As io/escape.py has it: text that a spreadsheet would run gets an apostrophe.
const AT_RISK = /^'*[=+\-@]/;
const cell = (value) =>
  typeof value === "number" ? value : `"${AT_RISK.test(value) ? "'" : ""}${value.replaceAll('"', '""')}"`;

/** `columns` has a function of the row for each further column. */
export function exportRows(file, rows, columns) {
  const line = (start, cells) => `${[start.slice(0, -2), ...cells].join(",")}\r\n`;
  const cellsOf = (i) => Object.values(columns).map((value) => cell(value(i)));
  download(file, [
    line(index.csv[0], Object.keys(columns)),
    ...rows.map((i) => line(index.csv[i + 1], cellsOf(i))),
  ]);
}

/** A new series may have the id of a fitted one, so a page that has both says which each is. */
export const roleColumn =
  hasNewAndFitted || hasReusedIds ? { role: (i) => (index.isNew[i] ? "new" : "fitted") } : {};
