"""Forecasts and backtests as figures."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter

from narrows.data import Panel
from narrows.view.content import ForecastContent, Forecasts, Scores, wall_clock
from narrows.view.figures._style import (
    AMBER,
    BLUE,
    INK,
    PLAIN,
    QUIET,
    RULE,
    clipped,
    date_axis,
    frame,
    key,
)

_BAND = 0.17


def draw_forecast(figure: Figure, content: ForecastContent, rows: np.ndarray) -> None:
    panel, forecasts, scores = content.panel, content.forecasts, content.scores
    time = panel.schema.time_col
    time = ("date" if panel.dated else "time") if time == "ds" else time
    columns = 2 if len(rows) > 2 or scores else 1
    lines = -(-len(rows) // columns)
    figure.set_size_inches(9.6, 1.3 + 2.1 * (lines + bool(scores)))
    grid = figure.add_gridspec(lines + bool(scores), columns)
    for k, row in enumerate(rows):
        ax = figure.add_subplot(grid[0, :] if len(rows) == 1 else grid[k])
        _series(ax, panel, forecasts, row)
        frame(ax, time, panel.quantity or panel.schema.targets[0], _heading(content, row))
    items = [(Line2D([], [], color=INK, lw=1), "observed"), (Line2D([], [], color=BLUE), "median")]
    for k, level in enumerate(forecasts.levels):
        shade = 1 - (1 - _BAND) ** (len(forecasts.levels) - k)
        items.append((Patch(color=BLUE, alpha=shade, lw=0), f"{level:g}% interval"))  # type: ignore[arg-type]
    if scores:
        items.append((Line2D([], [], color=AMBER, lw=1, ls="--"), "seasonal naive"))
        _by_lead(
            figure.add_subplot(grid[-1, 0]), figure.add_subplot(grid[-1, 1]), scores, forecasts
        )
    key(figure, items, loc="outside lower center", ncols=min(len(items), 6))
    if len(figure.axes) > 1 and content.title:
        figure.suptitle(clipped(content.title, 80), x=0.01, ha="left", **PLAIN)


def _heading(content: ForecastContent, row: int) -> str:
    name = clipped(content.panel.ids[row], 30)
    if content.scores and row in content.scores.by_series.index:
        errors = content.scores.by_series.xs("MASE", axis=1, level=1).loc[row].to_numpy()
        if np.isfinite(errors).all():
            return f"{name}: MASE {errors[0]:.2f}, naive {errors[1]:.2f}"
    if content.status is not None and content.status[row] != "ok":
        return f"{name} ({clipped(content.status[row])})"
    return name


def _series(ax: Axes, panel: Panel, forecasts: Forecasts, row: int) -> None:
    (start,), (stop,) = forecasts.extent(panel, np.array([row]), max(4 * forecasts.h, 48))
    times = wall_clock(panel.stamps(row, np.arange(start, stop))).to_numpy()
    values = panel.cut([row], start, stop).values[:, 0]
    alone = pd.Series(values).rolling(3, center=True, min_periods=0).count().to_numpy() == 1
    ax.plot(times[: len(values)], values, ".-", color=INK, lw=0.9, ms=2, markevery=alone, zorder=3)
    for w in range(len(forecasts.series))[forecasts.within(row, row)]:
        ahead, point = (
            times[forecasts.origin[w] - start :][: forecasts.h],
            "o" if forecasts.h == 1 else "",
        )
        for lower, upper in zip(forecasts.lower[w], forecasts.upper[w], strict=True):
            # The outline is what shows of a band one step long.
            ax.fill_between(ahead, lower, upper, color=BLUE, alpha=_BAND, lw=7 * (forecasts.h == 1))
        ax.plot(ahead, forecasts.median[w], color=BLUE, lw=1.4, marker=point, ms=3, zorder=2.5)
        if forecasts.naive is not None:
            ax.plot(ahead, forecasts.naive[w], color=AMBER, lw=0.9, ls="--", marker=point, ms=3)
        if forecasts.naive is not None and forecasts.h > 1:
            ax.axvline(ahead[0], color=QUIET, lw=0.5, ls=":")
    ax.grid(axis="y", color=RULE)
    ax.set_axisbelow(True)
    ax.margins(x=0.01)
    if panel.dated:
        date_axis(ax)


def _by_lead(errors: Axes, coverage: Axes, scores: Scores, forecasts: Forecasts) -> None:
    model, naive = scores.summary.index
    table, dot = scores.by_lead, "." if forecasts.h <= 12 else ""
    errors.plot(table[model, "MASE"], color=BLUE, marker=dot)
    errors.plot(table[naive, "MASE"], color=AMBER, marker=dot, lw=1, ls="--")
    errors.set_ylim(0, 1.05 * errors.get_ylim()[1])
    for level in forecasts.levels:
        coverage.plot(table[model, f"coverage {level:g}"], color=BLUE, marker=dot)
        coverage.axhline(level / 100, color=QUIET, lw=0.7, ls=":")
    coverage.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    coverage.set_ylim(max(coverage.get_ylim()[0] - 0.1, 0), 1.01)
    overall = "MASE {:.2f}, naive {:.2f}".format(*scores.summary["MASE"])
    frame(errors, "steps ahead", "MASE", f"All series: {overall}")
    frame(coverage, "steps ahead", "coverage", "Values inside each interval (dotted: the aim)")
    for ax in (errors, coverage):
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
