"""`narrows forecast`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import pandas as pd

import narrows
from narrows.cli._options import FitFlags, ForecasterFlags, ForecastFlags, InputFlags, RunFlags
from narrows.cli._terminal import say
from narrows.cli.commands._forecast_table import ForecastTable
from narrows.cli.commands._forecaster import LEVELS, forecaster_of
from narrows.cli.pipeline import Command, Result, read_options, run, title_of
from narrows.data import InputError, Panel, future_covariates
from narrows.forecasting import Forecaster, check_horizon, check_levels, check_size
from narrows.io import find_files


def run_forecast(
    reading: InputFlags,
    forecasting: ForecastFlags,
    modelling: ForecasterFlags,
    fitting: FitFlags,
    running: RunFlags,
    future: str | None,
    explain: bool,
    outputs: list[Path],
) -> None:
    command = _Forecast(reading, forecasting, modelling, fitting, running, future, explain)
    run(command, reading, running, outputs)


class _Forecast(Command):
    def __init__(
        self,
        reading: InputFlags,
        forecasting: ForecastFlags,
        modelling: ForecasterFlags,
        fitting: FitFlags,
        running: RunFlags,
        future: str | None,
        explain: bool,
    ) -> None:
        self.reading = reading
        self.explain = explain
        self.h = check_horizon("--horizon", forecasting.horizon)
        self.level = check_levels(forecasting.level or LEVELS)
        self.settings = {"h": self.h, "level": self.level}
        self.model = forecaster_of(reading, modelling, fitting, running.model, forecasting.by)
        self.is_saved = running.model is not None
        self.updates = self.is_saved and running.save is not None
        self.needs_all_series = self.updates or explain
        if self.needs_all_series and (running.stream or running.scheduler):
            raise InputError(
                "An update and --explain work in memory. Leave out --stream and --scheduler."
            )
        self.X_df = _read_future(future, reading, self.model)
        self.other_inputs = find_files(future) if future else []

    def prepared(self, panel: Panel) -> Panel:
        check_size(len(panel), self.h, 2 + 2 * len(self.level), "columns")
        if not self.is_saved:  # A gap in --future is refused now, and not after a long fit.
            future_covariates(panel, self.X_df, panel.schema.futures, self.h)
        return panel

    def fit(self, panel: Panel) -> None:
        self.model.fit(panel, h=self.h)
        seasons = " and ".join(map(str, self.model.seasons_))
        say(f"Fitted a forecaster with {f'seasons of {seasons} steps' if seasons else 'no season'}")

    def job(self, sample: Callable[[], Panel]) -> ForecastTable:
        history: Literal["none", "own", "all"] = "none"
        if self.is_saved:
            history = "all" if self.updates else "own"
        return ForecastTable(
            model=self.model,
            h=self.h,
            level=self.level,
            X_df=self.X_df,
            explain=self.explain,
            history=history,
        )

    def result(self, panel: Panel) -> Result:
        if self.updates:
            self.model.update(panel)
        job = self.job(lambda: panel)
        table = job.table(panel)
        shown = job.shown_columns(list(table), job.statuses(table))

        def view() -> Any:
            from narrows.forecasting.explore import forecast_view

            return forecast_view(
                self.model,
                job.series(panel),
                self.h,
                self.level,
                self.X_df,
                forecast=table,
                title=title_of(self.reading),
            )

        return Result(table.loc[:, table.columns.isin(shown)].rename(columns=shown), view)


def _read_future(path: str | None, reading: InputFlags, model: Forecaster) -> pd.DataFrame | None:
    names = model.input_schema().futures
    if path is None and not names:
        return None
    if path is None:
        raise InputError(f"Give the coming values of {', '.join(names)} with --future FILE.")
    if not names:
        raise InputError("Name the columns to take from --future with --future-col.")
    options = read_options(reading, model)
    options.update(target_col=[], layout=None, sheet=None, agg=None)
    return narrows.read(path, **options)
