// A light curve's observed points by band, from the records of _light_curves.py.

import { chart } from "../../chart/chart.js";
import { points } from "../../chart/layers.js";
import { el } from "../../common/dom.js";
import { formatCount } from "../../common/format.js";
import { groupBy, range } from "../../common/numbers.js";
import { index } from "../../common/store.js";

const PHASE = { name: "phase", format: (phase) => phase.toFixed(3) };
const hasPeriod = ({ phase }) => Number.isFinite(phase[0]);

/** The lane of a curve against `x`. Given one `ink`, its bands are drawn in that, and at one level. */
function laneOf({ value, error, band, poor }, x, ink = null) {
  const { bands, colors, magnitudes } = index.curves;
  const radius = value.length > 400 ? 1.5 : 2.2;
  const layers = groupBy(range(value.length), (k) => band[k]).flatMap((rows) => {
    const order = band[rows[0]];
    const level = ink ? rows.map((k) => value[k]).sort((a, b) => a - b)[rows.length >> 1] : 0;
    const name = bands[order] || index.channels[0];
    // A point with a vast error does not widen the axis.
    return groupBy(rows, (k) => poor[k]).map((part) =>
      points({
        ...{ name, order, radius, color: ink ?? colors[order] },
        x: part.map((k) => x[k]),
        y: part.map((k) => value[k] - level),
        error: part.map((k) => error[k]),
        group: name,
        ...(poor[part[0]] ? { hollow: !ink, columns: [] } : {}),
      }),
    );
  });
  return { name: index.channels[0], reversed: magnitudes, layers };
}

/** A small picture in its point's colour: against phase, or against time if there is no period. */
export const lightCurvePicture = (curve, ink) =>
  hasPeriod(curve)
    ? { lanes: [laneOf(curve, curve.phase, ink)], span: [0, 1] }
    : { lanes: [laneOf(curve, curve.time, ink)] };

export function lightCurveCharts(curve) {
  const hidden = new Set();
  const charts = [];
  function legend() {
    for (const one of charts) one.redraw();
  }
  function against(axis, x, label) {
    charts.push(chart({ axis, lanes: [laneOf(curve, x)], hidden, on: { legend }, label }));
    return charts.at(-1);
  }
  return [
    hasPeriod(curve) && el("h3", `Folded on ${curve.period}`),
    hasPeriod(curve) && against(PHASE, curve.phase, "The observations against phase"),
    el("h3", hasPeriod(curve) ? "Against time" : "Against time: no significant period"),
    against(index.curves.axis, curve.time, "The observations against time"),
    curve.value.length < curve.total &&
      el("p.quiet", `${formatCount(curve.value.length)} of ${formatCount(curve.total)} observations.`),
  ];
}
