"""Two tests of whether some series come from more than one process."""

import numpy as np
from numpy.typing import NDArray

from narrows.mapping.linalg import unit_rows

# Halves depend on each other if they correlate this much,
_LEAST_CORRELATION = 0.03
# and that is this many standard errors.
_STANDARD_ERRORS = 5.0
# Fewer series than this cannot show that.
_FEWEST_SERIES = 6
# With n series in both, a gap between groups must be wider by a share of this over n.
_SMALL_SAMPLE_PENALTY = 12
# Encodings are about 1 apart, and a deviation near this is rounding.
_LEAST_DEVIATION = 0.01


def halves_are_dependent(first: NDArray, second: NDArray) -> bool:
    """Whether series with like first halves have like second halves, which one process rules out.

    Both are encodings, (series, features). This is the bias-corrected distance correlation of
    Székely and Rizzo (2013), on cosines.
    """
    count = len(first)
    if count < _FEWEST_SERIES:
        return False
    one = _centred_cosines(first)
    other = _centred_cosines(second)
    correlation = np.vdot(one, other) / np.sqrt(np.vdot(one, one) * np.vdot(other, other) + 1e-20)
    chance = _STANDARD_ERRORS / np.sqrt(count * (count - 3) / 2)
    return correlation > max(_LEAST_CORRELATION, chance)


def _centred_cosines(x: NDArray) -> NDArray:
    x = unit_rows(x - x.mean(axis=0))
    cosines = x @ x.T
    np.fill_diagonal(cosines, 0)
    means = cosines.sum(axis=1) / (len(x) - 2)
    cosines += means.sum() / (len(x) - 1) - means - means[:, None]
    np.fill_diagonal(cosines, 0)
    return cosines


def are_separate(one: NDArray, other: NDArray, deviations: float) -> bool:
    """Whether the means of two groups (series, features) lie so many `deviations` apart."""
    these = _places_on_line(one, other)
    those = -_places_on_line(other, one)
    deviation = np.sqrt((these.var(ddof=1) + those.var(ddof=1)) / 2 + _LEAST_DEVIATION**2)
    penalty = 1 + _SMALL_SAMPLE_PENALTY / (len(one) + len(other))
    return bool((these.mean() - those.mean()) / (deviation * penalty) > deviations)


def _places_on_line(own: NDArray, other: NDArray) -> NDArray:
    """How far each of `own` lies on its own side of the midpoint between the groups.

    Each series is left out of the line that it is measured on, or any small groups would be apart.
    """
    rest = (own.sum(axis=0) - own) / (len(own) - 1)
    line = unit_rows(rest - other.mean(axis=0))
    return np.sum((own - (rest + other.mean(axis=0)) / 2) * line, axis=1)
