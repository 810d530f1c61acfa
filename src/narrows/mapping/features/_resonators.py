"""The reservoir's linear part: a bank of damped resonators, and how each of them rings."""

import numpy as np
from numpy.typing import NDArray

from narrows.compute import lean_kernel

RESONATORS = 32

# Frequencies grow as a square up to Nyquist's, and each resonator overlaps its neighbours.
_PLACE = np.arange(1, RESONATORS + 1) / RESONATORS
#: In cycles a step.
FREQUENCIES = 0.5 * _PLACE**2
_POLES = np.exp(-3 * np.pi * _PLACE / RESONATORS - 0.01 + 1j * np.pi * _PLACE**2)
_REAL, _IMAGINARY, _GAIN = np.array([_POLES.real, _POLES.imag, 1 - abs(_POLES)], np.float32)
# Power below this share of the series' variance is silence.
_FLOOR = np.float32(1e-7)
_FADE = 16
# Sums run in single precision, which is quicker, for this many steps at a time.
_SUMMED = 64


def resonance(y: NDArray, weights: NDArray, offsets: NDArray) -> tuple[NDArray, NDArray]:
    """Each resonator's loudness and burstiness in each series, both (series, RESONATORS).

    Loudness is the log of the mean amplitude. Burstiness is the log of the mean power less the
    mean of the log power: 0 for a steady tone, 0.58 for Gaussian noise, more for rare events.
    """
    sums, totals = np.zeros((len(offsets) - 1, 3 * RESONATORS)), np.zeros(len(offsets) - 1)
    _ring(y, weights, offsets, np.zeros((len(sums), 9 * RESONATORS), np.float32), sums, totals)
    amplitude, power, bits = np.split(sums / totals[:, None], 3, axis=1)
    # Read as an integer, a float32 is its logarithm, to within 0.03 after this change of units.
    log_power = (bits / 2**23 - 126.957) * np.log(2)
    return np.log(amplitude), np.log(power) - log_power


@lean_kernel
def _ring(
    y: NDArray, weights: NDArray, offsets: NDArray, states: NDArray, out: NDArray, totals: NDArray
) -> None:
    """Sum the amplitude, the power and the power's bits, side by side, and their weights.

    A resonator is three equal poles in a row, which leak far less than one. It hears the series'
    changes, so that a slow drift does not drown the rest. A row of `states` holds the poles' real
    and imaginary parts, and then the latest sums.
    """
    for s in range(len(out)):
        state, sums = states[s], 6 * RESONATORS
        for t in range(offsets[s] + 1, offsets[s + 1]):
            # Fading in avoids a click, whose ringing would hide the quiet frequencies. The tiny
            # push keeps a silent resonator off the subnormal numbers, which are slow.
            fade = min(t - offsets[s], _FADE) / _FADE
            change = np.float32(fade * (y[t] - y[t - 1]) + 1e-12)
            w = np.float32(weights[t] * weights[t])
            totals[s] += w
            for i in range(RESONATORS):
                a, b, gain = _REAL[i], _IMAGINARY[i], _GAIN[i]
                re, im = change, np.float32(0)
                for k in range(0, 6 * RESONATORS, 2 * RESONATORS):
                    p, q = state[k + i], state[k + RESONATORS + i]
                    re, im = a * p - b * q + gain * re, a * q + b * p + gain * im
                    state[k + i], state[k + RESONATORS + i] = re, im
                power = np.float32(re * re + im * im + _FLOOR)
                state[sums + i] += w * np.sqrt(power)
                state[sums + RESONATORS + i] += w * power
                state[sums + 2 * RESONATORS + i] += w * np.float32(power.view(np.int32))
            if (t - offsets[s]) % _SUMMED == 0 or t + 1 == offsets[s + 1]:
                for i in range(3 * RESONATORS):
                    out[s, i] += state[sums + i]
                    state[sums + i] = 0
