"""Choosing and checking the default features."""

from collections.abc import Mapping
from dataclasses import replace
from types import SimpleNamespace
from typing import Any, Self

import numpy as np

from narrows.data import InputError, Panel, owners
from narrows.forecasting._checks import LAYER_SIZE, LONGEST_HORIZON
from narrows.forecasting.constraints import without_rare_negatives
from narrows.forecasting.effects import EffectsModel, local_ticks
from narrows.forecasting.features.context import CYCLES, Coding, choose_cycles
from narrows.forecasting.pipeline._cold_start import Newcomers
from narrows.forecasting.pipeline._features import EnsembleFeatures
from narrows.forecasting.pipeline._leaders import Leaders
from narrows.forecasting.pipeline._settings import EnsembleSettings
from narrows.options import check_all, number, one_of, several, whole

_SEASON = whole(1, 7 * LONGEST_HORIZON)
_RULES = {
    "season": _SEASON,
    "long_season": _SEASON,
    "window": LAYER_SIZE,
    "members": one_of(1),
    "max_lead": one_of(LONGEST_HORIZON),
    "first_sale": number(0),
    "cycles": several(one_of("season", *CYCLES), 0, 1 + len(CYCLES)),
}
# Seasons that are days, whose week is a long season even where no dates say so.
_STEPS_A_DAY = (24, 48, 96, 144, 288)
# Seasons follow the sun only if it explains the days after a change of the clock this much better.
_SOLAR_EVIDENCE = 0.85


class EnsembleBuilder(EnsembleSettings):
    """The features that the pretrained network reads."""

    name = "ensemble"

    @classmethod
    def of(cls, settings: SimpleNamespace, panel: Panel, seasons: tuple[int, ...]) -> Self:
        """The builder for a fit of `panel` under the estimator's `settings`."""
        panel = panel.with_values(
            without_rare_negatives(panel.values[:, 0], panel.offsets)[:, None]
        )
        if not seasons and settings.season_length is None:
            # The smoothers' records show whether a season helps, so the calendar's is tried.
            seasons = panel.step.seasons()
        season = seasons[0] if seasons else 1
        static = [Coding.of(name, panel.static[name]) for name in panel.schema.statics]
        builder = cls(
            season=season,
            max_lead=LONGEST_HORIZON,
            window=settings.window,
            members=1,
            min_history=1,
            long_season=seasons[1]
            if len(seasons) > 1
            else 7 * season
            if season in _STEPS_A_DAY
            else 1,
            local_clock=_follows_the_clock(panel, season),
            first_sale=_first_sale(panel),
            effects=EffectsModel.fit(panel, season, settings.holidays),
            newcomers=Newcomers.fit(panel, static, season),
            cycles=choose_cycles(panel, season),
            static=static,
            leaders=None,
        )
        if settings.joint:
            errors = builder.read(panel).past_errors(min(panel.lengths.max(), builder.lookback))
            builder = replace(builder, leaders=Leaders.fit(errors[:, ::-1]))
        return builder

    @classmethod
    def from_json(cls, settings: Mapping[str, Any]) -> Self:
        check_all(settings, _RULES)
        static = [Coding(**coding) for coding in settings["static"]]
        newcomers = settings["newcomers"] | {
            "static": [Coding(**c) for c in settings["newcomers"]["static"]]
        }
        effects = EffectsModel.from_json(settings["effects"])
        if effects.season != settings["season"]:
            raise InputError("its effects are of another season")
        leaders = settings["leaders"] and Leaders(**settings["leaders"])
        return cls(
            **{
                **settings,
                "static": static,
                "effects": effects,
                "newcomers": Newcomers(**newcomers),
                "leaders": leaders,
            }
        )

    def read(self, panel: Panel, h: int = 0, ahead: Any = None) -> EnsembleFeatures:
        return EnsembleFeatures.of(self, panel, h, ahead)

    def without_effects(self, panel: Panel) -> tuple[Self, Panel]:
        """A builder that knows no effects, and `panel` with them taken out."""
        features = self.read(panel)
        bare = replace(panel, values=features.base[features.rows, None], covariates={})
        return replace(self, effects=EffectsModel(self.season)), bare


def _first_sale(panel: Panel) -> float:
    """The median first value of the series that began with zeros."""
    y, series = panel.values[:, 0], owners(panel.offsets)
    (sold, first), rows = np.unique(series[y > 0], return_index=True), np.flatnonzero(y > 0)
    zeros = np.concatenate([[0], np.cumsum(y == 0)])
    sizes = y[rows[first]][zeros[rows[first]] > zeros[panel.offsets[sold]]]
    return float(np.median(sizes)) if len(sizes) else 0.0


def _follows_the_clock(panel: Panel, season: int) -> bool:
    if not (
        panel.dated and panel.timeline.clock.zone and panel.step.kind == "fixed" and season > 1
    ):
        return False
    (series, positions), y = panel.rows(), panel.values[:, 0]
    shifts = local_ticks(panel, series, positions) - panel.ticks[series] - positions
    rows = np.flatnonzero(positions >= 2 * season)
    moved = shifts[rows] - shifts[rows - season]
    rows, moved = rows[moved != 0], moved[moved != 0].clip(1 - season, season)
    sun, clock = (np.abs(y[rows] - y[rows - season + shift]) for shift in (0, moved))
    sizes = np.bincount(series[rows], np.nan_to_num(sun + clock), len(panel))[series[rows]]
    return bool(np.nansum((sun - _SOLAR_EVIDENCE * clock) / np.where(sizes > 0, sizes, 1)) >= 0)
