"""What the user says about the data: which column is what, and how time runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

Names = str | Sequence[str] | None


@dataclass(frozen=True)
class Schema:
    """The options that concern input. Each estimator gives its own from `input_schema`."""

    id_col: str = "unique_id"
    time_col: str = "ds"
    target_col: Names = "y"
    freq: Any = None
    step: str | float | None = None
    resample: Any = None
    agg: str | None = None
    timezone: str | None = None
    fold: bool = False
    error_col: str | None = None
    band_col: str | None = None
    period_col: str | None = None
    magnitudes: bool | None = None
    future_cols: Names = None
    past_cols: Names = None
    static_cols: Names = None
    hierarchy: Any = None
    # Folding also takes these from a map: its threads, and what its fit settled.
    n_jobs: int | None = None
    magnitudes_: bool | None = None
    format1_: bool = False
    #: How recordings at other sample rates are read: see `grid/_rates.py`.
    rates_: str = "binned"

    @property
    def targets(self) -> list[str]:
        return _listed(self.target_col)

    @property
    def sums_events(self) -> bool:
        """Whether rows are events, so that a step with no row is 0 and not missing."""
        return self.agg in ("sum", "count") and bool(self.targets)

    @property
    def futures(self) -> list[str]:
        return _listed(self.future_cols)

    @property
    def covariates(self) -> list[str]:
        """The named covariates that vary in time."""
        return self.futures + _listed(self.past_cols)

    @property
    def described(self) -> list[str]:
        """The named columns that are no ids, times or values, and that a reader has to keep."""
        photometry = filter(None, (self.error_col, self.band_col, self.period_col))
        return [*self.covariates, *self.kept, *photometry]

    @property
    def statics(self) -> list[str]:
        return _listed(self.static_cols)

    @property
    def groupings(self) -> list[list[str]]:
        return [_listed(grouping) for grouping in self.hierarchy or ()]

    @property
    def kept(self) -> list[str]:
        """The static columns that a model keeps: its covariates, and those of its hierarchy."""
        return list(dict.fromkeys(self.statics + [k for names in self.groupings for k in names]))


def _listed(names: Names) -> list[str]:
    if names is None:
        return []
    return [names] if isinstance(names, str | int) else list(names)
