"""Training examples: forecasts whose outcome is known."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from narrows.forecasting._arrays import Floats, Ints

# No target lies further than this from the centre, in units of the scale.
_FURTHEST = 1e3
# Above 1, near leads are drawn more often than far ones.
_NEARNESS = 1.25


class Examples(NamedTuple):
    """Windows along the first axis, each with the same number of queries.

    Attributes
    ----------
    x, seen : (windows, steps, …)
        What the cell reads. Once `encoded`, `x` has the shape (windows, latent + hidden).
    side : (windows, queries, columns)
    backs, members, leads : (windows, queries)
        How far before the window's end each forecast starts, of which member, and how far ahead.
    targets, hurdle, zero, weights : (windows, queries)
        The outcome in the network's units; whether a zero has a chance of its own; whether it was
        such a zero; and the query's weight in the loss.
    seasons : (windows,)
    """

    x: NDArray
    seen: NDArray
    side: NDArray
    backs: NDArray
    members: NDArray
    leads: NDArray
    targets: NDArray
    hurdle: NDArray
    zero: NDArray
    weights: NDArray
    seasons: NDArray

    @classmethod
    def of(
        cls, inputs: Any, truth: Floats, leads: Ints, season: int, backs: Any = 0, members: Any = 0
    ) -> Self:
        """The examples of a builder's `inputs`, given the `truth` (windows, queries) or NaN."""
        valid = (inputs.scale > 0) & ~np.isnan(truth)
        targets = np.where(valid, truth - inputs.centre, 0) / np.where(valid, inputs.scale, 1)
        hurdle = inputs.hurdle[:, None] & valid

        def each_query(numbers: Any) -> NDArray[np.int32]:
            return np.broadcast_to(numbers, truth.shape).astype(np.int32)

        return cls(
            x=inputs.x.swapaxes(0, 1),
            seen=inputs.seen.swapaxes(0, 1),
            side=inputs.side,
            backs=each_query(backs),
            members=each_query(members),
            leads=each_query(leads),
            targets=targets.clip(-_FURTHEST, _FURTHEST).astype(np.float32),
            hurdle=hurdle.astype(np.float32),
            zero=(hurdle & (truth == 0)).astype(np.float32),
            weights=valid.astype(np.float32),
            seasons=np.full(len(truth), season, np.int32),
        )

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def outcomes(self) -> tuple[NDArray, NDArray, NDArray]:
        return self.targets.ravel(), self.hurdle.ravel(), self.zero.ravel()

    @property
    def encoded(self) -> bool:
        """Whether `x` is the cell's last state, as it is while only the decoder is trained."""
        return self.x.ndim == 2

    @property
    def weighted_windows(self) -> Ints:
        """The windows in which some query counts."""
        return np.flatnonzero(self.weights.any(axis=1))

    def take(self, windows: Any) -> Self:
        return type(self)(*(part[windows] for part in self))


def draw_leads(furthest: Ints, count: int, rng: np.random.Generator) -> Ints:
    """`count` rising leads for each origin, spread from 1 to its `furthest`."""
    spread = (np.arange(count) + rng.random((len(furthest), count))) / count
    return 1 + (furthest[:, None] * spread**_NEARNESS).astype(np.int64)
