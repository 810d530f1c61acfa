// What moves a forecast, and what went wrong before it: effects, covariates and incidents.

import { curve, notes, stretches } from "../chart/layers.js";
import { QUIET, RED } from "../common/canvas.js";
import { el, listen, pagedList } from "../common/dom.js";
import { formatEstimate, formatTimes } from "../common/format.js";
import { extent } from "../common/numbers.js";
import { index } from "../common/store.js";

export const answers = index.answers;
const [EFFECTS_HEIGHT, COVARIATE_HEIGHT] = [84, 40];
const MOST_COVARIATES = 3;

const sizeOf = (values) => Math.max(...extent(values).map(Math.abs));
const signed = (value, spread) => (value > 0 ? "+" : "") + formatEstimate(value, spread);
const plainName = (name) => name.replace(/^season (\d+)$/, "season of $1 steps");

/** A lane of the effects that are not zero for this series. With the baseline they make the forecast. */
function effectsLane({ effects }, x) {
  const [baseline, ...all] = answers.effects.map((name, k) => ({ name: plainName(name), y: effects[k], k }));
  const style = { x, order: 6, width: 1.6, format: signed };
  const layers = all
    .filter(({ y }) => sizeOf(y) > 0)
    .map(({ name, y, k }) =>
      curve({
        ...style,
        name: `from ${name}`,
        group: name,
        y,
        color: answers.colors[(k - 1) % answers.colors.length],
      }),
    );
  if (!layers.length) return [];
  layers.unshift(
    notes({ name: "baseline", order: 6, x, read: (k, spread) => formatEstimate(baseline.y[k], spread) }),
  );
  return {
    name: "Effects",
    note: "what each adds to the forecast",
    height: EFFECTS_HEIGHT,
    include: [0],
    layers,
  };
}

/** The covariates whose effects are largest, each in a lane. */
function covariateLanes({ covariates, effects }, x) {
  const weight = (name, k = answers.effects.indexOf(name)) => (k < 0 ? 0 : sizeOf(effects[k]));
  return answers.covariates
    .map((name, k) => ({ name, y: Float64Array.from([...covariates[k].past, ...covariates[k].ahead]) }))
    .filter(({ y }) => y.some(Number.isFinite))
    .sort((a, b) => weight(b.name) - weight(a.name))
    .slice(0, MOST_COVARIATES)
    .map(({ name, y }) => ({
      name,
      height: COVARIATE_HEIGHT,
      layers: [curve({ name, x, y, color: QUIET, order: 7 })],
    }));
}

export const answerLanes = (series, times) =>
  [effectsLane(series, times.subarray(-index.fan.h)), covariateLanes(series, times)].flat();

const incidentsOf = ({ incidents: { start, end, excess, size } }) =>
  [...start.keys()].map((k) => ({ from: start[k], to: end[k], excess: excess[k], size: size[k] }));

export function incidentLayers(series) {
  const spans = incidentsOf(series).map((incident) => ({ ...incident, color: `${RED}29` }));
  return spans.length ? [stretches(spans, { group: "incident", order: 5 })] : [];
}

/** The incidents, the worst first. Pressing one calls `show` with its times. */
export function incidentList(series, show) {
  const found = incidentsOf(series).sort((a, b) => b.size - a.size);
  const button = ({ from, to, excess }) =>
    listen(
      el(
        "button.incident",
        el("b", formatTimes(index.axis, from, to)),
        ` ${formatEstimate(Math.abs(excess))} ${excess < 0 ? "less" : "more"} than expected${to > from ? " in all" : ""}`,
      ),
      { click: () => show(from, to) },
    );
  const title = el(
    "h3",
    "Incidents",
    el("span.quiet", "Stretches far from what was expected, the worst first."),
  );
  return found.length ? [title, pagedList("incidents", found, 6, button)] : [];
}
