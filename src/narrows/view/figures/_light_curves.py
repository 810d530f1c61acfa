"""An example light curve in a figure: its observed points against time, and against phase."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from narrows.data.uneven import LightCurves
from narrows.view.content import observations, period_text
from narrows.view.figures._style import QUIET, RULE

_MOST_POINTS = 1_500
# The share of the width that goes to time, where phase has the rest.
_TIME_SHARE, _MARGIN = 0.38, 0.04


def band_greys(count: int) -> list[str]:
    """Bands are grey in a figure, where colour stands for the points' classes."""
    return [f"{shade:.2f}" for shade in np.linspace(0.1, 0.72, count)]


def draw_light_curve(ax: Axes, curve: LightCurves) -> None:
    """Draw one object, with brighter up and its bands moved to one level."""
    seen = observations(curve, _MOST_POINTS)
    period = curve.traits["fold_period"].iloc[0]
    y = seen.values - pd.Series(seen.values).groupby(seen.band).transform("median").to_numpy()
    elapsed = (seen.days - seen.days[0]) / np.ptp(seen.days)
    parts = [(elapsed, 0.0, 1.0, "time")]
    if not np.isnan(period):
        parts = [(elapsed, 0.0, _TIME_SHARE, "time"), (seen.phase, _TIME_SHARE, 1.0, "phase")]
        ax.axvline(_TIME_SHARE, color=RULE, lw=0.8)
    colors = np.array(band_greys(len(curve.bands)))[seen.band]
    size = 30 / np.sqrt(len(y) + 100)
    for shares, left, right, name in parts:
        x = left + _MARGIN / 2 + shares * (right - left - _MARGIN)
        ax.vlines(x, y - seen.errors, y + seen.errors, colors.tolist(), lw=0.25, alpha=0.4)
        ax.scatter(x, y, size, colors, linewidths=0)
        label = f"{name}, {period_text(period)}" if right == 1 else name
        ax.text(left, -0.04, label, transform=ax.transAxes, va="top", size="xx-small", color=QUIET)
    low = y[~seen.poor].min()
    high = y[~seen.poor].max()
    limits = np.array([low, high]) + np.array([-0.08, 0.08]) * ((high - low) or 1)
    ax.set(xlim=(0, 1), ylim=limits[::-1] if curve.magnitudes else limits)
