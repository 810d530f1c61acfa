"""Colours: how an object's bands differ in brightness, also where it lacks some of them."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from narrows.data.uneven._harmonics import Floats

# The usual filters, from blue to red. A survey's prefix, as in "zg" or "lsst_g", is left off.
_WAVELENGTHS = "u U B bp g c V G r R o i I rp z Z y Y J H K Ks".split()  # noqa: SIM905
# Gaps are filled, and the moments taken again, this many times.
_ROUNDS = 8
# The variance of brightness as a whole, in square magnitudes.
_ANY_BRIGHTNESS = 1e4
# The least variance of a colour.
_LEAST_VARIANCE = 1e-4


def wavelength_rank(band: str) -> float:
    """A filter's place from blue to red; infinite for an unknown name."""
    short = re.sub(r"^(.*[_ -]|ztf|sdss|lsst|z(?=[gri]$))", "", band)
    return _WAVELENGTHS.index(short) if short in _WAVELENGTHS else np.inf


class Colors(NamedTuple):
    """The mean and covariance of magnitudes by band, each object's less their own mean."""

    bands: tuple[str, ...]
    mean: Floats
    covariance: Floats

    @classmethod
    def fit(cls, levels: pd.DataFrame) -> "Colors":
        """`levels` has a column for each band. Gaps are filled and the moments taken, in turn."""
        levels = levels[levels.count(axis=1) > 1].dropna(axis=1, how="all")
        count = levels.shape[1]
        self = cls(tuple(levels), np.zeros(count), np.eye(count))
        for _ in range(_ROUNDS if count else 0):
            colors = self(levels) + self.mean
            self = cls(self.bands, colors.mean(axis=0), np.cov(colors.T, bias=True))
        return self

    def __call__(self, levels: pd.DataFrame) -> Floats:
        """How each object's colours depart from the mean, (objects, bands).

        A missing band takes the value that is most likely given the others.
        """
        found = levels.reindex(columns=self.bands).to_numpy(float) - self.mean
        if not self.bands:
            return found
        joint = self.covariance + _ANY_BRIGHTNESS + _LEAST_VARIANCE * np.eye(len(self.bands))
        patterns, which = np.unique(np.isnan(found), axis=0, return_inverse=True)
        for at, missing in enumerate(patterns):
            rows = which.ravel() == at
            seen = ~missing
            slopes = np.linalg.solve(joint[seen][:, seen], joint[seen][:, missing])
            found[np.ix_(rows, missing)] = found[rows][:, seen] @ slopes
        return found - found.mean(axis=1, keepdims=True)
