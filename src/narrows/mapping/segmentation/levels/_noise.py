"""Models of how values move when nothing changes, from white noise to a wandering trend.

Each is the state-space model

    y[t] = u[t] + e[t],    u[t+1] = φ u[t] + v[t] + a[t],    v[t+1] = ψ v[t] + b[t]

in which e, a and b are white noise.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.compute import kernel

# Minus twice the log of each kind's prior odds against white noise.
_STATIONARY_COST = 6.0
_WANDERING_COST = 8.0
# A walk is common, and unlike a level that wanders slowly, it does not pass for one faint step.
_WALK_COST = 1.0
# A model is a walk if white noise is less than this share of its errors.
_WALK_BELOW = 0.8


class Noise(NamedTuple):
    """One model, scaled so that its errors one step ahead have a variance of 1.

    Attributes
    ----------
    level_memory, slope_memory
        φ and ψ.
    white, level, slope
        The variances of e, a and b.
    roughness
        The variance of the second differences of y.
    cost
        What it must gain over white noise, in twice the log likelihood.
    """

    level_memory: float
    slope_memory: float
    white: float
    level: float
    slope: float
    roughness: float
    cost: float

    @property
    def wanders(self) -> bool:
        """Whether it has no level to come back to."""
        return self.level_memory == 1


@cache
def noise_models() -> tuple[Noise, ...]:
    """White noise first, and then the others, roughly in order of their memory."""
    return (
        _noise(0, level=1)._replace(cost=0.0),
        *(_noise(memory, level=1) for memory in (-0.5, 0.25, 0.5, 0.7, 0.85)),
        *(_noise(memory, level=level, white=1) for memory, level in ((0.85, 0.1), (0.9, 0.6))),
        *(_noise(1, level=level, white=1) for level in (2e-4, 2e-3, 0.012, 0.06, 0.3, 2)),
        *(_noise(1, 1, slope=slope, white=1) for slope in (1e-9, 1e-7, 4e-6, 1e-4, 3e-3, 0.2)),
        _noise(1, level=1),
        *(_noise(1, memory, slope=1) for memory in (0.35, 0.7, 1)),
    )


def _noise(
    level_memory: float,
    slope_memory: float = 0,
    white: float = 0,
    level: float = 0,
    slope: float = 0,
) -> Noise:
    lag = np.exp(1j * np.pi * (np.arange(1_024) + 0.5) / 1_024)
    moves = level + slope / np.abs(1 - slope_memory * lag) ** 2
    spectrum = white + moves / np.abs(1 - level_memory * lag) ** 2
    error = np.exp(np.log(spectrum).mean())  # Kolmogorov's formula.
    roughness = np.mean(spectrum * np.abs(1 - lag) ** 4)
    variances = np.array([white, level, slope, roughness]) / error
    cost = _WANDERING_COST if level_memory == 1 else _STATIONARY_COST
    if level_memory == 1 and level and white < _WALK_BELOW * error:
        cost = _WALK_COST
    return Noise._make([float(level_memory), float(slope_memory), *variances.tolist(), cost])


@kernel
def whiten(y: NDArray, noise: Noise) -> NDArray:
    """The Kalman filter's standardised errors on `y`, on a constant, and on the time.

    Returns
    -------
    (steps, 4)
        Those three, and the variance that they were standardised by. Where `y` is NaN, the errors
        are 0 and the variance is 1.
    """
    out = np.empty((len(y), 4))
    phi = noise.level_memory
    psi = noise.slope_memory
    level_variance = noise.level / (1 - phi * phi) if phi < 1 else noise.level + noise.slope
    slope_variance = noise.slope / (1 - psi * psi) if psi < 1 else noise.slope
    covariance = 0.0
    of_y = of_one = of_time = (0.0, 0.0)
    for t in range(len(y)):
        is_known = not np.isnan(y[t])
        variance = level_variance + noise.white
        precision = 1 / variance if is_known else 0.0
        gains = (level_variance * precision, covariance * precision)
        weight = np.sqrt(precision)
        error, of_y = _predicted(y[t] if is_known else 0.0, of_y, gains, phi, psi)
        out[t, 0] = weight * error
        error, of_one = _predicted(1.0, of_one, gains, phi, psi)
        out[t, 1] = weight * error
        error, of_time = _predicted(float(t), of_time, gains, phi, psi)
        out[t, 2] = weight * error
        out[t, 3] = variance if is_known else 1.0

        slope_variance -= gains[1] * covariance
        covariance *= 1 - gains[0]
        level_variance *= 1 - gains[0]
        level_variance = phi * (phi * level_variance + 2 * covariance) + slope_variance
        level_variance += noise.level
        covariance = psi * (phi * covariance + slope_variance)
        slope_variance = psi * psi * slope_variance + noise.slope
    return out


@kernel(inline="always")
def _predicted(value: float, state: tuple, gains: tuple, phi: float, psi: float) -> tuple:
    """The error on `value`, and the next (level, slope)."""
    error = value - state[0]
    level = state[0] + gains[0] * error
    slope = state[1] + gains[1] * error
    # An error that dies away would become subnormal, which is a hundred times slower.
    return error, (phi * level + slope + 1e-30, psi * slope + 1e-30)
