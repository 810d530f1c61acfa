"""A panel for each cluster: its typical profile and spread, its size, and what sets it apart."""

from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from narrows.data import InputError
from narrows.view.content import ClusterContent, Profiles, legend
from narrows.view.figures._style import LETTER, PLAIN, QUIET, em, figure_width, frame

# The largest so many clusters are drawn,
_MOST = 12
# in panels of at least this width, and of this height, in ems.
_PANEL_WIDTH, _PANEL_HEIGHT = 22, 19
# An axis names at most this many of its places.
_TICKS = 4
# A panel has room for this many clauses of a description.
_CLAUSES = 2


def draw_clusters(figure: Figure, clusters: ClusterContent) -> None:
    profiles = clusters.profiles
    if profiles is None or not clusters.counts.any():
        raise InputError(
            "There are no profiles to draw. If the map is from an earlier release, fit it again."
        )
    filled = np.flatnonzero(clusters.counts)
    drawn = np.sort(filled[np.argsort(-clusters.counts[filled], kind="stable")[:_MOST]])
    width = figure_width()
    most_columns = max(int(width / em() / _PANEL_WIDTH), 1)
    rows = -(-len(drawn) // most_columns)
    columns = -(-len(drawn) // rows)
    figure.set_size_inches(width, (3 + rows * _PANEL_HEIGHT) * em())
    axes = figure.subplots(rows, columns, sharey=True, squeeze=False).ravel()
    colors = legend(pd.Series(pd.Categorical(filled)))
    letters = int(0.85 * width / em() / columns / LETTER)
    notes = [_note(clusters.descriptions[cluster], letters) for cluster in drawn]
    for at, (ax, cluster) in enumerate(zip(axes, drawn, strict=False)):
        color = colors.entries[colors.codes[filled.searchsorted(cluster)]].color
        _draw_profile(ax, profiles, profiles.values[cluster], color)
        frame(ax, profiles.axis, "" if at % columns else profiles.unit)
        # Notes in a row get as many lines each, so that their titles are level.
        lines = max(note.count("\n") for note in notes[at - at % columns :][:columns])
        _draw_heading(ax, clusters, cluster, notes[at] + "\n" * (lines - notes[at].count("\n")))
    for ax in axes[len(drawn) :]:
        ax.set_visible(False)
    some = f", in the {_MOST} largest of {len(filled)} clusters" if len(filled) > _MOST else ""
    title = f"{profiles.title}: the median and the middle 80%{some}"
    figure.suptitle(title, x=0.01, ha="left", fontsize="medium", **PLAIN)


def _draw_profile(ax: Axes, profiles: Profiles, spread: np.ndarray, color: str) -> None:
    low, middle, high = spread
    places = np.arange(len(middle))
    ax.fill_between(places, low, high, color=color, alpha=0.2, linewidth=0)
    ax.plot(places, middle, color=color)
    named = places[:: 1 if len(places) <= 7 and not profiles.is_log else -(-len(places) // _TICKS)]
    ax.set_xticks(named, [profiles.ticks[at] for at in named])
    if profiles.is_log:
        ax.set_yscale("log")


def _note(description: str, letters: int) -> str:
    return "\n".join(fill(clause, letters) for clause in description.split("; ")[:_CLAUSES])


def _draw_heading(ax: Axes, clusters: ClusterContent, cluster: int, words: str) -> None:
    volume = clusters.volumes[cluster]
    share = "under 1%" if 0 < volume < 0.005 else f"{volume:.0%}"
    size = f"{clusters.counts[cluster]:,} series" + (f", {share} of the volume" * bool(volume >= 0))
    note = ax.annotate(
        words,
        (0, 1),
        (0, 0.5),
        xycoords="axes fraction",
        textcoords="offset fontsize",
        va="bottom",
        fontsize="small",
        color=QUIET,
        **PLAIN,
    )
    pad = float(note.get_fontsize()) * (1.2 + 1.2 * (1 + words.count("\n")))
    ax.set_title(f"{cluster}: {size}", loc="left", fontsize="small", weight="bold", pad=pad, y=1)
