"""Training examples: forecasts whose outcome is known."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting.features import Inputs
from narrows.forecasting.network import Outcomes

# No target lies further than this from the centre, in units of the scale.
_FURTHEST = 300
# A value has reverted within √(this × gap × scale) of the second reading's centre, or beyond it.
_REVERTED = 1.2
# That scale is taken to be at least this share of the gap.
_LEAST_SCALE = 1e-4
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
    targets, hurdle, zero, doubted, reverted : (windows, queries)
        See `Outcomes`.
    weights : (windows, queries)
        Each query's weight in the loss.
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
    doubted: NDArray
    reverted: NDArray
    weights: NDArray
    seasons: NDArray

    @classmethod
    def of(
        cls,
        inputs: Inputs,
        truth: Floats,
        leads: Ints,
        season: int,
        backs: Any = 0,
        members: Any = 0,
    ) -> Self:
        """The examples of a builder's `inputs`, given the `truth` (windows, queries) or NaN."""
        valid = (inputs.scale > 0) & ~np.isnan(truth)
        targets = np.where(valid, truth - inputs.centre, 0) / np.where(valid, inputs.scale, 1)
        doubted, reverted = _reversions(inputs, truth)
        hurdle = inputs.hurdle[:, None] & valid & ~reverted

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
            doubted=(doubted & valid).astype(np.float32),
            reverted=(reverted & valid).astype(np.float32),
            weights=valid.astype(np.float32),
            seasons=np.full(len(truth), season, np.int32),
        )

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def outcomes(self) -> Outcomes:
        return Outcomes(*(getattr(self, name).ravel() for name in Outcomes._fields))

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


def _reversions(inputs: Inputs, truth: Floats) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which forecasts had two readings, and which of those turned out as the second said."""
    reverted = np.zeros(truth.shape, bool)
    if inputs.second is None or inputs.gap is None:
        return reverted, reverted
    gap = inputs.gap[inputs.doubtful]
    errors = truth[inputs.doubtful] - inputs.second.centre
    # The limit lies between the second reading's own errors and the gap, as a geometric mean.
    scale = np.maximum(inputs.second.scale, _LEAST_SCALE * abs(gap))
    limit = np.sqrt(_REVERTED * abs(gap) * scale)
    reverted[inputs.doubtful] = (gap != 0) & (np.sign(gap) * errors < limit)
    return inputs.gap != 0, reverted


def draw_leads(furthest: Ints, count: int, rng: np.random.Generator) -> Ints:
    """`count` rising leads for each origin, spread from 1 to its `furthest`."""
    spread = (np.arange(count) + rng.random((len(furthest), count))) / count
    return 1 + (furthest[:, None] * spread**_NEARNESS).astype(np.int64)
