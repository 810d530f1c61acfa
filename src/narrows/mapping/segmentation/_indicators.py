"""Features that add over time, so that their mean on any stretch of a recording is cheap to get.

Each is a fixed random readout of a short delay line, compared with a threshold.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_TAPS = np.arange(-3, 4)
# The delay lines, and the steps between the widest one's taps. It spans half a scale to two.
_LINES, _WIDEST = 4, 8
# Readouts on each line, for one channel and at most.
_READOUTS, _MOST_READOUTS = 96, 256
_PAIRED = 0.5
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
        rng, channels = np.random.default_rng(0), y.shape[1]
        count = min(int(_READOUTS * np.sqrt(channels)), _MOST_READOUTS)
        widest = np.clip(_WIDEST, 0.5 * scale / np.ptp(_TAPS), 2 * scale / np.ptp(_TAPS))
        spacings = np.geomspace(1, widest, _LINES).round().astype(int)
        weights, each = (
            np.zeros((_LINES, 2, len(_TAPS), channels, count), np.float32),
            np.arange(count),
        )
        for line in weights:
            taps = rng.standard_normal((count, len(_TAPS)))
            taps -= taps.mean(axis=1, keepdims=True) * (each % 6 > 0)[:, None]
            own = rng.permutation(count) % channels
            line[each % 2, :, own, each] = taps
            # Some add or subtract a second channel, and so see how the two go together.
            paired = each[rng.random(count) < _PAIRED * (channels > 1)]
            other = (own[paired] + rng.integers(1, max(channels, 2), len(paired))) % channels
            line[paired % 2, :, other, paired] = taps[paired] * rng.choice(
                [-1, 1], (len(paired), 1)
            )
        self = cls(spacings, weights.reshape(_LINES, -1, count), np.empty(0))
        outputs = self._outputs(y, rng.integers(len(y), size=count))
        # The margin keeps rounding from deciding where values repeat.
        return self._replace(thresholds=outputs[:, each, each] + np.float32(1e-5))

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
        shapes /= np.sqrt(np.sum(shapes * shapes, axis=1, keepdims=True)) + np.float32(1e-5)
        inputs = np.concatenate([values, shapes], axis=1).reshape(_LINES, -1, len(steps))
        return inputs.swapaxes(1, 2) @ self.weights
