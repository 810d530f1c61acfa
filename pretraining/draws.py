"""The random draws that the generator is written in."""

import numpy as np
from numpy.typing import NDArray
from scipy.signal import lfilter

Floats = NDArray[np.float64]


class Draws:
    """A generator's draws. `onsets` are the steps at which the series' mishaps and turns begin."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.normal = rng.standard_normal
        self.uniform = rng.uniform
        self.onsets: list[int] = []

    def onset(self, step: float) -> int:
        self.onsets.append(int(step))
        return int(step)

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def log(self, low: float, high: float) -> float:
        """A number whose logarithm is uniform."""
        return low * (high / low) ** self.rng.random()

    def sign(self, positive: float = 0.5) -> int:
        return 1 if self.chance(positive) else -1

    def events(self, n: int, gap: float) -> NDArray[np.bool_]:
        """Flags that are `gap` steps apart on average."""
        return self.rng.random(n) < 1 / gap

    def heavy(self, n: int) -> Floats:
        """Noise of about unit size, more often than not with heavy tails."""
        return (
            self.normal(n) if self.chance(0.4) else 0.85 * self.rng.standard_t(self.log(2.5, 12), n)
        )

    def wander(self, n: int, memory: float) -> Floats:
        return remember(self.normal(n), memory)


def remember(shocks: Floats, memory: float) -> Floats:
    """An AR(1) process along the first axis, of the shocks' variance, that forgets in `memory`."""
    kept = np.exp(-1 / memory)
    scaled = shocks * np.sqrt(1 - kept**2)
    scaled[0] = shocks[0]
    return decay(scaled, kept)


def decay(shocks: Floats, kept: float) -> Floats:
    return lfilter([1], [1, -kept], shocks, axis=0)
