"""Checking and naming the format 1 features."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np

from narrows.data import Panel
from narrows.forecasting._arrays import Ints
from narrows.forecasting._checks import LAYER_SIZE, LONGEST_HORIZON, LONGEST_LEAD
from narrows.forecasting.features import last_position
from narrows.forecasting.features.context import CYCLES, Coding, phase_names
from narrows.forecasting.format1 import _candidates, _encoder
from narrows.forecasting.format1._features import Format1Features, effect_names
from narrows.forecasting.format1._settings import Format1Settings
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


class Format1Builder(Format1Settings):
    """The features that models of format 1 were trained on."""

    name = "format1"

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
