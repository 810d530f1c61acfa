"""The dependence between leads and series, and the keyed random numbers behind paths."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from narrows.compute import chunks
from narrows.forecasting._arrays import Floats, Ints

KERNELS = 10
# The leads that are correlated together, and the numbers that are held at once.
_BLOCK, _CELLS = 1_024, 2_000_000
# This share of a series' variance is its own, however its errors followed others'.
_OWN = 0.02
# The past times that have a shared draw, and the errors that are summed to show what lasts.
_SLOTS, _LASTING = 192, 24
#: Series move together as their errors did over this many last steps.
SHARED_STEPS = _SLOTS + _LASTING
# A short series sums fewer errors, so that it has this many sums that do not overlap.
_FEWEST_SUMS = 6
# The steps over which persistence is measured.
_SUMMED = 12
# The dependence between leads until data say otherwise: mostly a random walk, partly noise.
DEFAULT_COPULA = np.array([0.4, 0, 0.6, *[0] * (KERNELS - 3)])


def kernels(leads: Any, season: Any) -> Any:
    """Correlation matrices (kernels, leads, leads), of which the errors' is a weighted mean.

    In order: noise, a lasting shift, a random walk, a slower and a faster one, three exponential
    decays, and an error that recurs each season, exactly or smoothly.
    """
    xp = leads.__array_namespace__()
    apart = abs(leads[:, None] - leads)
    ratio = xp.minimum(leads[:, None], leads) / xp.maximum(leads[:, None], leads)
    walks = [ratio**power for power in (0, 0.5, 0.15, 1.5)]
    decays = [xp.exp(-apart / length) for length in (2, 6, 24)]
    seasonal = [apart % season == 0, xp.exp(-8 * xp.sin(np.pi * apart / season) ** 2)]
    return xp.stack([apart == 0, *walks, *decays, *seasonal])


def no_more_persistent(copulas: Floats, y: Floats, season: int) -> Floats:
    """`copulas`, moved towards independence where they persist more than the series itself has.

    `y` (series, steps) ends with each series' last step, and is NaN where it has no value. The
    measure is the variance ratio: that of a sum of deviations, over that of independent ones.
    """
    y = y[:, -(y.shape[1] // season * season) :] if y.shape[1] >= 4 * season else y
    cycles = y.reshape(len(y), -1, season if y.shape[1] >= 4 * season else 1)
    seen = ~np.isnan(cycles)
    means = np.nansum(cycles, axis=1, keepdims=True) / seen.sum(axis=1, keepdims=True).clip(1)
    deviations, counts = np.nan_to_num(cycles - means).reshape(y.shape), seen.sum(axis=(1, 2))
    sums = np.pad(deviations, ((0, 0), (_SUMMED, _SUMMED))).cumsum(axis=1)
    ratios = ((sums[:, _SUMMED:] - sums[:, :-_SUMMED]) ** 2).sum(axis=1) / _SUMMED
    ratios /= (deviations**2).sum(axis=1) + 1e-300
    # Allow for the doubt in that ratio, and for the error of the mean, which every lead shares.
    allowed = np.maximum(ratios - 1, 0) + 0.5 * np.sqrt(_SUMMED / counts.clip(1))
    allowed = np.where(
        counts >= 4 * max(season, _SUMMED), allowed + _SUMMED / counts.clip(1), np.inf
    )
    implied = copulas @ kernels(np.arange(1, _SUMMED + 1), season).sum(axis=(1, 2)) / _SUMMED - 1
    kept = np.minimum(allowed / np.maximum(implied, 1e-9), 1)[:, None]
    return kept * copulas + (1 - kept) * (np.arange(KERNELS) == 0)


def across_leads(draws: Floats, copulas: Floats, season: int) -> Floats:
    """Independent `draws` (paths, series, leads), correlated by `copulas` (series or 1, kernels).

    Far horizons go in blocks, each of which takes over a part of the last score before it.
    """
    scores = np.empty(draws.shape)
    for done in range(0, draws.shape[2], _BLOCK):
        block, size = np.s_[..., done : done + _BLOCK], min(draws.shape[2] - done, _BLOCK)
        basis = kernels(np.arange(1, size + 1), season) * (1 - 1e-6) + 1e-6 * np.eye(size)
        for part in chunks(np.full(len(copulas), size**2), _CELLS):
            factors = np.linalg.cholesky(
                np.tensordot(copulas[part] / copulas[part].sum(axis=1, keepdims=True), basis, 1)
            )
            series = part if len(copulas) > 1 else slice(None)
            scores[block][:, series] = (
                draws[block][:, series].swapaxes(0, 1) @ factors.mT
            ).swapaxes(0, 1)
        if done:
            kept = copulas @ kernels(done + np.arange(size + 1), season)[:, 0, 1:]
            scores[block] = (
                kept * scores[..., done - 1, None] + np.sqrt(1 - kept**2) * scores[block]
            )
    return scores


def across_series(
    draws: Floats, errors: Floats, ends: Ints, copulas: Floats, season: int, seed: int, paths: Ints
) -> Floats:
    """Scores (paths, series, leads), from two sets of such `draws`, correlated in both ways.

    Each past time has a normal draw for each path and lead, and a series weighs those by its own
    `errors` (series, SHARED_STEPS), which run back from `ends`. Two series that erred together then
    draw together, though neither reads the other. Times a whole span apart share their draw.

    A path's noise is shared as single errors were. What lasts in it is shared as their sums were,
    since a slow change that all series have hides in the noise of each step.
    """
    sums = np.pad(errors, ((0, 0), (1, 0))).cumsum(axis=1)
    ages = (ends[:, None] - np.arange(_SLOTS)) % _SLOTS
    widths = (np.count_nonzero(errors, axis=1, keepdims=True) // _FEWEST_SUMS).clip(1, _LASTING)
    for kind, width in enumerate((1, widths)):
        loadings = np.take_along_axis(sums, ages + width, 1) - np.take_along_axis(sums, ages, 1)
        loadings *= np.sqrt(1 - _OWN) / (np.linalg.norm(loadings, axis=1, keepdims=True) + 1e-12)
        draws[kind] *= np.sqrt(1 - (loadings**2).sum(axis=1, keepdims=True))
        for part in chunks(np.full(len(paths), _SLOTS * draws.shape[3]), _CELLS):
            draws[kind, part] += loadings @ _shared(seed, kind, tuple(paths[part]), draws.shape[3])
    noise, lasting = copulas[:, :1], np.where(np.arange(KERNELS), copulas, 1e-9)
    lasting /= lasting.sum(axis=1, keepdims=True)
    return np.sqrt(noise) * draws[0] + np.sqrt(np.maximum(1 - noise, 0)) * across_leads(
        draws[1], lasting, season
    )


@lru_cache(maxsize=4)
def _shared(seed: int, kind: int, paths: tuple[int, ...], leads: int) -> Floats:
    """The draws (paths, slots, leads) that every chunk of series reads."""
    counters = np.array(paths)[:, None, None], np.arange(_SLOTS)[:, None], np.arange(leads)
    return normals(np.array([seed], np.uint64), kind, *counters)


def normals(keys: NDArray[np.uint64], *counters: Ints | int) -> Floats:
    """Standard normal draws that depend on `keys` and `counters` alone, all broadcast together.

    So a series' paths are the same in any company, chunk or process. The hash is SplitMix64.
    """
    for counter in counters:
        keys = keys + (np.atleast_1d(counter).astype(np.uint64) + 1) * np.uint64(0x9E3779B97F4A7C15)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
            keys = (keys ^ (keys >> shift)) * np.uint64(factor)
        keys ^= keys >> 31
    return ndtri(((keys >> 12) + 0.5) / 2.0**52)
