// A backtest's scores: a table beside the naive forecast's, and the coverage at each lead.

import { TIME_AXIS_HEIGHT, timeAxis, timeTicks, valueAxis } from "../common/axes.js";
import { AMBER, BLUE, horizontalLine, INK, label, line, liveCanvas } from "../common/canvas.js";
import { el, table } from "../common/dom.js";
import { formatPercent } from "../common/format.js";
import { extent, range } from "../common/numbers.js";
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

function drawCoverage(area) {
  const { ctx, width, height } = area;
  const { h, levels } = index.fan;
  const [ours, naive] = scores.byLead.map((model) => levels.map((level) => model[`coverage ${level}`]));
  const low = Math.max(
    0,
    extent(
      ...ours,
      ...naive,
      levels.map((level) => level / 100),
    )[0] - 0.05,
  );
  const y = (share) => 8 + ((1 - share) / (1 - low)) * (height - TIME_AXIS_HEIGHT - 8);
  const left = valueAxis(area, low, 1, y, formatPercent);
  const x = (k) => left + ((k + 0.5) / h) * (width - left - 52);
  levels.forEach((level, l) => {
    horizontalLine(ctx, left, width - 52, y(level / 100), INK, 1, [1, 3]);
    label(ctx, `aim ${level}%`, width, y(level / 100), "right");
    line(ctx, h, x, (k) => y(naive[l][k]), AMBER, h > 1 ? 1.2 : 6, [4, 4]);
    line(ctx, h, x, (k) => y(ours[l][k]), BLUE, h > 1 ? 2 : 6);
  });
  timeAxis(area, timeTicks(range(h + 1), false, 0, h, 7), (lead) => x(lead - 1));
}

export function scoreReport(i) {
  const titled = (title, note, content) => el("div", el("h3", title, el("span.quiet", note)), content);
  return el(
    "div.report",
    titled("Scores", "Better in bold. Errors and widths are in seasonal differences.", scoreTable(i)),
    titled(
      "Coverage by steps ahead",
      "Share of all values inside each interval.",
      liveCanvas("coverage", drawCoverage),
    ),
  );
}
