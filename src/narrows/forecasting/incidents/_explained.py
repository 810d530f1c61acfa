"""What a fitted model knows of a panel's values: their seasons, effects and named events."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from narrows.data import Panel, owners
from narrows.forecasting._arrays import Floats, Ints, Mask
from narrows.forecasting.effects import LEAST_FACTOR, Effects, EffectsModel
from narrows.forecasting.features import FeatureBuilder
from narrows.forecasting.history import Grid
from narrows.forecasting.incidents._seasons import Seasonal
from narrows.forecasting.pipeline import PipelineBuilder, factors_and_amounts

# An effect is rare where it is larger than at this share of a series' steps.
_COMMON = 0.9
# A rare effect is learned from few values, so it may be wrong by this share of its size.
_EFFECT_ERROR = 0.5


class Explained(NamedTuple):
    """All but `seasons` are (rows,).

    Attributes
    ----------
    effects
        Of covariates and the calendar.
    excused
        The steps of named events and known closures, which are not judged.
    doubts
        How far each value may be off because its effects are.
    places
        Steps since the series' start, on the clock that its seasons follow.
    """

    effects: Seasonal
    excused: Mask
    doubts: Floats
    places: Ints
    seasons: tuple[int, ...]

    @classmethod
    def of(cls, builder: FeatureBuilder, panel: Panel) -> Self:
        series = owners(panel.offsets)
        seasons = tuple(sorted(n for n in builder.seasons if n > 1)) or panel.step.seasons()
        grid = Grid.of(panel, 0, isinstance(builder, PipelineBuilder) and builder.local_clock)
        places = grid.rows - grid.row_offsets[series]
        ones = np.ones(len(series))
        in_events = np.isnan(builder.outside_events(panel.with_values(ones[:, None])).values[:, 0])
        found = _effects(builder, panel)
        if found is None:
            return cls(Seasonal(ones, 0 * ones), in_events, 0 * ones, places, seasons)
        effects, signs = found
        factors, amounts = factors_and_amounts(effects, series, np.arange(len(series)))
        seasonal = Seasonal(factors, signs[series] * factors * amounts)
        excused = in_events | (factors < LEAST_FACTOR) | effects.events.is_event
        return cls(seasonal, excused, _doubts(panel, seasonal), places, seasons)

    def times(self, signs: Ints) -> Self:
        """The same for the values times their `signs` (rows,)."""
        return self._replace(effects=self.effects._replace(amounts=signs * self.effects.amounts))


def _effects(builder: FeatureBuilder, panel: Panel) -> tuple[Effects, Floats] | None:
    """The effects, if there are any, on each series times its sign."""
    if isinstance(builder, PipelineBuilder):
        if not builder.effects.columns:
            return None
        features = builder.read(panel)
        return features.effects, features.support.sign
    if not panel.covariates:
        return None
    # The other models keep their covariates' effects inside the network.
    return EffectsModel.fit(panel, builder.season, None).estimate(panel), np.ones(len(panel))


def _doubts(panel: Panel, effects: Seasonal) -> Floats:
    series = owners(panel.offsets)
    bare = pd.Series(effects.level_of(panel.values[:, 0])).groupby(series).transform("median")
    moved = bare * effects.factors + effects.amounts
    sizes = (moved - moved.groupby(series).transform("median")).abs()
    rare = sizes - sizes.groupby(series).transform("quantile", _COMMON)
    return _EFFECT_ERROR * rare.clip(lower=0).fillna(0).to_numpy()
