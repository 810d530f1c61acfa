"""Light curves as pictures show them: the observed points by band, against time and phase."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from narrows.data import offsets_of, owners, spans
from narrows.data.uneven import LightCurves

# From blue to red, as the bands are, and apart for readers who confuse red and green.
_BAND_COLORS = ("#7b4fb5", "#0072b2", "#009e73", "#c98500", "#d55e00", "#8c3b52")
# The order in which those are taken up as bands are added.
_FIRST_CHOICES = (1, 4, 2, 3, 0, 5)
#: A point whose error is this many times its object's usual one does not widen the axis.
_POOR = 10


class Observations(NamedTuple):
    """The points of some objects, end to end.

    Attributes
    ----------
    phase
        From 0 at the faintest, to 1; NaN for an object with no period.
    poor
        Whether a point's error is far larger than its object's usual one.
    counts, totals : (objects,)
        How many points are here, and how many there are.
    """

    days: np.ndarray
    phase: np.ndarray
    values: np.ndarray
    errors: np.ndarray
    band: np.ndarray
    poor: np.ndarray
    counts: np.ndarray
    totals: np.ndarray


def observations(curves: LightCurves, most: int) -> Observations:
    """Every object's observed points, or `most` of them at even strides."""
    seen = np.flatnonzero(~np.isnan(curves.values))
    offsets = np.searchsorted(seen, curves.offsets)
    totals = np.diff(offsets)
    counts = np.minimum(totals, most)
    owner = owners(offsets_of(counts))
    rows = seen[offsets[owner] + spans(0 * counts, counts) * totals[owner] // counts[owner]]
    errors = np.where(curves.errors[rows] > 0, curves.errors[rows], np.nan)
    usual = pd.Series(errors).groupby(owner).transform("median").to_numpy()
    epoch, period = curves.traits[["epoch", "fold_period"]].to_numpy()[owner].T
    days = curves.days[rows]
    values = curves.values[rows]
    band = curves.band[rows]
    phase = (days - epoch) / period % 1
    return Observations(days, phase, values, errors, band, errors > _POOR * usual, counts, totals)


def band_colors(count: int) -> list[str]:
    chosen = sorted(_FIRST_CHOICES[:count])
    return [_BAND_COLORS[chosen[at % len(chosen)]] for at in range(count)]


def period_text(days: float) -> str:
    return "no period" if np.isnan(days) else f"{days:.4g} d"
