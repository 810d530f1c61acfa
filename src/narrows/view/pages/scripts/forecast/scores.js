// A backtest's scores: a table beside the naive forecast's, and the coverage at each lead.

import { chart } from "../chart/chart.js";
import { backdrop, curve, points } from "../chart/layers.js";
import { AMBER, BLUE, horizontalLine, INK, RED } from "../common/canvas.js";
import { el, table } from "../common/dom.js";
import { formatEstimate, formatPercent } from "../common/format.js";
import { range } from "../common/numbers.js";
import { index } from "../common/store.js";

export const scores = index.scores;

const [TOO_MANY_MISSES, STANDARD_ERRORS] = [1.5, 2];
const countOf = ({ valuesByLead }) => valuesByLead.reduce((sum, count) => sum + count);

/** A range fails if far more of `count` values fall outside it than should, and than chance explains. */
function fails(share, level, count) {
  const aim = 1 - level / 100;
  const chance = STANDARD_ERRORS * Math.sqrt((aim * (1 - aim)) / count);
  return 1 - share > Math.max(TOO_MANY_MISSES * aim, aim + chance) + 1e-9;
}

function plainName(name) {
  const [kind, level] = name.split(" ");
  const names = {
    MASE: "Error (MASE)",
    quantile: "Error of the ranges (quantile loss)",
    WAPE: "Error as a share (WAPE)",
    bias: "Too high or too low (bias)",
    coverage: `Values inside the ${level}% range`,
    width: `Width of the ${level}% range`,
  };
  return names[kind] ?? name;
}

function scoreText(name, value) {
  if (!Number.isFinite(value)) return "–";
  return /^(coverage|WAPE|bias)/.test(name)
    ? `${name === "bias" && value > 0 ? "+" : ""}${(100 * value).toFixed(1)}%`
    : value < 100
      ? value.toFixed(3)
      : formatEstimate(value);
}

function scoreTable(i, tier, tierName) {
  const rows = scores.names.map((name, k) => {
    const values = [
      ...scores.bySeries.map((model) => model[name][i]),
      ...tier.overall.map((model) => model[k]),
    ];
    const [kind, level] = name.split(" ");
    // Neither a narrower range nor one that holds more is thereby the better.
    const better = (value, other) =>
      !["coverage", "width"].includes(kind) && Math.abs(value) < Math.abs(other);
    const cell = (value, c, _, text = scoreText(name, value)) => {
      if (kind === "coverage" && fails(value, level, c < 2 ? scores.valuesBySeries[i] : countOf(tier)))
        return el("span.failing", text, el("small", "too few"));
      return el(better(value, values[c ^ 1]) ? "b" : "span", text);
    };
    return [plainName(name), ...values.map(cell)];
  });
  const node = table(["", "forecast", "naive", "forecast", "naive"], rows);
  node.prepend(
    el(
      "tr",
      el("th"),
      ["This series", tierName].map((text) => el("th", { colSpan: 2 }, text)),
    ),
  );
  return node;
}

/** A lane for each level, so that no line can be taken for that of another level. */
function coverageChart(tier) {
  const x = range(index.fan.h).map((k) => k + 1);
  const lanes = index.fan.levels.map((level) => {
    const [ours, naive] = tier.byLead.map((model) => model[`coverage ${level}`]);
    const overall = tier.overall[0][scores.names.indexOf(`coverage ${level}`)];
    const failing = ours.map((share, k) => (fails(share, level, tier.valuesByLead[k]) ? share : NaN));
    const line = (name, y, style) => curve({ name, group: name, x, y, format: formatPercent, ...style });
    const aim = ({ ctx, left, right, y }) => horizontalLine(ctx, left, right, y(level / 100), INK, 1, [1, 3]);
    return {
      name: `${level}% range`,
      note: `${formatPercent(overall)} inside, aiming at ${level}% (dotted)${fails(overall, level, countOf(tier)) ? ": too few" : ""}`,
      include: [level / 100, 1],
      format: formatPercent,
      layers: [
        backdrop(aim),
        line("seasonal naive", naive, { color: AMBER, width: 1.2, dash: [4, 4] }),
        line("forecast", ours, { color: BLUE, width: 2 }),
        points({ x, y: failing, color: RED, radius: 3.2, group: "too few inside", order: 1 }),
      ],
    };
  });
  return chart({
    axis: { name: index.fan.period ? "periods ahead" : "steps ahead" },
    lanes,
    label: "Coverage by steps ahead",
  });
}

/** The scores of series `i`, beside those of its own tier. */
export function scoreReport(i) {
  const t = index.tiers?.of[i] ?? 0;
  const tier = scores.byTier[t];
  const tierName = t < scores.byTier.length - 1 ? `Tier “${index.tiers.names[t]}”` : "All series";
  const titled = (title, note, content) => el("div", el("h3", title, el("span.quiet", note)), content);
  return el(
    "div.report",
    titled(
      "Scores",
      "The smaller error is in bold. An error of 1 is what repeating the last season (naive) made in the past.",
      scoreTable(i, tier, tierName),
    ),
    titled(
      "Do the ranges hold?",
      `${tierName}: the share of values inside each (coverage).`,
      coverageChart(tier),
    ),
  );
}
