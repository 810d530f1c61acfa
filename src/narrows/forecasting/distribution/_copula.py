"""The Gaussian copula between leads: a weighted mean of ten correlation matrices."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from narrows.forecasting._arrays import Floats, Ints

# In a random walk, the correlation is (shorter lead / longer lead) ^ 0.5. With 0, it is a shift.
_WALK_POWERS = (0, 0.5, 0.15, 1.5)
# The steps in which each exponential decay falls by a factor of e.
_DECAY_STEPS = (2, 6, 24)
# The smooth seasonal correlation falls to e ^ −this at half a season.
_SEASONAL_SHARPNESS = 8
#: The number of correlation matrices.
KERNELS = 10
#: The dependence between leads until data say otherwise: mostly a random walk, partly noise.
DEFAULT_COPULA = np.array([0.4, 0, 0.6, *[0] * (KERNELS - 3)])
#: Which of the kernels is independent noise.
IS_NOISE = np.arange(KERNELS) == 0
# Where the history has two readings, this share of the dependence is a lasting shift.
_LASTING_IN_DOUBT = 0.95
_IS_WALK = np.isin(np.arange(KERNELS), 1 + np.arange(len(_WALK_POWERS)))
_IS_LASTING = np.arange(KERNELS) == 1

# The steps over which persistence is measured.
_SUMMED = 12
# A series needs this many cycles for its season to be taken out, and as many sums to be judged.
_FEWEST_CYCLES = 4
# The measured persistence is raised by this many times √(summed steps / values), for its error.
_MARGIN = 0.5


def kernels(leads: Any, season: Any) -> Any:
    """Correlation matrices (kernels, leads, leads), in NumPy or in JAX.

    In order: noise, a lasting shift, a random walk, a slower and a faster one, three exponential
    decays, and an error that recurs each season, exactly or smoothly.
    """
    return kernels_between(leads[:, None], leads, season)


def kernels_between(first: Any, second: Any, season: Any) -> Any:
    """The correlations (kernels, …) between the `first` leads and the `second`, which broadcast."""
    xp = first.__array_namespace__()
    apart = abs(first - second)
    ratio = xp.minimum(first, second) / xp.maximum(first, second)
    noise = apart == 0
    walks = [ratio**power for power in _WALK_POWERS]
    decays = [xp.exp(-apart / steps) for steps in _DECAY_STEPS]
    exact_season = apart % season == 0
    smooth_season = xp.exp(-_SEASONAL_SHARPNESS * xp.sin(np.pi * apart / season) ** 2)
    return xp.stack([noise, *walks, *decays, exact_season, smooth_season])


def lower_triangles(copulas: Floats, size: int, season: int) -> Floats:
    """``copulas @ kernels`` (series, size, size), but right only on and under the diagonal.

    There, a walk is a product of a row's factor and a column's, and the other kernels depend on
    the distance alone. So no power or sine is taken of a whole matrix.
    """
    leads = np.arange(1, size + 1)
    from_first = kernels_between(leads[:1], leads, season)
    walks = from_first[_IS_WALK]
    matrices = (copulas[:, None, _IS_WALK] * walks.T) @ (1 / walks)
    by_distance = copulas[:, ~_IS_WALK] @ from_first[~_IS_WALK]
    padded = np.pad(by_distance, ((0, 0), (size - 1, 0)))
    matrices += sliding_window_view(padded, size, axis=1)[..., ::-1]
    return matrices


def keeping_to_one_reading(copulas: Floats, doubtful: NDArray[np.bool_]) -> Floats:
    """`copulas` (series, kernels), under which a `doubtful` series' path seldom changes sides."""
    lasting = _LASTING_IN_DOUBT * _IS_LASTING + (1 - _LASTING_IN_DOUBT) * copulas
    return np.where(doubtful[:, None], lasting, copulas)


def no_more_persistent(copulas: Floats, y: Floats, season: int) -> Floats:
    """`copulas`, moved towards independence where they persist more than the series itself has.

    `copulas` are (series, kernels). `y` (series, steps) ends with each series' last step, and is
    NaN where it has no value. Persistence is the variance ratio less 1:

        Var(sum of n deviations) / (n × Var(deviation)) − 1
    """
    deviations, counts = _seasonal_deviations(y, season)
    measured = np.maximum(_variance_ratios(deviations) - 1, 0)
    # Allow for the error of that ratio, and for the error of the mean, which every lead shares.
    share_summed = _SUMMED / counts.clip(1)
    allowed = measured + _MARGIN * np.sqrt(share_summed) + share_summed
    allowed[counts < _FEWEST_CYCLES * max(season, _SUMMED)] = np.inf
    sum_variances = kernels(np.arange(1, _SUMMED + 1), season).sum(axis=(1, 2))
    implied = copulas @ sum_variances / _SUMMED - 1
    kept = np.minimum(allowed / np.maximum(implied, 1e-9), 1)[:, None]
    return kept * copulas + (1 - kept) * IS_NOISE


def _seasonal_deviations(y: Floats, season: int) -> tuple[Floats, Ints]:
    """Whole cycles of `y` less the mean of each phase, with blanks as 0; and the values' counts."""
    steps = y.shape[1]
    period = season if steps >= _FEWEST_CYCLES * season else 1
    cycles = y[:, steps % period :].reshape(len(y), -1, period)
    counts = (~np.isnan(cycles)).sum(axis=1, keepdims=True)
    means = np.nansum(cycles, axis=1, keepdims=True) / counts.clip(1)
    return np.nan_to_num(cycles - means).reshape(len(y), -1), counts.sum(axis=(1, 2))


def _variance_ratios(deviations: Floats) -> Floats:
    totals = np.pad(deviations, ((0, 0), (_SUMMED, _SUMMED))).cumsum(axis=1)
    sums = totals[:, _SUMMED:] - totals[:, :-_SUMMED]
    return (sums**2).sum(axis=1) / _SUMMED / ((deviations**2).sum(axis=1) + 1e-300)
