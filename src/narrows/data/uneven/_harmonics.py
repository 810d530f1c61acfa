"""The evidence for a periodic shape of several harmonics, in white or correlated noise.

The model is ``y = offset[band] + Σₕ aₕ cos 2πhft + bₕ sin 2πhft + noise``. The offsets, the
coefficients and the scale of the noise are integrated out, so models with different numbers of
harmonics can be compared. The noise is white with known relative variances, plus a damped random
walk, which a Kalman filter whitens in one pass.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from narrows.compute import kernel
from narrows.ragged import Ints

Floats = NDArray[np.float64]

# The variances of a damped random walk that are tried, in units of the white noise's.
_WALK_VARIANCES = np.array([0.1, 0.5, 2.0, 8.0, 40.0, 200.0, 2000.0])
# Each is tried at this many timescales, from the short gaps to the whole span.
_TIMESCALES = 8
# Evidence is divided by this before walks are averaged, which smooths over their coarse grid.
_TEMPERATURE = 3.0
# What a walk has to add to the log evidence, for its two parameters.
_WALK_COST = 2.0
# No fit counts as closer than this share of the variance, so that exact data has finite evidence.
_CLOSEST = 1e-9
# The design matrix is built this many rows at a time, which stay in cache.
_ROWS_AT_ONCE = 1_024
#: An error this many times the usual one says little of level, amplitude or shape.
FAR_WORSE = 6.0
#: The priors of a model with no harmonics.
NO_SHAPE = np.empty((1, 0))


class Curve(NamedTuple):
    """One object's observations in order of time, with its bands on one scale.

    `band` counts from 0 with none left out, and `variance` is known up to a factor.
    """

    t: Floats
    y: Floats
    variance: Floats
    band: Ints

    @property
    def typical(self) -> float:
        """The variance of the observations that carry the weight."""
        return 1 / np.mean(1 / self.variance)

    @property
    def informative(self) -> NDArray[np.bool_]:
        """Which observations have errors of the typical order."""
        return self.variance < FAR_WORSE**2 * self.typical


class Noise(NamedTuple):
    """A Kalman filter's terms for each observation, and the walk that they come from."""

    decay: Floats
    gain: Floats
    weight: Floats
    log_weight: float
    timescale: float
    walk_variance: float


@kernel
def noise_of(curve: Curve, timescale: float, walk_variance: float) -> Noise:
    """White noise plus a damped random walk, whose variance may be 0."""
    decay, gain, weight = np.zeros((3, len(curve.t)))
    state_variance = 0.0
    for i in range(len(curve.t)):
        if i and walk_variance:
            decay[i] = np.exp((curve.t[i - 1] - curve.t[i]) / timescale)
        state_variance = decay[i] ** 2 * (state_variance - walk_variance) + walk_variance
        total = state_variance + curve.variance[i]
        gain[i] = state_variance / total
        weight[i] = 1 / np.sqrt(total)
        state_variance *= 1 - gain[i]
    return Noise(decay, gain, weight, np.log(weight).sum(), timescale, walk_variance)


@kernel
def design(t: Floats, frequency: float, harmonics: int, spare: int) -> Floats:
    """The cosine and sine of each harmonic in turn, then `spare` columns of zeros."""
    x = np.zeros((len(t), 2 * harmonics + spare))
    for i in range(len(t) if harmonics else 0):
        angle = 2 * np.pi * (t[i] * frequency - np.rint(t[i] * frequency))
        step = wave = complex(np.cos(angle), np.sin(angle))
        for h in range(harmonics):
            x[i, 2 * h] = wave.real
            x[i, 2 * h + 1] = wave.imag
            wave *= step
    return x


@kernel
def _products(curve: Curve, noise: Noise, frequency: float, harmonics: int) -> Floats:
    """The inner products of the whitened harmonics, band offsets and values, in that order."""
    spare = curve.band.max() + 2
    state = np.zeros(2 * harmonics + spare)
    products = np.zeros((len(state), len(state)))
    for start in range(0, len(curve.t), _ROWS_AT_ONCE):
        x = design(curve.t[start : start + _ROWS_AT_ONCE], frequency, harmonics, spare)
        for i in range(start, start + len(x)):
            row = x[i - start]
            decay = noise.decay[i]
            gain = noise.gain[i]
            weight = noise.weight[i]
            row[2 * harmonics + curve.band[i]] = 1.0
            row[-1] = curve.y[i]
            for k in range(len(row)):
                innovation = row[k] - decay * state[k]
                state[k] = decay * state[k] + gain * innovation
                row[k] = innovation * weight
        products += x.T @ x
    return products


@kernel
def _eliminate(products: Floats, prior: Floats) -> tuple[float, Floats]:
    """Gaussian elimination under a prior: the log determinant, and the upper triangle.

    The triangle's last element is the penalised sum of squared residuals.
    """
    upper = products.copy()
    log_determinant = 0.0
    for k in range(2 * len(prior)):
        upper[k, k] += 1 / prior[k // 2]
    for k in range(len(upper) - 1):
        upper[k, k] = pivot = max(upper[k, k], _CLOSEST * products[k, k])
        log_determinant += np.log(pivot * prior[k // 2] if k < 2 * len(prior) else pivot)
        for i in range(k + 1, len(upper)):
            factor = upper[k, i] / pivot
            source = upper[k, i:]
            target = upper[i, i:]
            for j in range(len(target)):
                target[j] -= factor * source[j]
    return log_determinant, upper


@kernel
def evidence(curve: Curve, noise: Noise, frequency: float, priors: Floats) -> tuple[float, int]:
    """The log evidence under the best of some priors, and which that is.

    `priors` (priors, harmonics) holds the variance of each harmonic's coefficients, in units of
    the noise's scale. With no harmonics, this is the evidence for noise alone.
    """
    products = _products(curve, noise, frequency, priors.shape[1])
    freedom = len(curve.t) - curve.band.max() - 1
    best = -np.inf
    chosen = 0
    for at in range(len(priors)):
        log_determinant, upper = _eliminate(products, priors[at])
        squares = max(upper[-1, -1], _CLOSEST * products[-1, -1])
        found = noise.log_weight - 0.5 * (log_determinant + freedom * np.log(squares))
        if found > best:
            best = found
            chosen = at
    return best - (_WALK_COST if noise.walk_variance else 0.0), chosen


@kernel
def coefficients(curve: Curve, noise: Noise, frequency: float, prior: Floats) -> Floats:
    """The posterior mean: a coefficient for each column of `design`, then each band's offset."""
    upper = _eliminate(_products(curve, noise, frequency, len(prior)), prior)[1]
    found = upper[:-1, -1].copy()
    for k in range(len(found) - 1, -1, -1):
        found[k] = (found[k] - np.sum(upper[k, k + 1 : -1] * found[k + 1 :])) / upper[k, k]
    return found


def _noises(curve: Curve) -> tuple[Floats, Floats]:
    """The timescale and variance of no walk and of many, and the evidence for each alone."""
    gaps = np.diff(curve.t)
    unit = curve.typical
    timescales = np.geomspace(np.quantile(gaps[gaps > 0], 0.1), curve.t[-1], _TIMESCALES)
    walks = np.array([(1.0, 0.0), *product(timescales, unit * _WALK_VARIANCES)])
    return walks, _evidence_for_walks(curve, walks)


@kernel
def _evidence_for_walks(curve: Curve, walks: Floats) -> Floats:
    found = np.empty(len(walks))
    no_shape = np.empty((1, 0))
    for at, (timescale, variance) in enumerate(walks):
        found[at] = evidence(curve, noise_of(curve, timescale, variance), 0.0, no_shape)[0]
    return found


def best_noise(curve: Curve) -> Noise:
    """The noise that best explains a curve with no period."""
    walks, found = _noises(curve)
    return noise_of(curve, *walks[found.argmax()])


def wandering(curve: Curve) -> tuple[float, float]:
    """A walk's timescale and its share of the variance, averaged over all that could be right."""
    walks, found = _noises(curve)
    timescales, variances = walks[1:].T
    odds = np.exp((found[1:] - found[1:].max()) / _TEMPERATURE)
    share = np.average(variances / (variances + curve.typical), weights=odds)
    belief = expit((found[1:].max() - found[0]) / _TEMPERATURE)
    return np.exp(np.average(np.log(timescales), weights=odds)), share * belief
