"""The terms of the autoencoder's loss, and their gradients."""

import numpy as np
from numpy.typing import NDArray

# A series that can be predicted exactly must not earn an infinite reward.
LEAST_ERROR = 1e-7


def readout_errors(u: NDArray, forms: NDArray) -> tuple[NDArray, NDArray]:
    """Each series' loss ``[u, 1] F [u, 1]ᵀ`` under a decoded readout, and its gradient.

    With u (series, channels, directions) and F from `ReadoutBasis.forms`, this is equation 6.
    """
    point = np.concatenate([u, np.ones_like(u[..., :1])], axis=-1, dtype=forms.dtype)
    half_slope = (forms @ point[..., None])[..., 0]
    return np.sum(point * half_slope, axis=-1), 2 * half_slope[..., :-1]


def readout_slope(u: NDArray, forms: NDArray, log: bool) -> NDArray:
    """The gradient of the mean error, or of the mean log error, which noisy series do not rule."""
    errors, slopes = readout_errors(u, forms)
    if log:
        slopes /= np.maximum(errors, 0)[..., None] + LEAST_ERROR
    return slopes / errors.size


def distance_forms(targets: NDArray) -> NDArray:
    """The forms that make `readout_errors` equation 5: the squared distance to `targets`."""
    size = targets.shape[-1]
    forms = np.tile(np.eye(size + 1), (*targets.shape[:-1], 1, 1))
    forms[..., -1, :-1] = -targets
    forms[..., :-1, -1] = -targets
    forms[..., -1, -1] = np.sum(targets * targets, axis=-1)
    return forms


def neighbor_slope(z: NDArray, exaggeration: float) -> NDArray:
    """The gradient of t-SNE's loss, where z's second half holds a partner for each in its first.

    With ``q = 1 / (1 + distance²)``, the loss is the mean of ``-exaggeration · log q`` over those
    pairs, plus the log of the sum of q over all other pairs. z is (points, components).
    """
    pairs = len(z) // 2
    firsts = np.arange(pairs)
    seconds = firsts + pairs
    z = z.T.copy()  # (components, points), which makes every row below contiguous.
    ones = np.ones_like(z[0])
    squares = np.einsum("ij,ij->j", z, z)

    # One product gives 1 + |zᵢ - zⱼ|² for all i and j.
    left = np.concatenate([-2 * z, [squares, ones]])
    right = np.concatenate([z, [ones, squares + 1]])
    q = left.T @ right
    np.reciprocal(q, out=q)
    q_of_pairs = q[firsts, seconds]
    np.fill_diagonal(q, 0)
    q[firsts, seconds] = 0
    q[seconds, firsts] = 0
    total = (ones @ q).sum()

    # Another gives Σⱼ q²ᵢⱼ zⱼ and, in its last row, Σⱼ q²ᵢⱼ.
    sums = right[:-1] @ np.square(q, out=q)
    slope = (sums[:-1] - sums[-1] * z) * (4 / total)
    attraction = (z[:, :pairs] - z[:, pairs:]) * (q_of_pairs * (2 * exaggeration / pairs))
    slope[:, :pairs] += attraction
    slope[:, pairs:] -= attraction
    return slope.T
