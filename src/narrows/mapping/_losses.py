"""The terms of the autoencoder's loss. Each returns its value and its gradient."""

import numpy as np
from numpy.typing import NDArray

# A series that can be predicted exactly must not earn an infinite reward.
LEAST_ERROR = 1e-7


def readout_errors(u: NDArray, forms: NDArray) -> tuple[NDArray, NDArray]:
    """Each series' loss ``[u, 1] F [u, 1]ᵀ`` under a decoded readout, and its gradient.

    With u (series, channels, directions) and F from `Basis.forms`, this is equation 6.
    """
    point = np.concatenate([u, np.ones_like(u[..., :1])], axis=-1, dtype=forms.dtype)
    half = (forms @ point[..., None])[..., 0]
    return np.sum(point * half, axis=-1), 2 * half[..., :-1]


def readout_loss(u: NDArray, forms: NDArray, log: bool) -> tuple[float, NDArray]:
    """The mean of `readout_errors`, or of their logs, so that noisy series do not rule it."""
    errors, slopes = readout_errors(u, forms)
    if log:
        errors = np.maximum(errors, 0) + LEAST_ERROR
        errors, slopes = np.log(errors), slopes / errors[..., None]
    return float(errors.mean()), slopes / errors.size


def distance_forms(targets: NDArray) -> NDArray:
    """The forms that make `readout_errors` equation 5: the squared distance to `targets`."""
    size = targets.shape[-1]
    forms = np.tile(np.eye(size + 1), (*targets.shape[:-1], 1, 1))
    forms[..., -1, :-1] = forms[..., :-1, -1] = -targets
    forms[..., -1, -1] = np.sum(targets * targets, axis=-1)
    return forms


def neighbor_loss(z: NDArray, exaggeration: float) -> tuple[float, NDArray]:
    """t-SNE's loss on a batch whose second half holds a neighbour of each point in its first.

    With ``q = 1 / (1 + distance²)``, it is the mean of ``-exaggeration · log q`` over those pairs,
    plus the log of the sum of q over all other pairs.
    """
    half = len(z) // 2
    first = np.arange(half)
    squares, ones = np.sum(z * z, axis=1, keepdims=True), np.ones_like(z[:, :1])
    q = np.hstack([-2 * z, squares, ones]) @ np.hstack([z, ones, squares + 1]).T
    np.reciprocal(q, out=q)
    paired = q[first, first + half]
    np.fill_diagonal(q, 0)
    q[first, first + half] = q[first + half, first] = 0
    total = np.sum(q @ ones)
    pushes = np.square(q, out=q) @ np.hstack([z, ones])
    slope = (pushes[:, :-1] - pushes[:, -1:] * z) * (4 / total)
    pulls = (z[:half] - z[half:]) * (paired[:, None] * (2 * exaggeration / half))
    slope[:half] += pulls
    slope[half:] -= pulls
    return float(np.log(total) - exaggeration * np.log(paired).mean()), slope
