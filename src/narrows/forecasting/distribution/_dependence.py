"""The dependence between leads, and the keyed random numbers that paths are drawn from."""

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


def across_series(draws: Floats, errors: Floats, ends: Ints, seed: int, paths: Ints) -> Floats:
    """Independent `draws` (paths, series, leads), correlated as the series' past `errors` are.

    Each past time has a normal draw for each path and lead, and a series weighs those by its own
    errors (series, times), which run back from `ends`. Two series that erred together then draw
    together, though neither reads the other. Times that are a whole span apart share their draw.
    """
    slots = np.arange(errors.shape[1])
    errors = np.take_along_axis(errors, (ends[:, None] - slots) % len(slots), axis=1)
    loadings = errors / (np.linalg.norm(errors, axis=1, keepdims=True) + 1e-12) * np.sqrt(1 - _OWN)
    scores = draws * np.sqrt(1 - (loadings**2).sum(axis=1, keepdims=True))
    for part in chunks(np.full(len(paths), len(slots) * draws.shape[2]), _CELLS):
        scores[part] += loadings @ _shared(seed, len(slots), tuple(paths[part]), draws.shape[2])
    return scores


@lru_cache(maxsize=2)
def _shared(seed: int, slots: int, paths: tuple[int, ...], leads: int) -> Floats:
    """The draws (paths, slots, leads) that every chunk of series reads."""
    counters = np.array(paths)[:, None, None], np.arange(slots)[:, None], np.arange(leads)
    return normals(np.array([seed], np.uint64), *counters)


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
