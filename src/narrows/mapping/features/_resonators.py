"""The reservoir's linear part: a bank of damped resonators, and how each of them rings."""

import numpy as np
from numpy.typing import NDArray

from narrows.compute import lean_kernel

RESONATORS = 32
# A resonator is this many equal poles in a row, which leak far less than one.
_ORDER = 3

# Frequencies grow as a square up to Nyquist's.
_PLACE = np.arange(1, RESONATORS + 1) / RESONATORS
#: In cycles a step.
FREQUENCIES = 0.5 * _PLACE**2
# Damping grows with the gap between frequencies, so that each resonator overlaps its neighbours.
_DAMPING = 3 * np.pi * _PLACE / RESONATORS + 0.01
_POLES = np.exp(-_DAMPING + 1j * np.pi * _PLACE**2)
_REAL = _POLES.real.astype(np.float32)
_IMAGINARY = _POLES.imag.astype(np.float32)
_GAIN = (1 - abs(_POLES)).astype(np.float32)

# Power below this share of the series' variance is silence.
_FLOOR = np.float32(1e-7)
# The input fades in over this many steps. A click's ringing would hide the quiet frequencies.
_FADE = 16
# This push keeps a silent resonator off the subnormal numbers, which are slow.
_PUSH = 1e-12
# Sums run in single precision, which is quicker, for this many steps at a time.
_SUMMED = 64
# Read as an integer, a float32 is this scale times its log₂ plus this bias, to within 0.04.
_BITS_SCALE = 2**23
_BITS_BIAS = 126.957

# What is summed for each resonator, and the running state of a series. It is one record, and not
# several arrays, so that the compiler knows that its parts do not overlap, and vectorises.
_SUMS = [(name, np.float64, RESONATORS) for name in ("amplitude", "power", "bits")]
_TOTALS = np.dtype([*_SUMS, ("weight", np.float64)])
_STATE = np.dtype(
    [(name, np.float32, (_ORDER, RESONATORS)) for name in ("real_part", "imaginary_part")]
    + [(name, np.float32, size) for name, _, size in _SUMS]
)


def resonance(y: NDArray, weights: NDArray, offsets: NDArray) -> tuple[NDArray, NDArray]:
    """Each resonator's loudness and burstiness in each series, both (series, RESONATORS).

    Loudness is the log of the mean amplitude. Burstiness is the log of the mean power less the
    mean of the log power: 0 for a steady tone, 0.58 for Gaussian noise, more for rare events.
    `y` and `weights` are one channel of a batch, (rows,).
    """
    totals = np.zeros(len(offsets) - 1, _TOTALS)
    _ring(y, weights, offsets, np.zeros(len(totals), _STATE), totals)
    weight = totals["weight"][:, None]
    mean_log_power = (totals["bits"] / weight / _BITS_SCALE - _BITS_BIAS) * np.log(2)
    loudness = np.log(totals["amplitude"] / weight)
    return loudness, np.log(totals["power"] / weight) - mean_log_power


@lean_kernel
def _ring(y: NDArray, weights: NDArray, offsets: NDArray, states: NDArray, totals: NDArray) -> None:
    """Drive the resonators with each series' changes, so that a slow drift does not drown them."""
    for s in range(len(totals)):
        state = states[s]
        total = totals[s]
        for t in range(offsets[s] + 1, offsets[s + 1]):
            fade = min(t - offsets[s], _FADE) / _FADE
            change = np.float32(fade * (y[t] - y[t - 1]) + _PUSH)
            weight = np.float32(weights[t] * weights[t])
            total.weight += weight
            for i in range(RESONATORS):
                a = _REAL[i]
                b = _IMAGINARY[i]
                gain = _GAIN[i]
                imaginary = np.float32(0)
                real = change
                for pole in range(_ORDER):
                    # The pole a + ib turns its own state p + iq, and hears the pole before it.
                    p = state.real_part[pole, i]
                    q = state.imaginary_part[pole, i]
                    imaginary = a * q + b * p + gain * imaginary
                    real = a * p - b * q + gain * real
                    state.real_part[pole, i] = real
                    state.imaginary_part[pole, i] = imaginary
                power = np.float32(real * real + imaginary * imaginary + _FLOOR)
                state.amplitude[i] += weight * np.sqrt(power)
                state.power[i] += weight * power
                state.bits[i] += weight * np.float32(power.view(np.int32))
            if (t - offsets[s]) % _SUMMED == 0 or t + 1 == offsets[s + 1]:
                for i in range(RESONATORS):
                    total.amplitude[i] += state.amplitude[i]
                    total.power[i] += state.power[i]
                    total.bits[i] += state.bits[i]
                    state.amplitude[i] = 0
                    state.power[i] = 0
                    state.bits[i] = 0
