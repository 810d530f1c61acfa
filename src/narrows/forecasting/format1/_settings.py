"""The settings of the format 1 features, as a model file holds them."""

from dataclasses import dataclass

from narrows.forecasting.features import FeatureBuilder
from narrows.forecasting.features.context import Coding
from narrows.forecasting.format1._statistics import TimeScales


@dataclass(frozen=True)
class Format1Settings(FeatureBuilder):
    """What fixes the format 1 features of a model.

    Attributes
    ----------
    long_season, memory, lags
        See `TimeScales`.
    margin
        Steps of history read beyond the longest lag, over which the encoder's window runs.
    cycles
        Those whose phase the decoder is told.
    future, past, static
        How each covariate becomes numbers.
    """

    long_season: int
    memory: int
    lags: bool
    margin: int
    cycles: list[str]
    future: list[Coding]
    past: list[Coding]
    static: list[Coding]

    @property
    def timescales(self) -> TimeScales:
        return TimeScales(self.season, self.long_season, self.memory, self.max_lead, self.lags)

    @property
    def lookback(self) -> int:
        return self.timescales.longest_lag + self.margin
