"""Choosing, checking and naming the format 1 features."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np

from narrows.data import Panel
from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting._checks import LAYER_SIZE, LONGEST_HORIZON, LONGEST_LEAD
from narrows.forecasting._settings import Settings
from narrows.forecasting.features import last_position, observed
from narrows.forecasting.features.context import CYCLES, Coding, phase_names
from narrows.forecasting.format1 import _candidates, _encoder
from narrows.forecasting.format1._features import Format1Features, effect_names
from narrows.forecasting.format1._settings import Format1Settings
from narrows.forecasting.format1._smoother import smooth
from narrows.forecasting.format1._statistics import AGE, RunningStatistics, TimeScales
from narrows.forecasting.network import Columns
from narrows.options import check_all, one_of, several, whole

_SPAN = whole(1, 20 * LONGEST_HORIZON)
_RULES = {
    "season": _SPAN,
    "long_season": _SPAN,
    "memory": _SPAN,
    "margin": _SPAN,
    "max_lead": whole(1, LONGEST_LEAD),
    "lags": one_of(True, False),
    "window": LAYER_SIZE,
    "members": whole(1),
    "min_history": whole(1),
    "cycles": several(one_of("season", *CYCLES), 0, 1 + len(CYCLES)),
}
_LEAST_MARGIN = 64


class Format1Builder(Format1Settings):
    """The features that models of format 1 were trained on."""

    name = "format1"

    @classmethod
    def of(cls, settings: Settings, panel: Panel, h: int, window: int) -> Self:
        """The builder for the poster's model, which reads the last value and no candidates."""
        counts = observed(panel)
        # The length of the series in which the median value lies.
        typical = int(np.quantile(counts, 0.5, weights=counts + 1e-9, method="inverted_cdf"))
        schema, columns = panel.schema, panel.covariates
        return cls(
            season=1,
            max_lead=int(max(min(settings.max_lead or h, LONGEST_LEAD, typical // 2), 1)),
            window=window,
            members=len(panel) if settings.joint else 1,
            min_history=6,
            long_season=7,
            memory=1_024,
            lags=False,
            margin=max(window, _LEAST_MARGIN),
            cycles=[],
            future=[Coding.of(name, columns[name]) for name in schema.futures],
            past=[Coding.of(name, columns[name]) for name in columns if name not in schema.futures],
            static=[Coding.of(name, panel.static[name]) for name in schema.statics],
        )

    @classmethod
    def from_json(cls, settings: Mapping[str, Any]) -> Self:
        check_all(settings, _RULES)
        fields = dict(settings)
        for part in ("future", "past", "static"):
            fields[part] = [Coding(**coding) for coding in settings[part]]
        return cls(**fields)

    @cached_property
    def columns(self) -> Columns:
        future, past, static = (
            [f"{part}[{name}]" for coding in getattr(self, part) for name in coding.names]
            for part in ("future", "past", "static")
        )
        return Columns(
            encoder=[*_encoder.names(self.lags, self.members), *future, *past],
            candidates=_candidates.CANDIDATE_NAMES if self.lags else [],
            effects=effect_names(future, past),
            context=[*(_candidates.CONTEXT_NAMES if self.lags else ["log_lead"]), *future, *static],
            calendar=phase_names(self.cycles),
            reference=_candidates.REFERENCE if self.lags else None,
        )

    def first_needed(self, panel: Panel, series: Ints) -> Ints:
        """An older negative value is needed too, as it lifts the floor at zero."""
        negative = last_position(panel, series, lambda y: y < 0)
        return np.minimum(super().first_needed(panel, series), negative)

    def read(self, panel: Panel, h: int = 0, ahead: Any = None) -> Format1Features:
        return Format1Features.of(self, panel, h, ahead)


def smoothed(panel: Panel, season: int, h: int) -> tuple[Floats, Floats]:
    """The mean and standard deviation (series, h) of the simple forecast, which backtests show."""
    panel = panel.cut(np.arange(len(panel)), panel.lengths - max(8 * season, 256), panel.lengths)
    timescales = TimeScales(season, 7 * season, 256, min(h, LONGEST_LEAD), False)
    statistics = RunningStatistics.of(panel.values[:, 0], panel.offsets, timescales, 0)
    rows = statistics.starts + panel.lengths - 1
    ages = statistics.table[AGE, rows].astype(np.int64)
    leads = (ages[:, None] + np.arange(1, h + 1)).ravel()
    found = smooth(
        statistics.table, statistics.firsts.repeat(h), (rows - ages).repeat(h), leads, timescales
    )
    return found[:, 0].reshape(-1, h), found[:, 1].reshape(-1, h)
