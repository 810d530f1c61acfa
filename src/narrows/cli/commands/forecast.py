"""`narrows forecast`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from narrows.cli._options import FitFlags, ForecasterFlags, ForecastFlags, InputFlags, RunFlags
from narrows.cli._terminal import say
from narrows.cli.commands._forecast_table import ForecastTable
from narrows.cli.commands._forecaster import LEVELS, event_files, events_of, forecaster_of
from narrows.cli.commands._plan import plan_of
from narrows.cli.commands._replacing import LOSS, ends_of_series, refuse_loss, saved_history
from narrows.cli.pipeline import (
    Command,
    Result,
    describe,
    panel_of_files,
    read_long,
    read_options,
    read_side_file,
    run,
    title_of,
    turn_to_update,
)
from narrows.data import InputError, Panel, future_covariates
from narrows.forecasting import (
    Forecaster,
    check_horizon,
    check_levels,
    check_size,
    continued,
    take_events,
)
from narrows.forecasting.features import lined_up, live_first
from narrows.forecasting.periods import Lagging, Per, Spans, check_covered, horizon_to_cover
from narrows.io import find_files


def run_forecast(
    reading: InputFlags,
    forecasting: ForecastFlags,
    modelling: ForecasterFlags,
    fitting: FitFlags,
    running: RunFlags,
    future: str | None,
    explain: bool,
    accept: list[str],
    outputs: list[Path],
) -> None:
    may_lose = LOSS in accept
    accept = [word for word in accept if word != LOSS]
    if accept and running.model is None:
        raise InputError("--accept applies to new rows for a saved model. Give that with --model.")
    with turn_to_update(running):
        command = _Forecast(reading, forecasting, modelling, fitting, running, future, explain)
        command.accept = [*accept, "column"] if reading.target_col else accept
        if running.model is None and not may_lose:
            command.replaced = saved_history(running.save)
        run(command, reading, running, outputs)


class _Forecast(Command):
    accept: Sequence[str] = ()
    #: The history that saving a new fit would replace, unless its loss is accepted.
    replaced: Panel | None = None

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
        self.per = None if forecasting.per is None else Per.of(forecasting.per)
        self.settings = {"h": self.h, "level": self.level, "per": self.per}
        self.model = forecaster_of(reading, modelling, fitting, running.model, forecasting.by)
        self.save = running.save
        self.is_saved = running.model is not None
        self.updates = self.is_saved and running.save is not None
        self.new_events = events_of(reading, modelling) if self.is_saved else None
        self.needs_all_series = self.updates or explain or self.new_events is not None
        if self.needs_all_series and (running.stream or running.scheduler):
            raise InputError(
                "An update, --events with --model, and --explain work in memory. Leave out "
                "--stream and --scheduler."
            )
        self.X_df = _read_future(future, reading, self.model)
        self.other_inputs = [*(find_files(future) if future else []), *event_files(modelling)]

    def read(self, files: list[Path], reading: InputFlags) -> Panel:
        long = read_long(files, reading, self.model)
        if not self.is_saved:
            try:
                return panel_of_files(long, self.model)
            except InputError:  # One night's rows show no step, and stating it is no remedy.
                self._refuse_loss(long.frame)
                raise
        if self.updates:
            panel = self.model.update(long, self.accept, self.new_events).history_
        else:
            panel = continued(self.model, long, self.accept, is_night=True).panel
            if self.new_events is not None:
                take_events(self.model, self.new_events, panel)
        say(f"Read {len(long.frame):,} rows. With the stored history: {describe(panel)}")
        return panel

    def _refuse_loss(self, rows: pd.DataFrame) -> None:
        if self.save is not None and self.replaced is not None:
            refuse_loss(self.save, self.replaced, rows)

    def _as_forecast(self, panel: Panel) -> Panel:
        """The series as the model sees them: lined up in time, if it forecasts them together."""
        together = self.model.joint or self.model.hierarchy is not None
        return replace(lined_up(panel) if together else panel, schema=self.model.input_schema())

    def fewest_rows(self, panel: Panel) -> int:
        if self.per is None:
            return len(panel) * self.h
        return len(Spans.ahead(self._as_forecast(panel), self.per, self.h).series)

    def prepared(self, panel: Panel) -> Panel:
        self._refuse_loss(ends_of_series(panel))
        check_size(len(panel), self.h, 2 + 2 * len(self.level), "columns")
        if self.per is not None:
            _check_periods(self._as_forecast(panel), self.per, self.h)
        if not self.is_saved:  # A gap in --future is refused now, and not after a long fit.
            future_covariates(panel, self.X_df, panel.schema.futures, self.h)
        return live_first(panel)

    def fit(self, panel: Panel) -> None:
        self.model.fit(panel, h=self.h)
        seasons = " and ".join(map(str, self.model.seasons_))
        say(f"Fitted a forecaster with {f'seasons of {seasons} steps' if seasons else 'no season'}")

    def job(self, sample: Callable[[], Panel]) -> ForecastTable:
        return ForecastTable(
            model=self.model,
            h=self.h,
            level=self.level,
            X_df=self.X_df,
            per=self.per,
            explain=self.explain,
            adds_history=self.is_saved,
        )

    def result(self, panel: Panel) -> Result:
        job = replace(self.job(lambda: panel), adds_history=False)  # `read` has added it.
        table = job.table(panel)
        shown = job.shown_columns(list(table), job.statuses(table))

        def view() -> Any:
            from narrows.forecasting.explore import forecast_view

            return forecast_view(
                self.model,
                panel,
                self.h,
                self.level,
                self.X_df,
                forecast=table,
                title=title_of(self.reading),
                per=self.per,
            )

        plan = partial(plan_of, table, self._as_forecast(panel), job, title_of(self.reading))
        return Result(table.loc[:, table.columns.isin(shown)].rename(columns=shown), view, plan)


def _check_periods(panel: Panel, per: Per, h: int) -> None:
    """Refuse a horizon that covers no period, and say so if it covers only a part of the last."""
    lagging = Lagging.of(panel)
    lagging.warn_of_ended()
    panel = panel.take(~lagging.ended) if lagging.ended.any() else panel
    check_covered(panel, per, h)
    needed = horizon_to_cover(panel, per, h)
    if needed and needed > h:
        say(
            f"The last period is left out: it ends after the horizon. Use --horizon {needed} for it"
        )


def _read_future(path: str | None, reading: InputFlags, model: Forecaster) -> pd.DataFrame | None:
    names = model.input_schema().futures
    if path is None and not names:
        return None
    if path is None:
        raise InputError(f"Give the coming values of {', '.join(names)} with --future FILE.")
    if not names:
        raise InputError("Name the columns to take from --future with --future-col.")
    return read_side_file(path, read_options(reading, model))
