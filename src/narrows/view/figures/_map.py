"""A map as a figure, with example series drawn in place."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

from narrows.data import Panel
from narrows.view.content import (
    MARKERS,
    Legend,
    MapContent,
    shorten,
    time_text,
)
from narrows.view.figures._alerts import name_alerts, ring_alerts
from narrows.view.figures._light_curves import band_greys, draw_light_curve
from narrows.view.figures._style import (
    INK,
    LETTER,
    NARROW,
    PLAIN,
    QUIET,
    clipped,
    em,
    figure_width,
    frame,
    keep_inside,
    key_outside,
    width_in_ems,
)

_ASPECT = 1.5
#: Examples sit in a grid of slots over the axes. The points leave its outer columns empty.
_SLOTS, _NARROW_SLOTS = np.array([6, 7]), np.array([4, 4])
_EXAMPLES = 12
_NARROW_EXAMPLES = 4
_OPACITY = 0.85
_ROUNDS = 9
#: Points closer than this share of the axes are one place.
_SAME_PLACE = 1e-6


def map_size() -> tuple[float, float]:
    """A narrow figure is taller, since its legend lies below."""
    width = figure_width()
    return width, (0.625 * width if width / em() > 1.3 * NARROW else 0.6 * width + 12 * em())


def draw_map(ax: Axes, content: MapContent, examples: int | None = None) -> None:
    """Draw the points and up to ``examples`` series, by default as many as suit the width."""
    narrow = width_in_ems(ax) < NARROW
    slots = _NARROW_SLOTS if narrow else _SLOTS
    if examples is None:
        examples = _NARROW_EXAMPLES if narrow else _EXAMPLES
    _draw_points(ax, content, slots, examples if content.panel is not None else 0)
    keep_inside(ax)


def _draw_points(ax: Axes, content: MapContent, slots: np.ndarray, examples: int) -> None:
    rows = np.flatnonzero(np.isfinite(content.z).all(axis=1))
    colors = content.legend_of(content.color)
    hollow = content.is_new & ~content.is_new[rows].all()
    area = 12_000 * min(width_in_ems(ax) / NARROW, 1) ** 2 / np.clip(len(rows), 600, 8000)
    for layer in _layers(content, rows, hollow):
        _scatter(ax, content.z, layer, colors, hollow, area)
    items = [(_handle(e.color, e.marker), e.label) for e in colors.entries]
    if hollow[rows].any():
        items += [(_handle(INK), "fitted"), (_handle(INK, markerfacecolor="white"), "new")]
    items += ring_alerts(ax, content, area)
    curves = content.panel.curves if content.panel else None
    if curves is not None and len(curves.bands) > 1:
        inks = zip(band_greys(len(curves.bands)), curves.bands, strict=True)
        items += [(_handle(ink, "."), f"band {band}") for ink, band in inks]
    name = "novelty" if content.color is None else str(content.color)
    key_outside(ax, items, name)
    frame(ax, "z1", "z2", clipped(content.title, int(1.4 * width_in_ems(ax))))
    if not len(rows):
        return
    if content.windows and len(content.windows.recordings) == 1:
        ax.plot(*content.z[: len(content.windows.start)].T, color=INK, alpha=0.2, lw=0.5, zorder=0)

    low = content.z[rows].min(axis=0)
    high = content.z[rows].max(axis=0)
    filled = [0.96 * (1 - 2 / slots[0]) if examples else 0.92, 0.92]
    size = (((high - low) / filled / [_ASPECT, 1]).max() or 1) * np.array([_ASPECT, 1])
    corner = (low + high - size) / 2
    ax.set(xlim=corner[0] + [0, size[0]], ylim=corner[1] + [0, size[1]], aspect="equal")
    name_alerts(ax, content, (content.z - corner) / size)
    if examples:
        _examples(ax, content, (content.z - corner) / size, rows, colors, slots, examples)


def _handle(color: str, marker: str = "o", **style: str) -> Line2D:
    return Line2D([], [], color=color, marker=marker, markersize=5, linestyle="", **style)  # type: ignore[arg-type]


def _layers(content: MapContent, rows: np.ndarray, hollow: np.ndarray) -> list[np.ndarray]:
    """The fitted and the new points, the fewer on top, and over both the alerts.

    Each is shuffled, so that no class covers another just by coming later in the data.
    """
    shuffled = np.random.default_rng(0).permutation(rows)
    is_alert = np.isin(shuffled, content.alerts)
    usual = shuffled[~is_alert]
    usual = usual[np.argsort(usual < len(content.panel or ()), kind="stable")]
    roles = sorted([usual[~hollow[usual]], usual[hollow[usual]]], key=len, reverse=True)
    return [*roles, shuffled[is_alert]]


def _scatter(
    ax: Axes, z: np.ndarray, rows: np.ndarray, colors: Legend, hollow: np.ndarray, area: float
) -> None:
    """Hollow points are white inside, so that a crowd of them does not look filled."""
    _, inks, markers = (np.array(part)[colors.codes] for part in zip(*colors.entries, strict=True))
    for marker in MARKERS:
        if len(own := rows[markers[rows] == marker]):
            ax.scatter(
                z[own, 0],
                z[own, 1],
                s=area * (1 + hollow[own]),
                marker=marker,
                facecolors=np.where(hollow[own, None], 1, to_rgba_array(inks[own], _OPACITY)),
                edgecolors=inks[own],
                linewidths=hollow[own] * np.sqrt(area) / 5,
                rasterized=len(z) > 10_000,
            )


def _typical(points: np.ndarray, classes: np.ndarray, count: int) -> list[int]:
    """Points that stand for the rest: in each k-means cluster, the middle of its largest class."""
    # Each seed is the point farthest from those before it, so that a small group gets one too.
    seeds = points[:1]
    while len(seeds) < count and (gaps := cdist(points, seeds).min(axis=1)).max() > _SAME_PLACE:
        seeds = np.r_[seeds, points[[gaps.argmax()]]]
    # With more threads, OpenMP can hang in a process that is forked later.
    with threadpool_limits(1, "openmp"):
        group = KMeans(len(seeds), init=seeds, max_iter=_ROUNDS, tol=0).fit_predict(points)
    chosen = []
    for k in np.unique(group):
        own = np.flatnonzero((group == k) & (classes == np.bincount(classes[group == k]).argmax()))
        chosen.append(own[cdist(points[own], [points[own].mean(axis=0)]).argmin()])
    return chosen


def _assign(points: np.ndarray, centres: np.ndarray, slots: np.ndarray) -> list[tuple[int, int]]:
    """Pair points with slots by short lines, none of which passes under another example."""
    costs = cdist(points * [_ASPECT, 1], centres * [_ASPECT, 1]) ** 2
    along = np.linspace(0, 1, 40)[:, None, None]
    for _ in range(30):
        i, slot = linear_sum_assignment(costs)
        lines = points[i] + along * (centres[slot] - points[i])
        under = (np.abs(lines[:, :, None] - centres[slot]) * slots < [0.44, 0.4]).all(axis=3)
        hidden = under.any(axis=0).sum(axis=1) > 1
        costs[i[hidden], slot[hidden]] += 1
        if not hidden.any():
            break
    return list(zip(i[~hidden], slot[~hidden], strict=True))


def _examples(
    ax: Axes,
    content: MapContent,
    at: np.ndarray,
    rows: np.ndarray,
    colors: Legend,
    slots: np.ndarray,
    count: int,
) -> None:
    """Give typical series the nearest empty slots; ``at`` is in fractions of the axes."""
    panel = content.panel
    if panel is None or not len(given := rows[rows < len(panel)]):
        return
    if len(usual := np.setdiff1d(given, content.alerts)):
        given = usual
    covered = np.histogramdd(at[rows], bins=slots, range=[(0, 1), (0, 1)])[0]
    centres = (np.argwhere(covered == 0) + 0.5) / slots
    size = np.array([0.88, 0.56]) / slots
    classes = colors.codes[given] * (not colors.ordered)
    chosen = given[_typical(at[given] * [_ASPECT, 1], classes, min(count, len(centres)))]
    letters = max(int(0.85 * width_in_ems(ax) / slots[0] / LETTER), 6)
    for i, slot in _assign(at[chosen], centres, slots):
        row = chosen[i]
        centre = centres[slot]
        entry = colors.entries[colors.codes[chosen[i]]]
        ax.plot(*np.c_[at[row], centre], color=QUIET, lw=0.5, transform=ax.transAxes)
        ax.plot(*at[row], "o", ms=7, mfc="none", mec=INK, mew=0.7, transform=ax.transAxes)
        inset = ax.inset_axes((*(centre - size / 2), *size), xticks=[], yticks=[])
        inset.spines[:].set(color="#d3d8de", linewidth=0.6)
        if (series := panel.take([row])).curves is None:
            is_pale = colors.ordered or colors.codes[row] == colors.blank
            _draw_series(inset, series, INK if is_pale else entry.color)
        else:
            draw_light_curve(inset, series.curves)
        name = panel.ids[row]
        if not colors.ordered:
            name = colors.captions(str(content.color))[colors.codes[row]]
        elif content.windows:
            name = f"{name} · {time_text(panel.stamps(row, 0))[0]}"
        inset.set_title(clipped(name, letters), loc="left", fontsize="x-small", pad=2, **PLAIN)


def _draw_series(inset: Axes, series: Panel, color: str) -> None:
    values = shorten(series.values, series.offsets, 600)[0]
    span = np.fmax.reduce(values) - np.fmin.reduce(values)
    lanes = (values - np.fmin.reduce(values)) / np.where(span > 0, span, 1) - np.arange(len(span))
    inset.plot(lanes, color=color, lw=0.45)
    inset.margins(0.02, 0.08)
