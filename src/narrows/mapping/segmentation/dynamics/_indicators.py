"""Features that add over time, so that their mean on any stretch of a recording is cheap to get.

Each is a fixed random readout of a short delay line, compared with a threshold.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# The places of a delay line's taps, in units of its spacing.
_TAPS = np.arange(-3, 4)
# There are this many lines, from a spacing of one step to the widest.
_LINES = 4
# The widest has this spacing, as far as it then spans from half a time scale to two.
_WIDEST = 8
# The readouts on each line, for one channel. They grow as the root of the channels,
_READOUTS = 96
# up to this many.
_MOST_READOUTS = 256
# One readout in this many sees the line's level. The weights of the others sum to 0.
_LEVEL_ONE_IN = 6
# This share adds or subtracts a second channel, and so sees how the two go together.
_PAIRED = 0.5
# Differences below this are rounding, which must not decide anything where values repeat.
_ROUNDING = np.float32(1e-5)
# Readouts are computed for this many steps at a time, to bound memory.
_STEPS_TOGETHER = 2_048


class Indicators(NamedTuple):
    """Of a line's readouts, half see its shape alone, a third its moves, and a sixth its level.

    Attributes
    ----------
    spacings : (lines,)
        The steps between taps.
    weights : (lines, 2 × taps × channels, readouts)
        On the values in the line, and on the same less their mean and scaled to length 1.
    thresholds : (lines, readouts)
        What each readout gives at some random step of the recording.
    """

    spacings: NDArray
    weights: NDArray
    thresholds: NDArray

    @classmethod
    def fit(cls, y: NDArray, scale: float) -> "Indicators":
        """For a recording `y` (steps, channels), whose time scale is `scale` steps."""
        weights, places = _random_lines(y.shape[1])
        widest = np.clip(_WIDEST, 0.5 * scale / np.ptp(_TAPS), 2 * scale / np.ptp(_TAPS))
        spacings = np.geomspace(1, widest, _LINES).round().astype(int)
        self = cls(spacings, weights, np.empty(0))
        steps = (places * len(y)).astype(int)
        outputs = self._outputs(y, steps)
        return self._replace(thresholds=outputs.diagonal(axis1=1, axis2=2) + _ROUNDING)

    def __call__(self, y: NDArray, steps: NDArray) -> NDArray:
        """Whether each readout is above its threshold; (lines, steps, readouts)."""
        return self._outputs(y, steps) > self.thresholds[:, None]

    def counts(self, y: NDArray, edges: NDArray) -> NDArray:
        """How often every feature is true between each two edges; (cells, features)."""
        sums = np.zeros((len(edges) - 1, *self.thresholds.shape), np.float32)
        for first in range(edges[0], edges[-1], _STEPS_TOGETHER):
            steps = np.arange(first, min(first + _STEPS_TOGETHER, edges[-1]))
            cells = np.searchsorted(edges, steps, side="right") - 1
            members = (cells == np.arange(cells[0], cells[-1] + 1)[:, None]).astype(np.float32)
            found = members @ self(y, steps).astype(np.float32)
            sums[cells[0] : cells[-1] + 1] += found.swapaxes(0, 1)
        return sums.reshape(len(sums), -1)

    def projected(self, y: NDArray, steps: NDArray, direction: NDArray) -> NDArray:
        """The features at each step, times `direction`."""
        direction = direction.reshape(*self.thresholds.shape, 1).astype(np.float32)
        parts = np.array_split(steps, 1 + len(steps) // _STEPS_TOGETHER)
        return np.concatenate([(self(y, part) @ direction).sum(axis=(0, 2)) for part in parts])

    def _outputs(self, y: NDArray, steps: NDArray) -> NDArray:
        rows = np.abs(self.spacings[:, None, None] * _TAPS[:, None] + steps)
        values = y[len(y) - 1 - np.abs(len(y) - 1 - rows)].swapaxes(2, 3)  # Mirrored at both ends.
        shapes = values - values.mean(axis=1, keepdims=True)
        shapes /= np.sqrt(np.sum(shapes * shapes, axis=1, keepdims=True)) + _ROUNDING
        inputs = np.concatenate([values, shapes], axis=1).reshape(_LINES, -1, len(steps))
        return inputs.swapaxes(1, 2) @ self.weights


@lru_cache(maxsize=4)
def _random_lines(channels: int) -> tuple[NDArray, NDArray]:
    """The weights of all lines, and where each readout takes its threshold, from 0 to 1."""
    rng = np.random.default_rng(0)
    count = min(int(_READOUTS * np.sqrt(channels)), _MOST_READOUTS)
    weights = np.stack([_random_readouts(channels, count, rng) for _ in range(_LINES)])
    return weights, rng.integers(2**32, size=count) / 2**32


def _random_readouts(channels: int, count: int, rng: np.random.Generator) -> NDArray:
    """The weights of one line, (2 × taps × channels, readouts)."""
    readouts = np.arange(count)
    source = readouts % 2  # The values, or their shape.
    taps = rng.standard_normal((count, len(_TAPS)))
    ignores_level = readouts % _LEVEL_ONE_IN > 0
    taps[ignores_level] -= taps[ignores_level].mean(axis=1, keepdims=True)
    own = rng.permutation(count) % channels
    weights = np.zeros((2, len(_TAPS), channels, count), np.float32)
    weights[source, :, own, readouts] = taps

    paired = readouts[rng.random(count) < (_PAIRED if channels > 1 else 0)]
    other = (own[paired] + rng.integers(1, max(channels, 2), len(paired))) % channels
    signs = rng.choice([-1, 1], (len(paired), 1))
    weights[source[paired], :, other, paired] = taps[paired] * signs
    return weights.reshape(-1, count)
