"""Choosing, checking and naming the format 1 features."""

from collections.abc import Mapping
from functools import cached_property
from types import SimpleNamespace
from typing import Any, Self

import numpy as np

from narrows.data import Panel
from narrows.forecasting._checks import LAYER_SIZE, LONGEST_HORIZON, LONGEST_LEAD
from narrows.forecasting.features._panels import observed
from narrows.forecasting.features.format1 import _candidates, _covariates, _encoder
from narrows.forecasting.features.format1._covariates import CYCLES, Coding, choose_cycles
from narrows.forecasting.features.format1._features import Format1Features, effect_names
from narrows.forecasting.features.format1._settings import Format1Settings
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
    def of(cls, settings: SimpleNamespace, panel: Panel, seasons: tuple[int, ...], h: int) -> Self:
        """The builder for a fit of `panel` under the estimator's `settings`."""
        season, counts = seasons[0] if seasons else 1, observed(panel)
        # The length of the series in which the median value lies.
        typical = int(np.quantile(counts, 0.5, weights=counts + 1e-9, method="inverted_cdf"))
        schema, columns = panel.schema, panel.covariates
        return cls(
            season=season,
            max_lead=int(max(min(h, settings.max_lead or h, LONGEST_LEAD, typical // 2), 1)),
            window=int(settings.window),
            members=len(panel) if settings.joint else 1,
            min_history=max(min(season + 2, typical // 3), 6),
            long_season=seasons[1] if len(seasons) > 1 else 7 * season,
            memory=max(14 * season, 256) if settings.lags else 1_024,
            lags=bool(settings.lags),
            margin=max(int(settings.window), _LEAST_MARGIN),
            cycles=choose_cycles(panel, season) if settings.lags else [],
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
            calendar=_covariates.phase_names(self.cycles),
            reference=_candidates.REFERENCE if self.lags else None,
        )

    def read(self, panel: Panel, h: int = 0, ahead: Any = None) -> Format1Features:
        return Format1Features.of(self, panel, h, ahead)
