"""The stages in their order, for one panel.

    history → effects out → candidates → network → effects back → constraints

`Pipeline.of` runs the first two for the whole panel. `inputs` describes the candidates of some
forecasts, the model decodes those, and `marginals` takes the result through the rest.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from narrows.data import Panel, owners
from narrows.forecasting import constraints
from narrows.forecasting._arrays import Floats
from narrows.forecasting.distribution import Marginals, no_more_persistent, widen, with_sign
from narrows.forecasting.effects import Effects
from narrows.forecasting.events import Cover
from narrows.forecasting.features import Inputs, PanelFeatures, Queries
from narrows.forecasting.history import Grid, History
from narrows.forecasting.pipeline import _effects, _errors
from narrows.forecasting.pipeline._borrowed_season import BorrowedSeason
from narrows.forecasting.pipeline._context import static_and_phases, with_context
from narrows.forecasting.pipeline._describing import Origins
from narrows.forecasting.pipeline._errors import ErrorTrack
from narrows.forecasting.pipeline._settings import PipelineSettings

# A series' persistence is measured over this many last steps, or seasons if those are more.
_PERSISTENCE_STEPS = 512
_PERSISTENCE_SEASONS = 4


@dataclass(frozen=True)
class Pipeline(PanelFeatures):
    """A panel made ready for forecasts from any origin.

    Attributes
    ----------
    history
        The values less their `effects` and any `borrowed` season. Costs are negated.
    kept_errors
        Those met on the way to forecasts from the series' ends. Paths need them, and to smooth
        the series again would double their cost.
    """

    builder: PipelineSettings
    panel: Panel
    history: History
    effects: Effects
    borrowed: BorrowedSeason
    support: constraints.Support
    kept_errors: list[ErrorTrack] = field(default_factory=list)

    @classmethod
    def of(
        cls, builder: PipelineSettings, panel: Panel, h: int, ahead: Mapping[str, NDArray] | None
    ) -> Self:
        events = builder.effects.events
        y, support = constrained(
            builder, events.blanked(panel, builder.season, Cover.without_effect)
        )
        grid = Grid.of(panel, h, builder.local_clock)
        effects = builder.effects.estimate(panel.with_values(y[:, None]), h, ahead)
        adjusted = _effects.take_out(y, effects, owners(panel.offsets), grid.past_steps)
        if events.acting:
            adjusted = np.where(
                events.cover(panel, 0, builder.season).misleading(), np.nan, adjusted
            )
        borrowed = BorrowedSeason.of(builder.cold_start, panel, adjusted)
        history = History(grid, grid.lay_out(adjusted / borrowed.factors(*panel.rows())))
        return cls(builder, panel, history, effects, borrowed, support)

    def inputs(self, queries: Queries) -> Inputs:
        series, positions = queries.targets(1)
        rows = self.history.origins(queries.groups, queries.ends)
        leads = np.maximum(self.history.grid.rows_at(series, positions) - rows[:, None], 1)
        first_sales = np.full(len(rows), self.builder.first_sale)
        origins = Origins(queries.groups, rows, first_sales, self.support.signed[queries.groups])
        keeps_errors = not self.kept_errors and np.array_equal(rows, self.history.ends)
        errors = self.kept_errors if keeps_errors else None
        inputs = self.builder.describer.describe(self.history, origins, leads, errors)
        context = static_and_phases(self.builder, self.panel, series, positions)
        if self.builder.leaders is not None:
            context.insert(0, self.builder.leaders.inputs(self._lined_up_errors, queries))
        return with_context(inputs, context, self.builder)

    def truth(self, queries: Queries) -> Floats:
        return self.history.values[self.history.grid.rows_at(*queries.targets(1))]

    def marginals(
        self,
        queries: Queries,
        inputs: Inputs,
        knots: Floats,
        zero: Floats,
        share: float,
        factors: Floats,
    ) -> Marginals:
        series, positions = (part.ravel() for part in queries.targets(1))
        origins = self.history.origins(queries.groups, queries.ends)
        knots = constraints.without_lone_trend(knots, inputs)
        forecasts = _in_data_units(widen(knots, factors), zero, inputs)
        launches = self.history.launches(queries.groups, origins, max(self.builder.seasons))
        forecasts = constraints.with_usual_sizes(
            forecasts, self.history, launches, origins, inputs.hurdle, self.builder.first_sale
        )
        seasonal = self.borrowed.factors(series, positions)[:, None]
        forecasts = forecasts._replace(knots=seasonal * forecasts.knots)
        is_new = (origins < 0).repeat(inputs.scale.shape[1])
        forecasts = self.builder.cold_start.fill(forecasts, is_new, self.panel, series, positions)
        forecasts = self.support.bound(forecasts, series)
        steps = self.history.grid.steps_at(series, positions)
        return _effects.put_back(forecasts, self.effects, series, steps)

    def components(
        self, queries: Queries, inputs: Inputs, point: Callable[[PanelFeatures], Floats]
    ) -> Floats:
        series, positions = (part.ravel() for part in queries.targets(1))
        steps = self.history.grid.steps_at(series, positions)
        sign = self.support.sign[series]
        without = sign * point(self.without_effects())
        effects = _effects.share_out(self.effects, series, steps, without, sign * point(self))
        seasons = inputs.seasons.copy()
        if inputs.second is not None:  # Doubtful values say nothing of the seasons.
            seasons[inputs.doubtful] = inputs.second.seasons
        seasons = seasons.reshape(len(series), -1)
        seasons[:, 0] += without * (1 - 1 / self.borrowed.factors(series, positions))
        seasons = seasons[:, np.array(self.builder.seasons) > 1]
        parts = np.hstack([effects, np.where(without[:, None] == 0, 0, seasons)])
        return with_sign(parts, sign[:, None])

    def effect_factors(self, queries: Queries) -> Floats:
        series, positions = (part.ravel() for part in queries.targets(1))
        steps = self.history.grid.steps_at(series, positions)
        return _effects.factors_and_amounts(self.effects, series, steps)[0]

    def without_effects(self) -> Self:
        return replace(self, effects=self.effects._replace(parts=self.effects.parts[:, :0]))

    def adjusted_values(self) -> Floats:
        grid = self.history.grid
        sign = self.support.sign[owners(self.panel.offsets)]
        values = self.history.values[grid.rows[grid.past_steps]]
        return sign * values * self.borrowed.factors(*self.panel.rows())

    def past_errors(self, count: int) -> Floats:
        return self.history.grid.latest(self._errors, count, 0)

    def limit_copulas(self, copulas: Floats) -> Floats:
        season = self.builder.season
        count = max(_PERSISTENCE_STEPS, _PERSISTENCE_SEASONS * season)
        values = _errors.usual_values(self._tracks, self.history)
        latest = self.history.grid.latest(values, count, np.nan)
        return no_more_persistent(copulas, latest[:, ::-1], season)

    @cached_property
    def _tracks(self) -> list[ErrorTrack]:
        series = np.arange(len(self.panel))
        smoothed = self.builder.describer.smooth(self.history, series, self.history.ends)
        return self.kept_errors or [ErrorTrack.of(*part) for part in smoothed]

    @cached_property
    def _errors(self) -> Floats:
        return _errors.standardised(self._tracks, self.history, self.builder.season)

    @cached_property
    def _lined_up_errors(self) -> Floats:
        return self.past_errors(self.panel.lengths.max())[:, ::-1]


def constrained(builder: PipelineSettings, panel: Panel) -> tuple[Floats, constraints.Support]:
    """The values (rows,) as the stages see them, and what each series can take."""
    lags = {*builder.seasons, *panel.step.seasons()}
    y, signs = constraints.read_signs(panel, builder.bounds, lags, builder.usual_sign)
    support = constraints.Support.of(
        y, panel.offsets, signs, builder.bounds, lags, builder.cold_start.signed
    )
    support = support.with_first_sale(y, panel.offsets, builder.first_sale)
    if not builder.negates_costs:
        support = support.as_kept()
    return support.sign[owners(panel.offsets)] * y, support


def _in_data_units(knots: Floats, zero: Floats, inputs: Inputs) -> Marginals:
    """The network's outputs as distributions, with no bounds yet."""
    knots = inputs.centre.reshape(-1, 1) + inputs.scale.reshape(-1, 1) * knots
    may_be_zero = inputs.hurdle[:, None] & (inputs.scale > 0)
    unbounded = Marginals.plain(knots, np.full(len(knots), -np.inf))
    return unbounded._replace(zero=np.where(may_be_zero.ravel(), zero, 0))
