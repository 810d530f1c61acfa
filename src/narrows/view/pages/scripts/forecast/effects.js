// What moves a forecast: its baseline, each effect, and the covariates behind them.

import { curve, notes } from "../chart/layers.js";
import { QUIET } from "../common/canvas.js";
import { formatEstimate } from "../common/format.js";
import { extent } from "../common/numbers.js";
import { index } from "../common/store.js";

const [EFFECTS_HEIGHT, COVARIATE_HEIGHT] = [96, 40];
const MOST_COVARIATES = 3;

const sizeOf = (values) => Math.max(...extent(values).map(Math.abs));
const signed = (value, spread) => (value > 0 ? "+" : "") + formatEstimate(value, spread);

/** A lane of the effects that are not zero for this series. With the baseline they make the forecast. */
function effectsLane({ baseline, effects }, x) {
  const style = { x, order: 6, width: 1.6, format: signed };
  const layers = index.effects.flatMap(([name, color], k) =>
    sizeOf(effects[k]) > 0
      ? curve({ ...style, name: `from ${name}`, group: name, y: effects[k], color })
      : [],
  );
  if (!layers.length) return [];
  const read = (k, spread) => formatEstimate(baseline[k], spread);
  return {
    name: "Effects",
    note: "what each adds to the forecast",
    height: EFFECTS_HEIGHT,
    include: [0],
    layers: [notes({ name: "baseline", order: 6, x, read }), ...layers],
  };
}

/** The covariates whose effects are largest, each in a lane. */
function covariateLanes({ covariates, effects }, x) {
  const weight = (name) => sizeOf(effects[index.effects.findIndex(([own]) => own === name)] ?? [0]);
  return index.covariates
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

export const effectLanes = (series, times) =>
  [effectsLane(series, times.subarray(-index.fan.h)), covariateLanes(series, times)].flat();
