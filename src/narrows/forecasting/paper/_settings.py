"""What fixes the poster's inputs, as a model file holds it."""

from dataclasses import dataclass
from functools import cached_property

from narrows.forecasting.features import FeatureBuilder
from narrows.forecasting.features.context import Coding
from narrows.forecasting.network import Columns

# A forecast reads this many steps before its window, from which the scaling is found.
_SCALED_STEPS = 1_024


@dataclass(frozen=True)
class PaperSettings(FeatureBuilder):
    """The settings of the poster's model.

    Attributes
    ----------
    gain
        The share of each error by which a series' level moves. It is 0 for one series with no
        covariates, which is scaled by its range.
    future, past, static
        How each covariate becomes numbers.
    limits
        The lowest and the highest number that each future or past covariate counts as, by name.
    """

    gain: float
    future: list[Coding]
    past: list[Coding]
    static: list[Coding]
    limits: dict[str, list[float]]

    @property
    def has_covariates(self) -> bool:
        """Whether any column that changes with time is read."""
        return bool(self.future or self.past)

    @property
    def lookback(self) -> int:
        return _SCALED_STEPS + self.window

    @cached_property
    def columns(self) -> Columns:
        future = _names("future", self.future) + _names("future_less_level", self.future)
        past = _names("past", self.past) + _names("past_less_level", self.past)
        seasonal = ["season_ago"] if self.season > 1 else []
        value = "less_level" if self.gain else "less_midrange"
        return Columns(
            encoder=[value, *future, *past],
            candidates=[],
            effects=[],
            context=[*seasonal, "log_lead", *future, *_names("static", self.static)],
            calendar=[],
        )


def _names(kind: str, codings: list[Coding]) -> list[str]:
    return [f"{kind}[{name}]" for coding in codings for name in coding.names]
