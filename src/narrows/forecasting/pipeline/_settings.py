"""The settings of the default features, as a model file holds them."""

from dataclasses import dataclass
from functools import cached_property

from narrows.forecasting.candidates import column_names
from narrows.forecasting.effects import EffectsModel
from narrows.forecasting.features import FeatureBuilder
from narrows.forecasting.features.context import Coding, phase_names
from narrows.forecasting.network import Columns
from narrows.forecasting.pipeline._cold_start import Newcomers
from narrows.forecasting.pipeline._leaders import LEADER_NAMES, Leaders

# A forecast reads at least this many steps, main seasons and long seasons.
_STEPS, _CYCLES, _LONG_CYCLES = 1_100, 14, 7
HARMONICS = (1, 2, 3, 4)


@dataclass(frozen=True)
class EnsembleSettings(FeatureBuilder):
    """What fixes the default features of a model.

    Attributes
    ----------
    long_season
        1 where there is none.
    local_clock
        Whether seasons follow the local clock when it changes, and not the sun.
    first_sale
        The size to expect of a series that has been 0 throughout; 0 if none was seen to start.
    cycles, static, leaders
        The phases, the static columns and the other series that an adapted decoder reads.
    """

    long_season: int
    local_clock: bool
    first_sale: float
    effects: EffectsModel
    newcomers: Newcomers
    cycles: list[str]
    static: list[Coding]
    leaders: Leaders | None

    @property
    def lookback(self) -> int:
        # Few whole long seasons are read where each is long.
        cycles = _LONG_CYCLES if self.long_season <= 400 else 2
        return max(_STEPS, _CYCLES * self.season, cycles * self.long_season, self.window)

    @property
    def joint(self) -> bool:
        return self.leaders is not None

    @property
    def pretrained_columns(self) -> list[str]:
        return column_names().side

    @property
    def wave_names(self) -> list[str]:
        """Harmonics of the long season, for series whose numbered steps have no calendar."""
        waves = self.long_season > 1 and "season" in self.cycles
        return [f"long_season.{wave}_{k}" for wave in ("sin", "cos") for k in HARMONICS] * waves

    @cached_property
    def columns(self) -> Columns:
        own = column_names()
        static = [f"static[{name}]" for coding in self.static for name in coding.names]
        effects = [] if self.leaders is None else LEADER_NAMES
        return own._replace(
            effects=effects,
            context=own.context + static,
            calendar=phase_names(self.cycles) + self.wave_names,
        )
