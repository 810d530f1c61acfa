// A backtest's scores: a table beside the naive forecast's, and the coverage at each lead.

import { chart } from "../chart/chart.js";
import { backdrop, curve } from "../chart/layers.js";
import { AMBER, BLUE, horizontalLine, INK } from "../common/canvas.js";
import { el, table } from "../common/dom.js";
import { formatPercent } from "../common/format.js";
import { range } from "../common/numbers.js";
import { index } from "../common/store.js";

export const scores = index.scores;

function scoreText(name, value) {
  if (!Number.isFinite(value)) return "–";
  return name.startsWith("coverage") ? `${(100 * value).toFixed(1)}%` : value.toFixed(value < 100 ? 3 : 0);
}

function scoreTable(i) {
  const rows = scores.names.map((name, k) => {
    const values = [
      ...scores.bySeries.map((model) => model[name][i]),
      ...scores.overall.map((model) => model[k]),
    ];
    const miss = (value) =>
      name.startsWith("coverage") ? Math.abs(value - name.split(" ")[1] / 100) : value;
    const isBetter = (c) => !name.startsWith("width") && miss(values[c]) < miss(values[c ^ 1]);
    return [name, ...values.map((value, c) => el(isBetter(c) ? "b" : "span", scoreText(name, value)))];
  });
  const node = table(["", scores.models[0], "naive", scores.models[0], "naive"], rows);
  node.prepend(
    el(
      "tr",
      el("th"),
      ["This series", "All series"].map((text) => el("th", { colSpan: 2 }, text)),
    ),
  );
  return node;
}

/** A lane for each level, so that no line can be taken for that of another level. */
function coverageChart() {
  const x = range(index.fan.h).map((k) => k + 1);
  const lanes = index.fan.levels.map((level) => {
    const [ours, naive] = scores.byLead.map((model) => model[`coverage ${level}`]);
    const line = (name, y, style) => curve({ name, group: name, x, y, format: formatPercent, ...style });
    const aim = ({ ctx, left, right, y }) => horizontalLine(ctx, left, right, y(level / 100), INK, 1, [1, 3]);
    return {
      name: `${level}% range`,
      note: "",
      include: [level / 100, 1],
      format: formatPercent,
      layers: [
        backdrop(aim),
        line("seasonal naive", naive, { color: AMBER, width: 1.2, dash: [4, 4] }),
        line("forecast", ours, { color: BLUE, width: 2 }),
      ],
    };
  });
  return chart({ axis: { name: "steps ahead" }, lanes, label: "Coverage by steps ahead" });
}

export function scoreReport(i) {
  const titled = (title, note, content) => el("div", el("h3", title, el("span.quiet", note)), content);
  return el(
    "div.report",
    titled("Scores", "Better in bold. Errors and widths are in seasonal differences.", scoreTable(i)),
    titled("Coverage by steps ahead", "Share of all values inside each interval.", coverageChart()),
  );
}
