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
    half = (forms @ point[..., None])[..., 0]
    return np.sum(point * half, axis=-1), 2 * half[..., :-1]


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
    forms[..., -1, :-1] = forms[..., :-1, -1] = -targets
    forms[..., -1, -1] = np.sum(targets * targets, axis=-1)
    return forms


def neighbor_slope(z: NDArray, pull: float) -> NDArray:
    """The gradient of t-SNE's loss, where z's second half holds a partner for each in its first.

    With ``q = 1 / (1 + distance²)``, the loss is the mean of ``-pull · log q`` over those pairs,
    plus the log of the sum of q over all other pairs.
    """
    half, z = len(z) // 2, z.T.copy()
    first, squares = np.arange(half), np.einsum("ij,ij->j", z, z)
    right = np.concatenate([z, np.ones_like(z[:1]), [squares + 1]])
    left = np.concatenate([-2 * z, [squares, right[-2]]])
    q = left.T @ right
    np.reciprocal(q, out=q)
    paired = q[first, first + half]
    q.flat[:: len(q) + 1] = q[first, first + half] = q[first + half, first] = 0
    total = (right[-2] @ q).sum()
    pushes = right[:-1] @ np.square(q, out=q)
    slope = (pushes[:-1] - pushes[-1] * z) * (4 / total)
    pulls = (z[:, :half] - z[:, half:]) * (paired * (2 * pull / half))
    slope[:, :half] += pulls
    slope[:, half:] -= pulls
    return slope.T
