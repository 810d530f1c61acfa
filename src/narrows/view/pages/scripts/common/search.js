// Finding series by their names, whatever the case, the accents and the order of the words.

import { index } from "./store.js";

/** Letters that Unicode does not split into a plain letter and an accent. */
const PLAIN = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ð: "d", þ: "th", ı: "i", ς: "σ" };
const SPECIAL = new RegExp(`[${Object.keys(PLAIN).join("")}]`, "g");

export const plainText = (text) =>
  text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\u0300-\u036f]/g, "")
    .replace(SPECIAL, (letter) => PLAIN[letter]);

/** A test of whether a plain text holds every word of `query`. */
export function matcher(query) {
  const words = plainText(query).split(/\s+/);
  return (text) => words.every((word) => text.includes(word));
}

const plainIds = [];
export const plainId = (i) => (plainIds[i] ??= plainText(index.ids[i]));

/**
 * Those of `rows` whose `textOf` holds every word of `query`. The very id comes first, then ids that
 * hold the query as it was typed, then ids that hold its words.
 */
export function findIds(query, rows, textOf = plainId) {
  const typed = query.trim();
  if (!typed) return rows;
  const [matches, phrase] = [matcher(typed), plainText(typed)];
  const tests = [(i) => index.ids[i] === typed, (i) => plainId(i) === phrase];
  tests.push(
    (i) => plainId(i).includes(phrase),
    (i) => matches(plainId(i)),
    () => true,
  );
  const ranks = tests.map(() => []);
  for (const i of rows) if (matches(textOf(i))) ranks[tests.findIndex((test) => test(i))].push(i);
  return ranks.flat();
}
