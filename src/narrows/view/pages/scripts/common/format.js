// Numbers and times as text.

import { clamp } from "./numbers.js";

export const formatCount = (value) => value.toLocaleString("en");
export const formatPercent = (share) => `${Math.round(100 * share)}%`;

/** A number whose last digit counts millions is written as "15 billion". */
const MILLION = 1e6;
/** Outside these sizes, a number is written as "1.5 × 10¹⁷". */
const [SMALLEST, LARGEST] = [1e-4, 1e15];

const superscript = (power) => [...power].map((digit) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[digit] ?? "⁻").join("");

/** A number with the digits that resolve `unit`, by default three. */
export function formatNumber(value, unit = Math.abs(value) / 100) {
  if (!Number.isFinite(value)) return "–";
  if (value === 0 || Math.abs(value) < unit / 1e3) return "0";
  const digits = clamp(Math.floor(Math.log10(Math.abs(value))) - Math.floor(Math.log10(unit)) + 1, 1, 15);
  const written = (notation) =>
    value.toLocaleString("en", { maximumSignificantDigits: digits, notation, compactDisplay: "long" });
  if (Math.abs(value) < SMALLEST || Math.abs(value) >= LARGEST) {
    const [mantissa, power] = written("scientific").split("E");
    return `${mantissa} × 10${superscript(power)}`;
  }
  return written(unit >= MILLION ? "compact" : "standard");
}

// Both show more digits where the values in view, which differ by `spread`, would look the same.
const finest = (...units) => Math.min(...units.filter((unit) => unit > 0));
/** A power of ten takes the place of the last digits, so they need not reach `unit`. */
const reaching = (unit, value) => (Math.abs(value) < LARGEST ? unit : 0);
/** A measured value: seven digits and two decimals, which _series.py takes care to keep. */
export const formatValue = (value, spread) =>
  formatNumber(value, finest(Math.abs(value) / 1e6, reaching(0.01, value), spread / 1e3));
/** A computed value: four digits, and all of those before the point. */
export const formatEstimate = (value, spread) =>
  formatNumber(value, finest(Math.abs(value) / 1e3, reaching(1, value), spread / 100));

const DAY = 864e5;
const zoneFormats = {};

/** What the clocks of `zone` show at an instant, as the instant at which UTC shows the same. */
export function wallClock(time, zone) {
  if (!zone) return time;
  const options = { timeZone: zone, timeZoneName: "longOffset" };
  const text = /^[+-]/.test(zone)
    ? zone
    : (zoneFormats[zone] ??= new Intl.DateTimeFormat("en", options)).format(time);
  const [, sign, hours = 0, minutes = 0, seconds = 0] = text.match(/([+−-])(\d+):(\d+)(?::(\d+))?$/) ?? [];
  return time + (sign === "+" ? 1e3 : -1e3) * (3600 * hours + 60 * minutes + Number(seconds));
}

/** For a time that the clocks show twice, as they go back, its offset from UTC. Else nothing. */
function repeatNote(time, zone) {
  const offsetAt = (instant) => Math.round(wallClock(instant, zone) - instant);
  const own = offsetAt(time);
  const others = [offsetAt(time - DAY), offsetAt(time + DAY)].filter((offset) => offset !== own);
  if (!others.some((offset) => offsetAt(time + own - offset) === offset)) return "";
  return ` (UTC${own < 0 ? "-" : "+"}${new Date(Math.abs(own)).toISOString().slice(11, 16)})`;
}

/** A time on an axis `{ dated, zone, hasHours, format }`, whose dates are milliseconds since 1970. */
export function formatTime(time, { dated, zone, hasHours, format }) {
  if (format) return format(time);
  if (!dated) return time.toLocaleString("en", { maximumSignificantDigits: 12, useGrouping: false });
  const wall = wallClock(time, zone);
  const micros = Math.round(1e3 * (wall - Math.floor(wall)));
  const text = new Date(Math.floor(wall)).toISOString().replace("T", " ").slice(0, -1);
  const exact = micros ? text + `${micros}`.padStart(3, "0") : text.replace(/(:00)?\.000$/, "");
  return hasHours ? exact + repeatNote(time, zone) : exact.replace(/ 00:00$/, "");
}

/** The day of the week and any holiday, on an axis `{ namesDays, holidays }`. */
export function formatDay(time, { zone, namesDays, holidays }) {
  if (!namesDays) return "";
  const wall = wallClock(time, zone);
  const weekday = new Date(wall).toLocaleString("en", { weekday: "long", timeZone: "UTC" });
  return [weekday, ...(holidays?.[Math.floor(wall / DAY)] ?? [])].join(", ");
}

/** One time, or the span between two, with the name of the zone or of the unit. */
export function formatTimes(axis, ...times) {
  const text = [...new Set(times.map((time) => formatTime(time, axis)))].join(" to ");
  if (!axis.dated) return [axis.name, text, axis.unit].filter(Boolean).join(" ");
  return axis.zone ? `${text} ${axis.zone.replace(/^(?=[+-])/, "UTC")}` : text;
}
