"""Series made by feeding a readout's predictions, plus noise, back into the reservoir."""

import numpy as np
from numpy.typing import NDArray

from narrows.compute import kernel
from narrows.mapping.reservoir import Reservoir, advance

# Steps that are thrown away while the loop rings up, and the fewest that are then judged.
BURN_IN = 512
# The first steps are noise alone, because a readout never saw a reservoir at rest.
_WARM_UP = 128
# What is left of a readout's memory per step, in each attempt to keep a series within its limits.
_DECAYS = (1.0, 0.999, 0.997, 0.99, 0.97, 0.9, 0.5)
# A series may lie on its limits for this share of its steps.
_TOLERATED = 0.01


def simulate(
    net: Reservoir,
    readouts: NDArray,
    deviations: NDArray,
    limits: NDArray,
    length: int,
    rng: np.random.Generator,
) -> NDArray:
    """A series of at least `length` steps for each of `readouts` (series, width).

    A readout that predicts well one step ahead may still be unstable. Where its series keeps
    hitting one of `limits` (low, high), it is damped a little and run again.
    """
    low, high = limits
    noise = rng.standard_normal((len(readouts), BURN_IN + max(length, BURN_IN)))
    noise *= np.minimum(deviations, high - low)[:, None]
    noise[:, :_WARM_UP] += limits.mean()
    delays = np.concatenate([np.ones(len(net.drive)), 1 + np.arange(net.lags), [1]])
    series = np.empty_like(noise[:, BURN_IN:])
    again = np.arange(len(noise))
    for decay in _DECAYS:
        y = noise[again]
        damped = readouts[again] * decay**delays
        damped[:, -1] += (1 - decay) * limits.mean()
        free_run(net, net.dense, damped, y, _WARM_UP, low, high)
        y = y[:, BURN_IN:]
        series[again] = y
        again = again[np.mean((y == low) | (y == high), axis=1) > _TOLERATED]
        if not len(again):
            break
    return series


@kernel
def free_run(
    net: Reservoir,
    dense: NDArray | None,
    readouts: NDArray,
    y: NDArray,
    warm: int,
    low: float,
    high: float,
) -> None:
    """Turn the noise in `y` (series, steps) into series, each fed its own last prediction.

    The first `warm` steps stay noise.
    """
    units = len(net.drive)
    lags = net.lags
    # Even and odd steps take turns to write a state, and each reads the other's.
    states = np.zeros((2, len(y), units + 1))
    for t in range(y.shape[1] - 1):
        for s in range(len(y)):
            state = states[t % 2, s]
            advance(net, dense, y[s, t], states[(t + 1) % 2, s], state)
            value = y[s, t + 1] + readouts[s, units + lags]
            for i in range(units):
                value += readouts[s, i] * state[i + 1]
            for i in range(lags):
                value += readouts[s, units + i] * y[s, max(t - i, 0)]
            if t + 1 >= warm:
                y[s, t + 1] = min(max(value, low), high)
