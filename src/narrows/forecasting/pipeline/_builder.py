"""Fitting each stage's settings to a panel, and checking those of a model file."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from narrows.data import InputError, Panel, owners
from narrows.forecasting._arrays import Ints
from narrows.forecasting._checks import BOUNDS, LAYER_SIZE, LONGEST_HORIZON
from narrows.forecasting._settings import Settings
from narrows.forecasting.constraints import Bounds, read_signs, usual_sign
from narrows.forecasting.effects import EffectsModel, EventTerms
from narrows.forecasting.events import Cover, EventTable
from narrows.forecasting.features import recent
from narrows.forecasting.features.context import CYCLES, Coding, choose_cycles
from narrows.forecasting.history import Grid, History, follows_local_clock, newest_doubts
from narrows.forecasting.pipeline._cold_start import ColdStart
from narrows.forecasting.pipeline._leaders import Leaders
from narrows.forecasting.pipeline._settings import PipelineSettings
from narrows.forecasting.pipeline._stages import Pipeline, constrained
from narrows.options import check, check_all, number, one_of, several, whole

_DAYS_A_WEEK = 7
# Seasons that are days, whose week is a long season even where no dates say so.
_STEPS_A_DAY = (24, 48, 96, 144, 288)
_SEASON = whole(1, _DAYS_A_WEEK * LONGEST_HORIZON)
_RULES = {
    "season": _SEASON,
    "long_season": _SEASON,
    "window": LAYER_SIZE,
    "members": one_of(1),
    "max_lead": one_of(LONGEST_HORIZON),
    "cleans": one_of(True, False),
    "first_sale": number(0),
    "usual_sign": one_of(1, -1),
    "negates_costs": one_of(True, False),
    "cycles": several(one_of("season", *CYCLES), 0, 1 + len(CYCLES)),
}


class PipelineBuilder(PipelineSettings):
    """The features that the pretrained network reads."""

    name = "ensemble"
    follows_incidents = True

    @classmethod
    def of(cls, settings: Settings, panel: Panel, seasons: tuple[int, ...], window: int) -> Self:
        """The builder for a fit of `panel` under the estimator's `settings`."""
        if not seasons and settings.season_length is None:
            # The smoothers' records show whether a season helps, so the calendar's is tried.
            seasons = panel.step.seasons()
        season = seasons[0] if seasons else 1
        given = panel
        events = EventTerms.of(settings.events, panel)
        panel = events.blanked(panel, season, Cover.without_effect)
        bounds = Bounds.of(settings.bounds)
        usual = usual_sign(panel, bounds)
        lags = {season, _long_season(seasons), *panel.step.seasons()}
        y, signs = read_signs(panel, bounds, lags, usual)
        panel = panel.with_values((signs[owners(panel.offsets)] * y)[:, None])
        static = [Coding.of(name, panel.static[name]) for name in panel.schema.statics]
        builder = cls(
            season=season,
            max_lead=LONGEST_HORIZON,
            window=window,
            members=1,
            min_history=1,
            long_season=_long_season(seasons),
            local_clock=follows_local_clock(panel, season),
            cleans=True,
            first_sale=_first_sale(panel),
            bounds=bounds,
            usual_sign=usual,
            negates_costs=True,
            effects=EffectsModel.fit(panel, season, settings.holidays, events),
            cold_start=ColdStart.fit(panel.with_values(usual * y[:, None]), static, season),
            cycles=choose_cycles(panel, season),
            static=static,
            leaders=None,
        )
        if not settings.joint:
            return builder
        errors = builder.read(given).past_errors(min(panel.lengths.max(), builder.lookback))
        return replace(builder, leaders=Leaders.fit(errors[:, ::-1]))

    @classmethod
    def from_json(cls, settings: Mapping[str, Any]) -> Self:
        check_all(settings, _RULES)
        fields = dict(settings)
        fields["static"] = [Coding(**coding) for coding in settings["static"]]
        sides = settings["bounds"]["lower"], settings["bounds"]["upper"]
        fields["bounds"] = Bounds.of(check("bounds", sides, BOUNDS))
        fields["effects"] = EffectsModel.from_json(settings["effects"])
        fields["cold_start"] = ColdStart.from_json(settings["cold_start"])
        fields["leaders"] = settings["leaders"] and Leaders(**settings["leaders"])
        if fields["effects"].season != settings["season"]:
            raise InputError("its effects are of another season")
        return cls(**fields)

    def read(
        self, panel: Panel, h: int = 0, ahead: Mapping[str, NDArray] | None = None
    ) -> Pipeline:
        return Pipeline.of(self, panel, h, ahead)

    def for_totals(self, panel: Panel) -> tuple[Self, Panel] | None:
        """A total has no covariates or events, and no place among the series of a joint model."""
        if self.joint:
            return None
        builder = replace(self, bounds=self.bounds.of_totals())
        if not self.has_own_effects(panel):
            return builder, panel.with_values(self.bounds.clip(panel.values))
        adjusted = self.read(panel).adjusted_values()
        bare = replace(panel, values=adjusted[:, None], covariates={})
        return replace(builder, effects=EffectsModel(self.season)), bare

    def has_own_effects(self, panel: Panel) -> bool:
        return bool(panel.covariates or self.events)

    @property
    def events(self) -> EventTable:
        return self.effects.events.table

    def with_events(self, table: EventTable, panel: Panel) -> Self:
        y, _ = constrained(self, panel)
        events = EventTerms.of(table, panel)
        return replace(
            self, effects=self.effects.with_events(events, panel.with_values(y[:, None]))
        )

    def outside_events(self, panel: Panel) -> Panel:
        return self.effects.events.blanked(panel, self.season, Cover.in_any)

    def check_history(self, panel: Panel) -> None:
        self.bounds.check(panel)

    def doubtful_steps(self, panel: Panel) -> Ints:
        steps = np.zeros(len(panel), np.int64)
        if not self.cleans:
            return steps
        # Effects take long to estimate, so they are taken out only of the series that need it.
        recorded = History(Grid.plain(panel.offsets), panel.values[:, 0])
        suspects = np.flatnonzero(newest_doubts(recorded, *self.seasons, self.lookback) >= 0)
        if len(suspects):
            history = self.read(panel.take(suspects)).history
            rows = newest_doubts(history, *self.seasons, self.lookback)
            last_rows = history.grid.row_offsets[1:] - 1
            steps[suspects] = np.where(rows >= 0, last_rows + 1 - rows, 0)
        return steps

    def check_future(self, panel: Panel, h: int, ahead: Mapping[str, NDArray]) -> None:
        self.effects.warn_of_missing_holidays(panel, h)
        self.effects.events.warn_of_unknown_effects(recent(panel, self), h)
        if ahead:
            self.effects.warn_of_unseen_values(recent(panel, self), h, ahead)


def _long_season(seasons: tuple[int, ...]) -> int:
    if len(seasons) > 1:
        return seasons[1]
    if seasons and seasons[0] in _STEPS_A_DAY:
        return _DAYS_A_WEEK * seasons[0]
    return 1


def _first_sale(panel: Panel) -> float:
    """The median first value of the series that began with zeros."""
    y = panel.values[:, 0]
    sales = np.flatnonzero(y > 0)
    sellers, firsts = np.unique(owners(panel.offsets)[sales], return_index=True)
    first_sales = sales[firsts]
    zeros_before = np.concatenate([[0], np.cumsum(y == 0)])
    began_with_zeros = zeros_before[first_sales] > zeros_before[panel.offsets[sellers]]
    return float(np.median(y[first_sales[began_with_zeros]])) if began_with_zeros.any() else 0.0
