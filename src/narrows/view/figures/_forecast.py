"""Forecasts and backtests as figures."""

import itertools
import textwrap

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter

from narrows.data import Panel
from narrows.view.content import PALETTE, ForecastContent, Forecasts, Scores, time_name, wall_clock
from narrows.view.figures._style import (
    AMBER,
    BLUE,
    INK,
    NARROW,
    PLAIN,
    QUIET,
    RULE,
    clipped,
    date_axis,
    em,
    figure_width,
    frame,
    key,
    legend_columns,
)

_BAND = 0.17


def draw_forecast(figure: Figure, content: ForecastContent, rows: np.ndarray) -> None:
    panel, forecasts, scores = content.panel, content.forecasts, content.scores
    zone, ems = panel.timeline.clock.zone, figure_width() / em()
    time = time_name(panel) + (f" ({zone})" if zone else "")
    columns = 2 if (len(rows) > 2 or scores) and ems > 1.3 * NARROW else 1
    series_lines = -(-len(rows) // columns)
    lines = series_lines + (2 // columns if scores else 0)
    figure.set_size_inches(figure_width(), em() * (8 + min(15, 4 + ems / 4) * lines))
    grid = figure.add_gridspec(lines, columns)
    for k, row in enumerate(rows):
        ax = figure.add_subplot(grid[0, :] if len(rows) == 1 else grid[k])
        _series(ax, panel, forecasts, row)
        frame(
            ax,
            time,
            panel.quantity or panel.schema.targets[0],
            _heading(content, row, int(1.3 * ems / columns)),
        )
    items = [(Line2D([], [], color=INK, lw=1), "observed"), (Line2D([], [], color=BLUE), "median")]
    for k, level in enumerate(forecasts.levels):
        shade = 1 - (1 - _BAND) ** (len(forecasts.levels) - k)
        items.append((Patch(color=BLUE, alpha=shade, lw=0), f"{level:g}% interval"))  # type: ignore[arg-type]
    if scores:
        items.append((Line2D([], [], color=AMBER, lw=1, ls="--"), "seasonal naive"))
        errors, coverage = (figure.add_subplot(grid[series_lines * columns + k]) for k in (0, 1))
        _by_lead(errors, coverage, scores, forecasts)
    key(figure, items, loc="outside lower center", ncols=legend_columns(items, 0.85 * ems))
    if len(figure.axes) > 1 and content.title:
        figure.suptitle(clipped(content.title, int(1.2 * ems)), x=0.01, ha="left", **PLAIN)


def _heading(content: ForecastContent, row: int, letters: int) -> str:
    """The id and a note, on two lines if they have more than ``letters``."""
    name, note = clipped(content.panel.ids[row], letters), ""
    if content.status is not None and content.status[row] != "ok":
        note = str(content.status[row])
    if content.scores and row in content.scores.by_series.index:
        errors = content.scores.by_series.xs("MASE", axis=1, level=1).loc[row].to_numpy()
        if np.isfinite(errors).all():
            note = f"error {errors[0]:.2f}, naive {errors[1]:.2f}"
    if len(name) + len(note) < letters:
        return f"{name}: {note}" if note else name
    return "\n".join([name, *textwrap.wrap(note, letters)])


def _series(ax: Axes, panel: Panel, forecasts: Forecasts, row: int) -> None:
    (start,), (stop,) = forecasts.extent(panel, np.array([row]), max(4 * forecasts.h, 48))
    times = wall_clock(panel.stamps(row, np.arange(start, stop))).to_numpy()
    values = panel.cut([row], start, stop).values[:, 0]
    alone = pd.Series(values).rolling(3, center=True, min_periods=0).count().to_numpy() == 1
    ax.plot(times[: len(values)], values, ".-", color=INK, lw=0.9, ms=2, markevery=alone, zorder=3)
    own = forecasts.within(row, row)
    for w in own.start + np.flatnonzero(forecasts.apart(own)):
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
    for level, color in zip(forecasts.levels, itertools.cycle(PALETTE[0][2:])):
        coverage.plot(table[model, f"coverage {level:g}"], color=color, marker=dot)
        coverage.axhline(level / 100, color=color, lw=0.9, ls=":")
    lines = zip(coverage.lines[::2], forecasts.levels, strict=True)
    if named := [(line, f"{level:g}% interval") for line, level in lines]:
        key(coverage, named, loc="lower left", ncols=2, borderpad=0, handlelength=1)
    coverage.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    coverage.set_ylim(max(coverage.get_ylim()[0] - 0.2, 0), 1.01)
    overall = "error {:.2f}, naive {:.2f}".format(*scores.summary["MASE"])
    frame(errors, "steps ahead", "error (MASE)", f"All series: {overall}")
    frame(coverage, "steps ahead", "coverage", "Values inside (dotted: the aim)")
    for ax in (errors, coverage):
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
