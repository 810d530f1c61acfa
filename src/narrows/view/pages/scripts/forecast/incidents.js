// Incidents: shaded stretches, what was expected at the worst of each, and a button that goes there.

import { ranges, stretches } from "../chart/layers.js";
import { BLUE, RED } from "../common/canvas.js";
import { el, listen, pagedList } from "../common/dom.js";
import { formatEstimate, formatTimes } from "../common/format.js";
import { countBelow } from "../common/numbers.js";
import { index, rowOf } from "../common/store.js";

/** An incident is shown with at least this many steps on either side. */
const LEAST_MARGIN = 36;

/** The incidents of a series, the worst first. */
export const incidentsOf = ({ incidents }) =>
  [...(incidents?.start.keys() ?? [])].map((k) => rowOf(incidents, k)).sort((a, b) => b.size - a.size);

/** The times, among `times`, that show an incident beside what is usual. */
export function spanAround({ start, end }, times) {
  const [first, last] = [countBelow(times, start), countBelow(times, end)];
  const margin = Math.max(2 * (last - first), LEAST_MARGIN);
  return [times[Math.max(first - margin, 0)], times[last + margin] ?? times.at(-1)];
}

export function incidentLayers(series) {
  const found = incidentsOf(series).sort((a, b) => a.start - b.start);
  const [x, low, high] = ["worst", "low", "high"].map((name) => found.map((one) => one[name]));
  const spans = found.map(({ start, end }) => ({ from: start, to: end, color: `${RED}29` }));
  const name = "expected range (99%)";
  return found.length
    ? [
        stretches(spans, { group: "incident", order: 5 }),
        ranges({ x, low, high, color: BLUE, name, group: name, order: 5, estimate: true }),
      ]
    : [];
}

/** A button for each incident, which calls `show` with it. */
export function incidentList(series, show) {
  function button(incident) {
    const { start, end, excess } = incident;
    const kind = index.incidents.kinds[incident.kind];
    const amount = `${formatEstimate(Math.abs(excess))} ${excess < 0 ? "less" : "more"} than expected`;
    const words = kind === "missing" ? "missing values" : `${kind}, ${amount}${end > start ? " in all" : ""}`;
    const text = [el("b", formatTimes(index.axis, start, end)), ` ${words}`];
    return listen(el("button.incident", text), { click: () => show(incident) });
  }
  const found = incidentsOf(series);
  const note = el("span.quiet", "Stretches far from what was expected, the worst first.");
  return found.length ? [el("h3", "Incidents", note), pagedList("incidents", found, 6, button)] : [];
}
