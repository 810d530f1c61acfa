"""Ridge readouts (equation 4), the basis that whitens them, and equation 6 as a quadratic form.

A series' moments M are ``[X Y]ᵀ[X Y]`` over its number of rows, with the ridge on X's diagonal.
For a readout w of the first target, ``[w, -1] M [w, -1]ᵀ`` is then twice equation 3, per row.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.mapping.linalg import fixed_signs
from narrows.mapping.reservoir._blas import LARGE, dposv, solve_by_cholesky
from narrows.mapping.reservoir._moments import moments
from narrows.mapping.reservoir._network import Reservoir
from narrows.mapping.series import SeriesBatch

#: A large reservoir's states reach few directions, and memory grows as the square of those kept.
MAX_DIRECTIONS = 96
# An eigenvalue below this share of the largest is rounding.
_LEAST_POWER = 1e-14
# The diagonal grows by this share, which keeps a system solvable where rounding loses the ridge.
_JITTER = 1e-15


class ReadoutBasis(NamedTuple):
    """What the fitted series have in common, for each channel.

    Attributes
    ----------
    pooled : (channels, size, size)
        The mean moments.
    centre : (channels, horizons, width)
        The readouts that serve all series best.
    whiten, unwhiten : (channels, width, directions)
        ``u = (w - centre) @ whiten`` are coordinates in which the mean XᵀX is the identity, and
        ``w = centre + unwhiten @ u`` is the way back.
    """

    pooled: NDArray
    centre: NDArray
    whiten: NDArray
    unwhiten: NDArray

    def readouts(self, products: NDArray, shrinkage: float) -> NDArray:
        """Equation 4, as if each series also had `shrinkage` times as many rows of the pool.

        From (channels, series, size, size) to (channels, series, horizons, width).
        """
        width = self.centre.shape[-1]
        channels = zip(products, shrinkage * self.pooled, strict=True)
        return np.stack([solve(own, width, prior) for own, prior in channels])

    def coordinates(self, readouts: NDArray) -> NDArray:
        """Readouts in the basis; (channels, series, horizons × directions)."""
        channels, series, _, width = readouts.shape
        u = (readouts - self.centre[:, None]).reshape(channels, -1, width) @ self.whiten
        return u.reshape(channels, series, -1)

    def forms(self, products: NDArray) -> NDArray:
        """F, such that ``[u, 1] F [u, 1]ᵀ`` is the loss of the one-step readout at u.

        From (channels, series, size, size) to (channels, series, directions + 1, directions + 1).
        """
        channels, width, directions = self.unwhiten.shape
        # This takes [u, 1] to [w, -1].
        change = np.zeros((channels, 1, width + 1, directions + 1))
        change[:, 0, :-1] = np.concatenate([self.unwhiten, self.centre[:, 0, :, None]], axis=2)
        change[..., -1, -1] = -1
        return change.swapaxes(2, 3) @ products @ change


def find_basis(pooled: NDArray, width: int, whitened: bool) -> ReadoutBasis:
    """The whitened basis of the mean moments, or else the readouts' own coordinates."""
    centre = solve(pooled, width, np.zeros_like(pooled[0]))
    if not whitened:
        same = np.tile(np.eye(width), (len(pooled), 1, 1))
        return ReadoutBasis(pooled, centre, same, same)
    power, axes = np.linalg.eigh(pooled[:, :width, :width])
    root = np.sqrt(np.maximum(power, _LEAST_POWER * power[:, -1:]))[:, None, -MAX_DIRECTIONS:]
    axes = fixed_signs(axes[:, :, -MAX_DIRECTIONS:])
    return ReadoutBasis(pooled, centre, axes * root, axes / root)


def ridged_moments(
    net: Reservoir, batch: SeriesBatch, horizons: Sequence[int], washout: int, ridge: float
) -> tuple[NDArray, NDArray]:
    """Moments (channels, series, size, size) with λ² on XᵀX's diagonal, and their rows."""
    ahead = np.array(horizons, dtype=np.int64)
    products, rows = moments(net, batch.y, batch.weights, batch.offsets, ahead, int(washout))
    diagonal = np.arange(net.width)
    products[..., diagonal, diagonal] += ridge**2 / np.maximum(rows, 1)[..., None]
    return products, rows


def solve(products: NDArray, width: int, prior: NDArray) -> NDArray:
    """Readouts (series, horizons, width) from each series' moments plus the moments `prior`."""
    if width < LARGE:
        return _solve_by_lu(products, width, prior)
    readouts = np.empty((len(products), len(prior) - width, width))
    solved = np.empty(len(products), bool)
    solve_by_cholesky(dposv(), products, prior, _JITTER, readouts, solved)
    readouts[~solved] = _solve_by_lu(products[~solved], width, prior)
    return readouts


def _solve_by_lu(products: NDArray, width: int, prior: NDArray) -> NDArray:
    """Twice the work of Cholesky, but it needs no compiling, and no matrix to be definite."""
    rows = products[:, :width] + prior[:width]
    rows[:, range(width), range(width)] *= 1 + _JITTER
    return np.linalg.solve(rows[..., :width], rows[..., width:]).swapaxes(1, 2)
