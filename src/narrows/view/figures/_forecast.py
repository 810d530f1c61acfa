"""Forecasts, backtests and incidents as figures."""

import itertools
import textwrap

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter

from narrows.data import Panel
from narrows.view.content import (
    PALETTE,
    ForecastContent,
    Forecasts,
    Scores,
    channel_names,
    wall_clock,
)
from narrows.view.figures._explanation import draw_explanation, lane_heights
from narrows.view.figures._style import (
    AMBER,
    BLUE,
    INK,
    NARROW,
    PLAIN,
    QUIET,
    RED,
    RULE,
    clipped,
    date_axis,
    em,
    figure_width,
    frame,
    key,
    legend_columns,
    time_label,
)

_BAND = 0.17
#: The least history that is drawn before a forecast, and on either side of an incident.
_LEAST_STEPS = 48


def draw_forecast(figure: Figure, content: ForecastContent, rows: np.ndarray) -> None:
    panel = content.panel
    forecasts = content.forecasts
    scores = content.scores
    explanation = content.explanation() if content.explanation and content.has_causes else None
    incidents = content.incidents() if content.incidents and content.only_incidents else None
    ems = figure_width() / em()
    columns = 2 if (len(rows) > 2 or scores) and ems > 1.3 * NARROW else 1
    heights = [min(15, 4 + ems / 4), *(lane_heights(explanation) if explanation else ())]
    series_lines = -(-len(rows) // columns)
    lines = series_lines + (2 // columns if scores else 0)
    figure.set_size_inches(figure_width(), em() * (8 + sum(heights) * lines))
    # The title and the time axis take part of the first lane's height.
    ratios = [heights[0] - 4 * (lines > 1), *heights[1:]]
    grid = figure.add_gridspec(lines * len(heights), columns, height_ratios=ratios * lines)
    items = _legend_items(content)
    for k, row in enumerate(rows):
        top = len(heights) * (k // columns)
        column = slice(None) if len(rows) == 1 else k % columns
        ax, *lanes = (figure.add_subplot(grid[top + n, column]) for n in range(len(heights)))
        for lane in lanes:
            lane.sharex(ax)
        frame(ax, "", channel_names(panel)[0], _heading(content, row, int(1.3 * ems / columns)))
        if incidents is not None:
            times = _incidents(ax, panel, row, incidents[incidents["series"] == row])
        else:
            history = max(4 * forecasts.h, _LEAST_STEPS) // (2 if explanation else 1)
            (start,), (stop,) = forecasts.extent(panel, np.array([row]), history)
            times = _observed(ax, panel, row, start, stop)
            _fans(ax, forecasts, row, times, start)
        if explanation:
            past = slice(panel.offsets[row] + start, panel.offsets[row + 1])
            styles = explanation.styles(panel)
            items |= draw_explanation(ax, lanes, explanation, styles, row, past, times)
        *upper, lowest = [ax, *(lane for lane in lanes if lane.get_visible())]
        lowest.set_xlabel(clipped(time_label(panel, times[0])), fontsize="small", **PLAIN)
        for lane in upper:
            lane.tick_params(labelbottom=False)
    if scores:
        errors, coverage = (figure.add_subplot(grid[series_lines * columns + k]) for k in (0, 1))
        _by_lead(errors, coverage, scores, forecasts)
    entries = [(handle, name) for name, handle in items.items()]
    key(figure, entries, loc="outside lower center", ncols=legend_columns(entries, 0.85 * ems))
    if (len(rows) > 1 or scores) and content.title:
        figure.suptitle(clipped(content.title, int(1.2 * ems)), x=0.01, ha="left", **PLAIN)


def _legend_items(content: ForecastContent) -> dict[str, Artist]:
    items: dict[str, Artist] = {"observed": Line2D([], [], color=INK, lw=1)}
    if content.only_incidents:
        expected = Line2D([], [], color=BLUE, ls="", marker="|", mew=4, ms=9)
        shade = Patch(color=RED, alpha=_BAND, lw=0)
        return items | {"incident": shade, "expected at its worst (99%)": expected}
    items["median"] = Line2D([], [], color=BLUE)
    for k, level in enumerate(levels := content.forecasts.levels):
        alpha = 1 - (1 - _BAND) ** (len(levels) - k)
        items[f"{level:g}% interval"] = Patch(color=BLUE, alpha=alpha, lw=0)
    if content.scores:
        items["seasonal naive"] = Line2D([], [], color=AMBER, lw=1, ls="--")
    return items


def _heading(content: ForecastContent, row: int, letters: int) -> str:
    """The id and a note, on two lines if they have more than ``letters``."""
    name = clipped(content.panel.ids[row], letters)
    note = ""
    if content.status is not None and content.status[row] != "ok":
        note = str(content.status[row])
    if content.scores and row in content.scores.by_series.index:
        errors = content.scores.by_series.xs("MASE", axis=1, level=1).loc[row].to_numpy()
        if np.isfinite(errors).all():
            note = f"error {errors[0]:.2f}, naive {errors[1]:.2f}"
    if len(name) + len(note) < letters:
        return f"{name}: {note}" if note else name
    return "\n".join([name, *textwrap.wrap(note, letters)])


def _observed(ax: Axes, panel: Panel, row: int, start: int, stop: int) -> np.ndarray:
    """Draw the values from ``start``, and return the times up to ``stop``, which may lie ahead."""
    times = wall_clock(panel.stamps(row, np.arange(start, stop))).to_numpy()
    values = panel.cut([row], start, stop).values[:, 0]
    alone = pd.Series(values).rolling(3, center=True, min_periods=0).count().to_numpy() == 1
    ax.plot(times[: len(values)], values, ".-", color=INK, lw=0.9, ms=2, markevery=alone, zorder=3)
    ax.grid(axis="y", color=RULE)
    ax.set_axisbelow(True)
    ax.margins(x=0.01)
    if panel.dated:
        date_axis(ax)
    return times


def _incidents(ax: Axes, panel: Panel, row: int, own: pd.DataFrame) -> np.ndarray:
    """The worst of a series' incidents beside what is usual, and any others that fall in view."""
    stamps = panel.stamps(row, np.arange(length := panel.lengths[row]))
    first, last, worst = (stamps.searchsorted(own[name]) for name in ("start", "end", "worst"))
    start = 0
    stop = length
    if len(own):
        margin = max(2 * (last[0] - first[0]), _LEAST_STEPS)
        start = max(first[0] - margin, 0)
        stop = min(last[0] + margin + 1, length)
    times = _observed(ax, panel, row, start, stop)
    for k in np.flatnonzero((last >= start) & (first < stop)):
        ends = times[np.clip([first[k], last[k]], start, stop - 1) - start]
        ax.axvspan(*ends, color=RED, alpha=_BAND, lw=3)
        top = ax.get_xaxis_transform()
        ax.text(ends[0], 0.98, f" {own['kind'].iloc[k]}", transform=top, color=RED, va="top")
        if start <= worst[k] < stop:
            at = times[worst[k] - start]
            expected = own[["low", "high"]].to_numpy()[k]
            ax.plot([at, at], expected, "_-", color=BLUE, lw=3, mew=2, zorder=4)
    return times


def _fans(ax: Axes, forecasts: Forecasts, row: int, times: np.ndarray, start: int) -> None:
    own = forecasts.within(row, row)
    for w in own.start + np.flatnonzero(forecasts.apart(own)):
        ahead = times[forecasts.origin[w] - start :][: forecasts.h]
        point = "o" if forecasts.h == 1 else ""
        for lower, upper in zip(forecasts.lower[w], forecasts.upper[w], strict=True):
            # The outline is what shows of a band one step long.
            ax.fill_between(ahead, lower, upper, color=BLUE, alpha=_BAND, lw=7 * (forecasts.h == 1))
        ax.plot(ahead, forecasts.median[w], color=BLUE, lw=1.4, marker=point, ms=3, zorder=2.5)
        if forecasts.naive is not None:
            ax.plot(ahead, forecasts.naive[w], color=AMBER, lw=0.9, ls="--", marker=point, ms=3)
        if forecasts.naive is not None and forecasts.h > 1:
            ax.axvline(ahead[0], color=QUIET, lw=0.5, ls=":")


def _by_lead(errors: Axes, coverage: Axes, scores: Scores, forecasts: Forecasts) -> None:
    model, naive = scores.summary.index
    table = scores.by_lead
    dot = "." if forecasts.h <= 12 else ""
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
