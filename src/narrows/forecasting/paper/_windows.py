"""Random windows of a panel, as examples for training."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from narrows.forecasting._arrays import Ints
from narrows.forecasting.features import Queries
from narrows.forecasting.paper._features import PaperFeatures
from narrows.forecasting.paper._scaling import RANGE_UNITS
from narrows.forecasting.training import Examples, draw_leads, held_out

# A series' forecasts in one window: from each of its last steps, or at so many leads from the last.
_FORECASTS = 8
# The most series of a vector that are decoded in one window.
_DECODED_MEMBERS = 32
# No target is further than this from the centre, since its square would rule the gradient.
_FURTHEST_TARGET = 10
# The standard deviation of the log of the factor by which a window is stretched.
_STRETCH = 0.35
# A series' scale swings at first. Its first window is not trained on, up to this share of it.
_SETTLING = 1 / 8


@dataclass(frozen=True)
class Windows:
    """Every window that can be trained on.

    Attributes
    ----------
    groups, ends : (windows,)
        Each window's series or vector, and its last position.
    """

    features: PaperFeatures
    groups: Ints
    ends: Ints

    @classmethod
    def of(cls, features: PaperFeatures) -> Self:
        """The windows that end with enough history, just before a value."""
        builder = features.builder
        panel = features.panel
        series, positions = panel.rows()
        seen = ~np.isnan(panel.values[:, 0])
        if builder.members > 1:  # The rows of its first series stand for the vector's steps.
            targets = np.flatnonzero(seen.reshape(builder.members, -1).any(axis=0))
        else:
            targets = np.flatnonzero(seen)
        settling = np.minimum(_SETTLING * panel.lengths[series[targets]], builder.window)
        targets = targets[positions[targets] >= np.maximum(settling, builder.min_history)]
        return cls(features, series[targets], positions[targets] - 1)

    @property
    def before_held_out(self) -> Ints:
        """The windows whose next value is held out."""
        return np.flatnonzero(self._held(self.groups, self.ends + 1))

    def examples(
        self, chosen: Ints, rng: np.random.Generator
    ) -> tuple[Examples, NDArray[np.bool_]]:
        """The `chosen` windows, and which (windows, queries) of their targets are held out."""
        builder = self.features.builder
        queries = self._queries(chosen, rng)
        examples = Examples.of(
            self.features.inputs(queries),
            self.features.truth(queries),
            queries.leads,
            builder.season,
            queries.backs,
            queries.members,
        )
        targets = examples.targets.clip(-_FURTHEST_TARGET, _FURTHEST_TARGET)
        return examples._replace(targets=targets), self._held(*queries.targets(builder.members))

    def _held(self, series: Ints, positions: Ints) -> NDArray[np.bool_]:
        return held_out(self.features.panel, series, positions, self.features.builder.max_lead)

    def _queries(self, chosen: Ints, rng: np.random.Generator) -> Queries:
        builder = self.features.builder
        groups = self.groups[chosen]
        ends = self.ends[chosen]
        decoded = min(builder.members, _DECODED_MEMBERS)
        first_member = rng.integers(builder.members, size=(len(chosen), 1))
        members = (first_member + np.arange(decoded).repeat(_FORECASTS)) % builder.members
        if builder.max_lead == 1:
            # The state needs some steps to fill, so the first half of a window is never decoded.
            origins = min(_FORECASTS, (builder.window + 1) // 2)
            backs = np.minimum(np.arange(decoded * _FORECASTS) % origins, ends[:, None])
            return Queries(groups, ends, backs, members, leads=1)
        room = self.features.panel.lengths[groups * builder.members] - 1 - ends
        leads = draw_leads(np.minimum(room, builder.max_lead), _FORECASTS, rng)
        return Queries(groups, ends, 0, members, np.tile(leads, decoded))


def stretched(examples: Examples, rng: np.random.Generator) -> Examples:
    """Windows of one series, each stretched up from the bottom of its range by a random factor.

    Later values often leave the range so far, and this shows the network such values.
    """
    factors = np.exp(_STRETCH * rng.standard_normal((len(examples.x), 1), np.float32))
    bottom = -RANGE_UNITS / 2

    def stretch(values: NDArray) -> NDArray:
        return bottom + factors * (values - bottom)

    x = examples.x.copy()
    x[..., 0] = stretch(x[..., 0])
    side = examples.side.copy()
    if examples.seasons[0] > 1:  # The first column is then the value a season before the target.
        side[..., 0] = stretch(side[..., 0])
    return examples._replace(x=x, side=side, targets=stretch(examples.targets))
