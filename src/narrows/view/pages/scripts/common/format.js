// Numbers and times as text.

import { clamp } from "./numbers.js";

export const formatCount = (value) => value.toLocaleString("en");
export const formatPercent = (share) => `${Math.round(100 * share)}%`;

/** A number with about four digits, or more where that many would not resolve `unit`. */
export function formatNumber(value, unit = Math.abs(value) / 100) {
  if (!Number.isFinite(value)) return "–";
  if (value === 0 || Math.abs(value) < unit / 1e3) return "0";
  const digits = clamp(Math.floor(Math.log10(Math.abs(value))) - Math.floor(Math.log10(unit)) + 1, 1, 15);
  const notation =
    (Math.abs(value) >= 1e9 && digits < 7) || Math.abs(value) < 1e-4 ? "scientific" : "standard";
  return value.toLocaleString("en", { maximumSignificantDigits: digits, notation });
}

export function formatTime(time, dated) {
  if (!dated) return time.toLocaleString("en", { maximumSignificantDigits: 12 });
  return new Date(time)
    .toISOString()
    .replace("T", " ")
    .replace(/(( 00:00)?:00)?\.000Z$|Z$/, "");
}
