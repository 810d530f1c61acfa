"""A map as a figure, with example series drawn in place."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

from narrows.data import Panel
from narrows.view.content import (
    MARKERS,
    NOVELTY_EDGES,
    Legend,
    MapContent,
    band_colors,
    legend,
    shorten,
)
from narrows.view.figures._light_curves import draw_light_curve
from narrows.view.figures._style import INK, PLAIN, QUIET, clipped, frame, key

MAP_SIZE = (9.6, 6.0)
_ASPECT = 1.5
#: Examples sit in a grid of slots over the axes. The points leave its outer columns empty.
_SLOTS = np.array([6, 7])
_EXAMPLES = 12
_ROUNDS = 9
#: Points closer than this share of the axes are one place.
_SAME_PLACE = 1e-6


def draw_map(ax: Axes, content: MapContent) -> None:
    rows = np.flatnonzero(np.isfinite(content.z).all(axis=1))
    if content.color is None:
        colors = legend(pd.Series(content.novelty), NOVELTY_EDGES)
    else:
        colors = legend(content.columns[content.color])
    hollow = content.is_new & ~content.is_new[rows].all()
    # Shuffled, so that no class covers another just by coming later in the data.
    shuffled, given = np.random.default_rng(0).permutation(rows), len(content.panel or ())
    _scatter(
        ax,
        content.z,
        np.r_[shuffled[shuffled >= given], shuffled[shuffled < given]],
        colors,
        hollow,
    )
    items = [(_handle(e.color, e.marker), e.label) for e in colors.entries]
    if hollow[rows].any():
        items += [(_handle(INK), "fitted"), (_handle(INK, markerfacecolor="white"), "new")]
    curves = content.panel.curves if content.panel else None
    if curves is not None and len(curves.bands) > 1:
        inks = zip(band_colors(len(curves.bands)), curves.bands, strict=True)
        items += [(_handle(ink, "|"), f"band {band}") for ink, band in inks]
    name = "novelty" if content.color is None else str(content.color)
    key(ax, items, name, loc="upper left", bbox_to_anchor=(1, 1), handletextpad=0.1)
    frame(ax, "z1", "z2", clipped(content.title, 80))
    if not len(rows):
        return
    if content.windows and len(content.windows.recordings) == 1:
        ax.plot(*content.z[: len(content.windows.start)].T, color=INK, alpha=0.2, lw=0.5, zorder=0)

    low, high = content.z[rows].min(axis=0), content.z[rows].max(axis=0)
    filled = [0.92 if content.panel is None else 0.96 * (1 - 2 / _SLOTS[0]), 0.92]
    size = (((high - low) / filled / [_ASPECT, 1]).max() or 1) * np.array([_ASPECT, 1])
    corner = (low + high - size) / 2
    ax.set(xlim=corner[0] + [0, size[0]], ylim=corner[1] + [0, size[1]], aspect="equal")
    if content.panel is not None:
        _examples(ax, content.panel, (content.z - corner) / size, rows, colors)


def _handle(color: str, marker: str = "o", **style: str) -> Line2D:
    return Line2D([], [], color=color, marker=marker, markersize=5, linestyle="", **style)  # type: ignore[arg-type]


def _scatter(ax: Axes, z: np.ndarray, rows: np.ndarray, colors: Legend, hollow: np.ndarray) -> None:
    _, inks, markers = (np.array(part)[colors.codes] for part in zip(*colors.entries, strict=True))
    area = 12_000 / np.clip(len(rows), 600, 8000)
    for marker in MARKERS:
        if len(own := rows[markers[rows] == marker]):
            ax.scatter(
                z[own, 0],
                z[own, 1],
                s=area,
                marker=marker,
                facecolors=np.where(hollow[own], "#ffffff", inks[own]),
                edgecolors=inks[own],
                linewidths=hollow[own] * np.sqrt(area) / 5,
                alpha=0.85,
                rasterized=len(rows) > 10_000,
            )


def _typical(points: np.ndarray, classes: np.ndarray) -> list[int]:
    """Points that stand for the rest: in each k-means cluster, the middle of its largest class."""
    # Each seed is the point farthest from those before it, so that a small group gets one too.
    seeds = points[:1]
    while len(seeds) < _EXAMPLES and (gaps := cdist(points, seeds).min(axis=1)).max() > _SAME_PLACE:
        seeds = np.r_[seeds, points[[gaps.argmax()]]]
    # With more threads, OpenMP can hang in a process that is forked later.
    with threadpool_limits(1, "openmp"):
        group = KMeans(len(seeds), init=seeds, max_iter=_ROUNDS, tol=0).fit_predict(points)
    chosen = []
    for k in np.unique(group):
        own = np.flatnonzero((group == k) & (classes == np.bincount(classes[group == k]).argmax()))
        chosen.append(own[cdist(points[own], [points[own].mean(axis=0)]).argmin()])
    return chosen


def _assign(points: np.ndarray, centres: np.ndarray) -> list[tuple[int, int]]:
    """Pair points with slots by short lines, none of which passes under another example."""
    costs = cdist(points * [_ASPECT, 1], centres * [_ASPECT, 1]) ** 2
    along = np.linspace(0, 1, 40)[:, None, None]
    for _ in range(30):
        i, slot = linear_sum_assignment(costs)
        lines = points[i] + along * (centres[slot] - points[i])
        under = (np.abs(lines[:, :, None] - centres[slot]) * _SLOTS < [0.44, 0.4]).all(axis=3)
        hidden = under.any(axis=0).sum(axis=1) > 1
        costs[i[hidden], slot[hidden]] += 1
        if not hidden.any():
            break
    return list(zip(i[~hidden], slot[~hidden], strict=True))


def _examples(ax: Axes, panel: Panel, at: np.ndarray, rows: np.ndarray, colors: Legend) -> None:
    """Give typical series the nearest empty slots; ``at`` is in fractions of the axes."""
    given = rows[rows < len(panel)]
    if not len(given):
        return
    chosen = given[_typical(at[given] * [_ASPECT, 1], colors.codes[given] * (not colors.ordered))]
    covered = np.histogramdd(at[rows], bins=_SLOTS, range=[(0, 1), (0, 1)])[0]
    centres = (np.argwhere(covered == 0) + 0.5) / _SLOTS
    size = np.array([0.88, 0.66]) / _SLOTS
    for i, slot in _assign(at[chosen], centres):
        row, centre, entry = chosen[i], centres[slot], colors.entries[colors.codes[chosen[i]]]
        ax.plot(*np.c_[at[row], centre], color=QUIET, lw=0.5, transform=ax.transAxes)
        ax.plot(*at[row], "o", ms=7, mfc="none", mec=INK, mew=0.7, transform=ax.transAxes)
        inset = ax.inset_axes((*(centre - size / 2), *size), xticks=[], yticks=[])
        inset.spines[:].set(color="#d3d8de", linewidth=0.6)
        if (series := panel.take([row])).curves is None:
            _draw_series(inset, series, INK if colors.ordered else entry.color)
        else:
            draw_light_curve(inset, series.curves)
        name = panel.ids[row] if colors.ordered else entry.label
        inset.set_title(clipped(name, 22), loc="left", fontsize=7, pad=2, **PLAIN)


def _draw_series(inset: Axes, series: Panel, color: str) -> None:
    values = shorten(series.values, series.offsets, 600)[0]
    span = np.fmax.reduce(values) - np.fmin.reduce(values)
    lanes = (values - np.fmin.reduce(values)) / np.where(span > 0, span, 1) - np.arange(len(span))
    inset.plot(lanes, color=color, lw=0.45)
    inset.margins(0.02, 0.08)
