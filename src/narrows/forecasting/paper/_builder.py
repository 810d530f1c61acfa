"""Choosing and checking the settings of the poster's inputs."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from narrows.data import Panel
from narrows.forecasting._arrays import Ints
from narrows.forecasting._checks import LAYER_SIZE, LONGEST_HORIZON, LONGEST_LEAD
from narrows.forecasting.features import last_position
from narrows.forecasting.features.context import Coding
from narrows.forecasting.paper._covariates import fitted_limits, warn_of_unseen_values
from narrows.forecasting.paper._features import PaperFeatures
from narrows.forecasting.paper._scaling import choose_gain
from narrows.forecasting.paper._settings import PaperSettings
from narrows.options import check_all, number, whole

# A series with fewer values than this has no scale to speak of, and gets the simple forecast.
_MIN_HISTORY = 6
_RULES = {
    "season": whole(1, LONGEST_HORIZON),
    "max_lead": whole(1, LONGEST_LEAD),
    "window": LAYER_SIZE,
    "members": whole(1),
    "min_history": whole(1),
    "gain": number(0, 1),
}


class PaperBuilder(PaperSettings):
    """The poster's inputs: each step's value, and any covariates."""

    name = "paper"

    @classmethod
    def of(cls, panel: Panel, season: int, max_lead: int, window: int, members: int) -> Self:
        """The builder for a fit of `panel`."""
        schema = panel.schema
        codings = {name: Coding.of(name, column) for name, column in panel.covariates.items()}
        gain = 0.0
        if members > 1 or codings:
            gain = choose_gain(panel.values[:, 0], panel.offsets, from_mean=bool(codings))
        return cls(
            season=season,
            max_lead=max_lead,
            window=window,
            members=members,
            min_history=_MIN_HISTORY,
            gain=gain,
            future=[codings[name] for name in schema.futures],
            past=[coding for name, coding in codings.items() if name not in schema.futures],
            static=[Coding.of(name, panel.static[name]) for name in schema.statics],
            limits=fitted_limits(list(codings.values()), panel),
        )

    @classmethod
    def from_json(cls, settings: Mapping[str, Any]) -> Self:
        check_all(settings, _RULES)
        fields = dict(settings)
        for kind in ("future", "past", "static"):
            fields[kind] = [Coding(**coding) for coding in settings[kind]]
        return cls(**fields)

    def first_needed(self, panel: Panel, series: Ints) -> Ints:
        """An older negative value is needed too, as it lifts the floor at zero."""
        negative = last_position(panel, series, lambda y: y < 0)
        return np.minimum(super().first_needed(panel, series), negative)

    def check_future(self, panel: Panel, h: int, ahead: Mapping[str, NDArray]) -> None:
        warn_of_unseen_values(self, panel.ids, h, ahead)

    def read(self, panel: Panel, h: int = 0, ahead: Any = None) -> PaperFeatures:
        return PaperFeatures.of(self, panel, h, ahead)
