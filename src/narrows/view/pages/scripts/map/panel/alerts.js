// The alerts: their list, their export, and why each is odd.

import { el, listen } from "../../common/dom.js";
import { formatCount } from "../../common/format.js";
import { index, loadSeries } from "../../common/store.js";
import { tiles } from "../series/tiles.js";
import { allRows, isAlert, isShown, severityOf } from "../state.js";
import { exportRows, roleColumn } from "./exports.js";
import { spectrumChart } from "./profiles.js";

const severity = index.answers?.severity;
/** The worst first, among them series such as dead sensors that have no place. */
export const alerts = allRows.filter(isAlert).sort((a, b) => severity[b] - severity[a]);

async function exportAlerts(rows) {
  const reasons = new Map();
  for (const i of rows) reasons.set(i, (await loadSeries(i)).reason ?? "");
  exportRows("alerts.csv", rows, {
    ...roleColumn,
    severity: (i) => severity[i],
    reason: (i) => reasons.get(i),
  });
}

/** main.js listens to the button that selects them. */
export function alertList() {
  const rows = alerts.filter(isShown);
  if (!rows.length) return [];
  return [
    el(
      "div.bar.alerts",
      el("h3", `${formatCount(rows.length)} ${rows.length > 1 ? "alerts" : "alert"}`),
      el("button.select-alerts", "Select"),
      listen(el("button", "Export alerts"), { click: () => exportAlerts(rows) }),
    ),
    el("p.quiet", "Odder than chance explains: a severity above 1. Each has a red ring."),
    tiles(rows, 4, severityOf),
  ];
}

export function oddity(i, { reason, spectrum: shares }) {
  const title = isAlert(i) ? "Why it is odd" : "How it compares";
  const spectrum = [spectrumChart(shares)].flat();
  const caveat =
    reason &&
    spectrum.length &&
    el(
      "p.quiet",
      "The spectrum is an average over time, in wide bands: bursts or a narrow band may not show.",
    );
  return reason || spectrum.length
    ? [el("h3", title), reason && el("p.reason", reason), ...spectrum, caveat]
    : [];
}
