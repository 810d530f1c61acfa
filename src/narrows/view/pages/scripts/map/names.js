// The names that a user gives to groups of points, and the colouring by them.

import { FAINT } from "../common/canvas.js";
import { index } from "../common/store.js";

// Names outlast a reload of the same data, except where a browser or a notebook allows no storage.
const KEY = `narrows names ${location.pathname} ${index.fingerprint}`;
function stored(action) {
  try {
    return action(sessionStorage);
  } catch {
    return null;
  }
}

/** The name of each point that has one, by its row. */
export const names = new Map(stored((storage) => JSON.parse(storage.getItem(KEY))));

/** An empty name takes theirs away. */
export function nameRows(rows, name) {
  for (const i of rows) name ? names.set(i, name) : names.delete(i);
  stored((storage) => storage.setItem(KEY, JSON.stringify([...names])));
}

/** The rows of each name. */
export function namedGroups() {
  const groups = new Map();
  for (const [i, name] of names) (groups.get(name) ?? groups.set(name, []).get(name)).push(i);
  return groups;
}

/** Like those of the page's columns. The names give a point its colour in the order they were given. */
export function namesColoring() {
  const groups = namedGroups();
  const codes = new Uint32Array(index.ids.length).fill(groups.size);
  const entries = [...groups].map(([label, rows], code) => {
    for (const i of rows) codes[i] = code;
    const [color, marker] = index.classStyles[code % index.classStyles.length];
    return { label, caption: label, color, marker };
  });
  entries.push({ label: "not named", caption: "not named", color: FAINT, marker: "o", isBlank: true });
  return { name: "your names", codes, entries, ordered: false };
}
