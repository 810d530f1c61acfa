// The totals that hold a series, and the members of a total by their share.

import { el, listen, pagedList } from "../common/dom.js";
import { formatEstimate, formatNumber } from "../common/format.js";
import { range } from "../common/numbers.js";
import { plainId } from "../common/search.js";
import { index } from "../common/store.js";

const { names, of: tierOf, parents } = index.tiers ?? { parents: [] };
const { sums } = index.sizes;
/** The series that are no total come first among the rows. */
const leaves = range(parents[0]?.length ?? 0);
const MEMBERS_SHOWN = 6;

/** For each total, the series that it adds up. */
const leavesOf = new Map();
for (const tier of parents) {
  for (const leaf of leaves)
    (leavesOf.get(tier[leaf]) ?? leavesOf.set(tier[leaf], []).get(tier[leaf])).push(leaf);
}
const under = (i) => leavesOf.get(i) ?? [i];

/** The totals that hold all of row `i`, from the top down. */
function totalsAbove(i) {
  const [first, ...rest] = under(i);
  const shared = parents.filter((tier) => rest.every((leaf) => tier[leaf] === tier[first]));
  return shared.map((tier) => tier[first]).filter((total) => total !== i);
}

/** For each other tier that divides total `i`, its rows that add up to it. */
function divisionsOf(i) {
  const own = leavesOf.get(i);
  if (!own) return [];
  const groups = parents.map((tier) => [...new Set(own.map((leaf) => tier[leaf]))]);
  const isWithin = (rows) => rows.reduce((count, row) => count + under(row).length, 0) === own.length;
  return [...groups.filter((rows) => rows.length > 1 && isWithin(rows)), own];
}

const texts = [];
/** A series is found by the names of its groups too. The grand total's says nothing. */
export const searchText = (i) =>
  (texts[i] ??= [i, ...(i < leaves.length ? parents.slice(1).map((tier) => tier[i]) : [])]
    .map(plainId)
    .join("\n"));

const shareText = (share) => (Number.isFinite(share) ? `${formatNumber(100 * share, 0.1)}%` : "");

/** Buttons to the totals that hold row `i`. They call `choose` with a row. */
export function totalLinks(i, choose) {
  const link = (total) =>
    listen(
      el("button.link", el("bdi", index.ids[total]), el("span.quiet", shareText(sums[i] / sums[total]))),
      { click: () => choose(total) },
    );
  const totals = totalsAbove(i);
  return totals.length ? [el("span.quiet", "Part of"), ...totals.map(link)] : [];
}

/** The members of total `i`, a list for each tier, the largest first. */
export function memberLists(i, choose) {
  function member(row) {
    const share = sums[row] / sums[i];
    const numbers = [el("span.quiet", formatEstimate(sums[row])), el("b", shareText(share))];
    const button = el("button.member", { title: index.ids[row] }, el("bdi", index.ids[row]), numbers);
    button.style.setProperty("--share", `${100 * Math.min(Math.abs(share), 1) || 0}%`);
    return listen(button, { click: () => choose(row) });
  }
  const lists = divisionsOf(i).map((rows) => {
    const largestFirst = rows.toSorted((a, b) => Math.abs(sums[b]) - Math.abs(sums[a]));
    const heading = el(
      "h3",
      `By ${names[tierOf[rows[0]]]}`,
      el("span.quiet", `Share of the ${index.sizes.of}.`),
    );
    return el("div", heading, pagedList("members", largestFirst, MEMBERS_SHOWN, member));
  });
  return lists.length ? [el("div.report", lists)] : [];
}
