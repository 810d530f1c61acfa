"""What a fit fixes for each stage, as a model file holds it."""

from dataclasses import dataclass
from functools import cached_property

from narrows.forecasting.candidates import column_names
from narrows.forecasting.constraints import Bounds
from narrows.forecasting.effects import EffectsModel
from narrows.forecasting.features import FeatureBuilder
from narrows.forecasting.features.context import Coding, phase_names
from narrows.forecasting.network import Columns
from narrows.forecasting.pipeline._cold_start import ColdStart
from narrows.forecasting.pipeline._describing import Describer
from narrows.forecasting.pipeline._leaders import LEADER_NAMES, Leaders

#: The harmonics of the long season that an adapted decoder reads.
HARMONICS = (1, 2, 3, 4)


@dataclass(frozen=True)
class PipelineSettings(FeatureBuilder):
    """What fixes the default features of a model.

    Attributes
    ----------
    long_season
        1 where there is none.
    local_clock
        Whether seasons follow the local clock when it changes, and not the sun.
    cleans
        Whether odd values are replaced. Weights of format 2 were learned with them left in.
    first_sale
        The size to expect of a series that has been 0 throughout; 0 if none was seen to start.
    usual_sign
        −1 if most fitted values were negative. The cold start is of the values times this.
    negates_costs
        False only where weights of format 2 were learned on negative values as they were kept.
    cycles, static, leaders
        The phases, the static columns and the other series that an adapted decoder reads.
    """

    long_season: int
    local_clock: bool
    cleans: bool
    first_sale: float
    bounds: Bounds
    usual_sign: int
    negates_costs: bool
    effects: EffectsModel
    cold_start: ColdStart
    cycles: list[str]
    static: list[Coding]
    leaders: Leaders | None

    @property
    def seasons(self) -> tuple[int, int]:
        return self.season, self.long_season

    @property
    def lookback(self) -> int:
        return self.describer.lookback

    @property
    def describer(self) -> Describer:
        return Describer(self.season, self.long_season, self.window, self.cleans)

    @property
    def joint(self) -> bool:
        return self.leaders is not None

    @property
    def component_names(self) -> list[str]:
        return [*self.effects.names, *(f"season {n}" for n in self.seasons if n > 1)]

    @property
    def pretrained_columns(self) -> list[str]:
        return column_names().side

    @property
    def wave_names(self) -> list[str]:
        """Harmonics of the long season, for series whose numbered steps have no calendar."""
        if self.long_season == 1 or "season" not in self.cycles:
            return []
        return [f"long_season.{wave}_{k}" for wave in ("sin", "cos") for k in HARMONICS]

    @cached_property
    def columns(self) -> Columns:
        own = column_names()
        static = [f"static[{name}]" for coding in self.static for name in coding.names]
        return own._replace(
            effects=[] if self.leaders is None else LEADER_NAMES,
            context=own.context + static,
            calendar=phase_names(self.cycles) + self.wave_names,
        )
