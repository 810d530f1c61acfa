"""Survey light curves as they were observed, and what folding found in them."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from narrows.data.uneven._harmonics import Floats
from narrows.ragged import Ints, offsets_of, spans


@dataclass(frozen=True, eq=False)
class LightCurves:
    """The observations of some objects, end to end and in order of time.

    Attributes
    ----------
    days, values, errors, band : (rows,)
        A value is NaN where it is missing, and an error where it is unknown. `band` is a position
        in `bands`.
    bands
        Their names, from blue to red where those are known; one empty name if there are none.
    magnitudes
        Whether the values are magnitudes, in which brighter is smaller, and not fluxes.
    dated
        Whether `days` count from 1970.
    traits
        What `fold` found, a row for each object.
    levels : (objects, bands)
        The mean magnitude in each band, up to a constant for each object; NaN where unobserved.
    """

    days: Floats
    values: Floats
    errors: Floats
    band: Ints
    offsets: Ints
    bands: tuple[str, ...]
    magnitudes: bool
    dated: bool = False
    traits: pd.DataFrame = field(default_factory=pd.DataFrame)
    levels: pd.DataFrame = field(default_factory=pd.DataFrame)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def observed(self, series: int) -> Ints:
        """The rows of one object that have a value."""
        rows = np.arange(*self.offsets[series : series + 2])
        return rows[~np.isnan(self.values[rows])]

    def take(self, series: Ints) -> "LightCurves":
        lengths = np.diff(self.offsets)[series]
        rows = spans(self.offsets[series], lengths)
        return replace(
            self,
            days=self.days[rows],
            values=self.values[rows],
            errors=self.errors[rows],
            band=self.band[rows],
            offsets=offsets_of(lengths),
            traits=self.traits.iloc[series].reset_index(drop=True),
            levels=self.levels.iloc[series].reset_index(drop=True),
        )
