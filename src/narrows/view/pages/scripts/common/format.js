// Numbers and times as text.

import { clamp } from "./numbers.js";

export const formatCount = (value) => value.toLocaleString("en");
export const formatPercent = (share) => `${Math.round(100 * share)}%`;

/** A number with the digits that resolve `unit`, by default three. */
export function formatNumber(value, unit = Math.abs(value) / 100) {
  if (!Number.isFinite(value)) return "–";
  if (value === 0 || Math.abs(value) < unit / 1e3) return "0";
  const digits = clamp(Math.floor(Math.log10(Math.abs(value))) - Math.floor(Math.log10(unit)) + 1, 1, 15);
  const notation =
    (Math.abs(value) >= 1e9 && digits < 7) || Math.abs(value) < 1e-4 || Math.abs(value) >= 1e15
      ? "scientific"
      : "standard";
  return value.toLocaleString("en", { maximumSignificantDigits: digits, notation });
}

// Both show more digits where the values in view, which differ by `spread`, would look the same.
const finest = (...units) => Math.min(...units.filter((unit) => unit > 0));
/** A measured value: seven digits and two decimals, which _series.py takes care to keep. */
export const formatValue = (value, spread) =>
  formatNumber(value, finest(Math.abs(value) / 1e6, 0.01, spread / 1e3));
/** A computed value: four digits, and all of those before the point. */
export const formatEstimate = (value, spread) =>
  formatNumber(value, finest(Math.abs(value) / 1e3, 1, spread / 100));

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

/** A time on an axis `{ dated, zone, format }`, whose dates are milliseconds since 1970. */
export function formatTime(time, { dated, zone, format }) {
  if (format) return format(time);
  if (!dated) return time.toLocaleString("en", { maximumSignificantDigits: 12, useGrouping: false });
  const wall = wallClock(time, zone);
  const micros = Math.round(1e3 * (wall - Math.floor(wall)));
  const text = new Date(Math.floor(wall)).toISOString().replace("T", " ").slice(0, -1);
  return micros ? text + `${micros}`.padStart(3, "0") : text.replace(/(( 00:00)?:00)?\.000$/, "");
}

/** One time, or the span between two, with the name of the zone or of the unit. */
export function formatTimes(axis, ...times) {
  const text = [...new Set(times.map((time) => formatTime(time, axis)))].join(" to ");
  if (!axis.dated) return [axis.name, text, axis.unit].filter(Boolean).join(" ");
  return axis.zone ? `${text} ${axis.zone.replace(/^(?=[+-])/, "UTC")}` : text;
}
