// The forecast and backtest page: a list of series, and the chosen one in detail.

// How many horizons of history are in view at first.
const HORIZONS = scores ? 2 : 4;
const state = { i: null, series: null, steps: [0, 1], hidden: new Set(), scales: null, strips: [] };

function odds(tail) {
  if (tail < 1e-6) return "under 1 in a million";
  return tail < 0.1 ? `1 in ${whole(Number((1 / tail).toPrecision(2)))}` : percent(tail);
}

// Each order gives a series its key, the largest coming first, and the note beside its id.
const mase = (i, model = 0) => scores.bySeries[model].MASE[i];
const maseNote = (i) => `MASE ${brief(mase(i))}`;
const orders = scores
  ? {
      "worst first": [mase, maseNote],
      "best first": [(i) => -mase(i), maseNote],
      "worst against naive": [(i) => mase(i) / mase(i, 1), (i) => `${brief(mase(i) / mase(i, 1))} × naive`],
      "data order": [(i) => -i, maseNote],
    }
  : {
      "data order": [(i) => -i, () => ""],
      "recent surprise": [
        (i) => -index.oddest[i],
        (i) => (index.oddest[i] >= 0 ? odds(index.oddest[i]) : ""),
      ],
    };

function drawThumbnail({ ctx, width, height }, series) {
  const [from, to] = recentSteps(series, 2);
  const forecasts = forecastsOf(series);
  const [low, high] = valueRange(series, forecasts, from, to, new Set());
  const [x, y] = [
    (step) => ((step - from) / (to - from)) * width,
    (value) => ((high - value) / (high - low)) * height,
  ];
  for (const forecast of forecasts) drawForecast(ctx, forecast, x, y, new Set(["paths", "naive"]), 1);
  line(
    ctx,
    to - from + 1,
    (k) => x(from + k),
    (k) => y(series.y[from + k]),
    INK,
    0.8,
  );
}

function drawList() {
  const [key, note] = orders[$("order").value];
  const keys = Float64Array.from(index.ids, (_, i) => (Number.isNaN(key(i)) ? -Number.MAX_VALUE : key(i)));
  const rows = findIds(
    $("search").value,
    range(index.given).sort((a, b) => keys[b] - keys[a]),
  );
  $("side").replaceChildren(
    rows.length
      ? paged("tiles", rows, 30, (i) => {
          const waiting = el("div.spark");
          record(i).then(
            (series) =>
              series.missing || waiting.replaceWith(picture("spark", (area) => drawThumbnail(area, series))),
          );
          const tile = el("button.tile", { row: i, ariaCurrent: i === state.i });
          tile.append(caption(index.ids[i], note(i)), waiting);
          return listen(tile, { click: () => choose(i) });
        })
      : el("p.quiet", "No id holds that text."),
  );
  return rows;
}

/** A strip under the chart, on its time axis, with a bar for each step. */
function strip(title, note, value, least, color) {
  const canvas = picture("strip", ({ ctx, height }) => {
    if (!state.scales) return;
    const { x, left, pitch, first, last } = state.scales;
    const steps = range(last - first + 1)
      .map((k) => first + k)
      .filter((k) => x(k) >= left && value(k) >= 0);
    const top = Math.max(least, extent(steps.map(value))[1]);
    for (const k of steps) {
      const [tall, wide] = [((height - 6) * value(k)) / top, Math.max(1, 0.7 * pitch)];
      box(ctx, color(k), x(k) - wide / 2, height - tall, wide, tall);
    }
    label(ctx, brief(top, top / 10), left - 7, 7, "right");
  });
  state.strips.push(canvas);
  return [el("h3", title, el("span.quiet", note)), canvas];
}

function surpriseStrips({ tail, bits }) {
  if (!tail) return [];
  const surprise = (k) => -Math.log10(Math.max(tail[k], 1e-9));
  const color = (k) => (tail[k] < SURPRISING ? RED : "#aab1bb");
  const [taken, blue] = [(k) => bits[k], () => "#86b8d8"];
  return [
    ...strip("Surprise", "How improbable each value was: 3 is 1 in 1,000.", surprise, 3, color),
    ...strip("Bits", "How much the model took in through its bottleneck.", taken, 1e-3, blue),
  ];
}

function about({ status, origin, skipped }) {
  const notes = [
    status && status !== "ok" && `Note: ${status}.`,
    !origin.length && "No value of this series lies after a cutoff.",
    skipped && `The first ${whole(skipped)} steps are left out of this page.`,
    TOUCH ? "Tap for values; drag and pinch to move." : "Hover for values; drag and scroll to move.",
  ];
  return notes.filter(Boolean).join(" ");
}

async function choose(i) {
  state.i = i;
  const series = await record(i);
  if (state.i !== i) return;
  Object.assign(state, { series: series.missing ? null : series, strips: [] });
  for (const tile of document.querySelectorAll(".tile")) tile.ariaCurrent = tile.row === i;
  $("name").textContent = index.ids[i];
  $("about").textContent = series.missing ?? about(series);
  $("below").replaceChildren(...(scores ? [report(i)] : surpriseStrips(series)));
  if (state.series) look(recentSteps(series, HORIZONS));
  else chart.redraw();
  document.body.ariaBusy = false;
}

/** Bring a span of steps into view, kept within the series. */
function look(steps) {
  if (state.series) state.steps = keptWithin(steps, Math.max(state.series.time.length - 1, 1));
  chart.redraw();
}

function readings(series, step) {
  const value = (number) => brief(number, state.scales.unit);
  const rows = Number.isFinite(series.y[step]) ? [["observed", value(series.y[step])]] : [];
  if (series.tail?.[step] >= 0) {
    rows.push(
      ["expected", value(series.expected[step])],
      ["chance", odds(series.tail[step])],
      ["bits", brief(series.bits[step])],
    );
  }
  const forecast = forecastsOf(series).findLast(({ origin, median }) =>
    Number.isFinite(median[step - origin]),
  );
  if (!forecast) return rows;
  const k = step - forecast.origin;
  const bounds = index.fan.levels.map((level, l) => [
    `${level}%`,
    `${value(forecast.lower[l][k])} to ${value(forecast.upper[l][k])}`,
  ]);
  return [
    ...rows,
    ["median", value(forecast.median[k])],
    ...bounds,
    ...(forecast.naive ? [["naive", value(forecast.naive[k])]] : []),
    ["steps ahead", `${k + 1}`],
  ];
}

function point(at) {
  const { ctx, height } = surface(cursor);
  $("tip").hidden = true;
  if (!at || !state.series?.time.length) return;
  const { x, first, last, stepAt } = state.scales;
  const step = clamp(Math.round(stepAt(at[0])), first, last);
  upright(ctx, x(step), 0, height - AXIS, `${INK}66`);
  showTip(
    [x(step), at[1]],
    el("b", timeText(state.series.time[step], index.fan.dated)),
    table([], readings(state.series, step)),
  );
}

function drawLegend() {
  const stroke =
    (...style) =>
    ({ ctx }) =>
      across(ctx, 1, 19, 7, ...style);
  const layers = [
    ["median", "median", stroke(BLUE, 2)],
    index.fan.levels.length && [
      "bands",
      `${index.fan.levels.map((level) => `${level}%`).join(", ")} intervals`,
      stroke(`${BLUE}40`, 11),
    ],
    scores && ["naive", "seasonal naive", stroke(AMBER, 1.3, [4, 4])],
    !scores && ["paths", "sample paths", stroke(`${BLUE}80`)],
    !scores && ["surprises", `rarer than ${odds(SURPRISING)}`, ({ ctx }) => ring(ctx, 10, 7, 4.5, RED, 1.8)],
  ];
  $("legend").append(
    el("span.chip", picture("swatch", stroke(INK, 1.4)), "observed"),
    ...layers.filter(Boolean).map(([layer, text, draw]) =>
      onToggle(
        el("button.chip", { ariaPressed: true, title: "Show or hide" }, picture("swatch", draw), text),
        () => {
          if (!state.hidden.delete(layer)) state.hidden.add(layer);
          chart.redraw();
        },
      ),
    ),
  );
}

const chart = picture("chart", (area) => {
  state.scales = state.series && drawFan(area, state.series, state.steps, state.hidden);
  for (const canvas of state.strips) canvas.redraw();
});
const cursor = el("canvas", { role: "img", ariaLabel: "The series and its forecast" });
$("plot").prepend(chart, cursor);
gestures(cursor, {
  hover: point,
  tap: point,
  ...spanGestures(
    () => state.steps,
    (x) => state.scales?.stepAt(x),
    look,
  ),
});
listen($("recent"), { click: () => state.series && look(recentSteps(state.series, HORIZONS)) });
listen($("all"), { click: () => look([0, Infinity]) });
$("order").append(...Object.keys(orders).map((name) => new Option(name)));
const chooseFirst = () => drawList().slice(0, 1).forEach(choose);
listen($("order"), { change: chooseFirst });
listen($("search"), { input: drawList, keydown: ({ key }) => key === "Enter" && chooseFirst() });
document.body.classList.toggle("single", index.given === 1);
drawLegend();
chooseFirst();
