"""The estimator's arguments that a fit reads, as one checked record."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, Self

from narrows.data import InputError
from narrows.forecasting._checks import check_options
from narrows.forecasting.events import EventTable


@dataclass(frozen=True)
class Settings:
    """See `Forecaster` for each. None leaves the choice to the fit."""

    season_length: int | tuple[int, ...] | None
    joint: bool
    holidays: str | None
    bounds: Sequence[float | str | None] | str | None
    hierarchy: Sequence[str | Sequence[str]] | None
    beta: float | None
    hidden_size: int | None
    latent_size: int | None
    decoder_size: int | None
    window: int | None
    max_steps: int
    lags: bool
    output: Literal["quantiles", "gaussian"]
    max_lead: int | None
    calibrate: bool
    latent_noise: bool
    n_jobs: int | None
    events: EventTable = EventTable()  # noqa: RUF009 (it is frozen)

    @classmethod
    def of(cls, params: Mapping[str, Any]) -> Self:
        """The settings among the estimator's `params`, all of which are checked."""
        check_options(params)
        # Events are read later, against the data's times and ids.
        names = [field.name for field in fields(cls) if field.name != "events"]
        settings = cls(**{name: params[name] for name in names})
        if params["events"] is not None and not settings.lags:
            raise InputError(
                "events= needs the effects that lags=False, and so paper(), leaves out. Blank the "
                "values of a one-off event, or use the default forecaster."
            )
        if settings.holidays is not None and not settings.lags:
            raise InputError(
                "holidays= needs the effects that lags=False, and so paper(), leaves out. Give the "
                "holidays as a column in future_cols=, or use the default forecaster."
            )
        if settings.bounds != "auto" and not settings.lags:
            raise InputError(
                "bounds= needs the constraints that lags=False, and so paper(), leaves out. Use "
                "the default forecaster."
            )
        return settings
