"""Independent normal draws made into scores that are correlated across leads, and across series."""

from functools import lru_cache

import numpy as np

from narrows.compute import chunks
from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting.distribution._copula import IS_NOISE, kernels_between, lower_triangles
from narrows.forecasting.distribution._normals import normals

# The leads that are correlated together.
_BLOCK = 1_024
# The numbers that are held at once.
_CELLS = 2_000_000
# This share of noise keeps a correlation matrix positive definite.
_JITTER = 1e-6
# This share of a series' variance is its own, however its errors followed others'.
_OWN = 0.02
# The past times that have a shared draw.
_SLOTS = 192
# The errors that are summed to show what lasts.
_LASTING = 24
#: Series move together as their errors did over this many last steps.
SHARED_STEPS = _SLOTS + _LASTING
# A short series sums fewer errors, so that it has this many sums that do not overlap.
_FEWEST_SUMS = 6
# The leads of each path that have shared draws of their own.
_DRAWN_LEADS = 32
# The streams of shared draws. Those of their signs come after them.
_STREAMS = 2


def across_leads(draws: Floats, copulas: Floats, season: int) -> Floats:
    """Independent `draws` (paths, series, leads), correlated by `copulas` (series or 1, kernels).

    Far horizons go in blocks, each of which takes over a part of the last score before it:

        score = ρ × last + √(1 − ρ²) × the block's own score
    """
    scores = np.empty(draws.shape)
    for start in range(0, draws.shape[2], _BLOCK):
        block = scores[..., start : start + _BLOCK]
        _correlate(draws[..., start : start + _BLOCK], copulas, season, block)
        if start:
            leads = start + np.arange(block.shape[2] + 1)
            rho = copulas @ kernels_between(leads[:1], leads[1:], season)
            block[:] = rho * scores[..., start - 1, None] + np.sqrt(1 - rho**2) * block
    return scores


def _correlate(draws: Floats, copulas: Floats, season: int, out: Floats) -> None:
    """Fill `out` with `draws` times the Cholesky factor of each series' correlation matrix."""
    size = draws.shape[2]
    weights = (1 - _JITTER) * copulas / copulas.sum(axis=1, keepdims=True) + _JITTER * IS_NOISE
    for part in chunks(np.full(len(copulas), size**2), _CELLS):
        factors = np.linalg.cholesky(lower_triangles(weights[part], size, season))
        series = part if len(copulas) > 1 else slice(None)
        by_series = draws[:, series].swapaxes(0, 1) @ factors.mT
        out[:, series] = by_series.swapaxes(0, 1)


def across_series(
    draws: Floats,
    errors: Floats,
    ends: Ints,
    sharing: Floats,
    copulas: Floats,
    season: int,
    seed: int,
    paths: Ints,
) -> Floats:
    """Scores (paths, series, leads), from two sets of such `draws`, correlated in both ways.

    Each past time has a normal draw for each path and lead, and a series weighs those by its own
    `errors` (series, SHARED_STEPS), which run back from `ends`. Two series that erred together then
    draw together, though neither reads the other. Times a whole span apart share their draw.
    `sharing` (series, leads) is the share of that correlation which is kept.

    A path's noise is shared as single errors were. What lasts in it is shared as their sums were,
    since a slow change that all series have hides in the noise of each step.
    """
    noise, lasting = draws
    counts = np.count_nonzero(errors, axis=1, keepdims=True)
    widths = (counts // _FEWEST_SUMS).clip(1, _LASTING)
    _share(noise, _loadings(errors, ends, 1), sharing, seed, paths, stream=0)
    _share(lasting, _loadings(errors, ends, widths), sharing, seed, paths, stream=1)
    # A trace of noise stays, so that a copula of noise alone still has weights that sum to 1.
    lasting_copulas = np.where(IS_NOISE, 1e-9, copulas)
    lasting_copulas /= lasting_copulas.sum(axis=1, keepdims=True)
    lasting = across_leads(lasting, lasting_copulas, season)
    noise_share = copulas[:, IS_NOISE]
    return np.sqrt(noise_share) * noise + np.sqrt(np.maximum(1 - noise_share, 0)) * lasting


def _loadings(errors: Floats, ends: Ints, widths: Ints | int) -> Floats:
    """Each series' weight (series, slots) on each shared draw: its sum of `widths` errors then."""
    totals = np.pad(errors, ((0, 0), (1, 0))).cumsum(axis=1)
    ages = (ends[:, None] - np.arange(_SLOTS)) % _SLOTS
    sums = np.take_along_axis(totals, np.add(ages, widths), 1) - np.take_along_axis(totals, ages, 1)
    norms = np.linalg.norm(sums, axis=1, keepdims=True) + 1e-12
    return sums * (np.sqrt(1 - _OWN) / norms)


def _share(
    draws: Floats, loadings: Floats, sharing: Floats, seed: int, paths: Ints, stream: int
) -> None:
    """Mix shared draws into `draws` (paths, series, leads), in place. Their variance stays 1."""
    draws *= np.sqrt(1 - sharing * (loadings**2).sum(axis=1, keepdims=True))
    draws += np.sqrt(sharing) * _weighed_draws(loadings, seed, stream, paths, draws.shape[2])


def _weighed_draws(loadings: Floats, seed: int, stream: int, paths: Ints, leads: int) -> Floats:
    """The shared draws, weighed by `loadings` (series, slots), as (paths, series, leads).

    To draw for every slot, path and lead would cost far more than the rest of a far forecast. So
    the k-th block of leads takes the first block's draws of the k-th next path, with a random sign.
    The draws of one path are still independent, and those of two paths are uncorrelated.
    """
    blocks, places = np.divmod(np.arange(leads), _DRAWN_LEADS)
    width = min(leads, _DRAWN_LEADS)
    drawn = range(paths.min(), paths.max() + blocks[-1] + 1)
    parts = chunks(np.full(len(drawn), _SLOTS * width), _CELLS)
    table = np.concatenate(
        [loadings @ _shared_draws(seed, stream, drawn[part], width) for part in parts]
    )
    key = np.array([seed], np.uint64)
    signs = np.sign(normals(key, _STREAMS + stream, paths[:, None], np.unique(blocks)))
    signs[:, 0] = 1
    rows = paths[:, None] - drawn.start + blocks
    return (table[rows, :, places] * signs[:, blocks, None]).swapaxes(1, 2)


@lru_cache(maxsize=8)
def _shared_draws(seed: int, stream: int, paths: range, leads: int) -> Floats:
    """The draws (paths, slots, leads) that every chunk of series reads."""
    counters = np.array(paths)[:, None, None], np.arange(_SLOTS)[:, None], np.arange(leads)
    return normals(np.array([seed], np.uint64), stream, *counters)
