"""`narrows forecast` and `narrows backtest`."""

from pathlib import Path
from typing import Any

import pandas as pd

import narrows
from narrows.cli._inputs import open_model, read_options, read_panel, time_arguments, title_of
from narrows.cli._options import FitFlags, ForecastFlags, InputFlags, RunFlags
from narrows.cli._outputs import check_outputs, write_outputs
from narrows.cli._pipeline import run
from narrows.cli._steps import CommandSteps, Result
from narrows.cli._terminal import say
from narrows.data import InputError, Panel, Schema, future_covariates
from narrows.distributed.job import shows_status
from narrows.forecasting import (
    Backtest,
    Forecaster,
    backtest,
    check_horizon,
    check_levels,
    check_size,
)
from narrows.io import find_files

_LEVELS = (80, 95)


def run_forecast(
    reading: InputFlags,
    forecasting: ForecastFlags,
    fitting: FitFlags,
    running: RunFlags,
    future: str | None,
    outputs: list[Path],
) -> None:
    h = check_horizon("--horizon", forecasting.horizon)
    level = check_levels(forecasting.level or _LEVELS)
    model = _model(reading, forecasting, fitting, running)
    names = Schema.of(model).futures
    X_df = _read_future(future, names, reading, model)

    def check(panel: Panel) -> None:
        check_size(len(panel), h, 1 + 2 * len(level), "columns")
        future_covariates(panel, X_df, names, h)

    def fit(model: Forecaster, panel: Panel) -> None:
        seasons = " and ".join(map(str, model.fit(panel, h=h).seasons_))
        say(f"Fitted a forecaster with {f'seasons of {seasons} steps' if seasons else 'no season'}")

    def apply(model: Forecaster, panel: Panel) -> Result:
        table = model.predict(h, df=panel, X_df=X_df, level=level)

        def scene() -> Any:
            from narrows.forecasting.explore import forecast_view

            return forecast_view(
                model, panel, h, level, X_df, forecast=table, title=title_of(reading)
            )

        rated = model.status(panel)
        marked = shows_status(table, rated["status"])
        return table.merge(rated, how="left") if marked else table, scene

    job = {"h": h, "level": level, "X_df": X_df}
    others = find_files(future) if future else []
    work = CommandSteps(check, fit, apply, job, others)
    run(model, work, reading, running, outputs)


def run_backtest(
    reading: InputFlags,
    forecasting: ForecastFlags,
    fitting: FitFlags,
    cutoffs: tuple[int, int | None, bool],
    outputs: list[Path],
) -> None:
    level = check_levels(forecasting.level or _LEVELS)
    model = _model(reading, forecasting, fitting, RunFlags())
    check_outputs(outputs, None, files := find_files(reading.files))
    panel = read_panel(files, reading, model)
    windows, step_size, refit = cutoffs
    result = backtest(model, panel, forecasting.horizon, windows, step_size, level, refit)
    _print_scores(result)

    def scene() -> Any:
        from narrows.forecasting.explore import backtest_view

        return backtest_view(result, title=title_of(reading))

    write_outputs(outputs, result.frame, scene)


def _print_scores(result: Backtest) -> None:
    scored, total = len(result.by_series), len(result.panel)
    say(f"Scored {len(result.frame):,} values of {scored:,} series (season {result.season})")
    if scored < total:
        say(f"  {total - scored:,} series have no values on both sides of a cutoff")
    if result.unscaled:
        say(f"  {result.unscaled:,} with a constant or too short past count in coverage only")
    print(result.summary.T.to_string(float_format="{:.3f}".format, na_rep="undefined"))


def _model(
    reading: InputFlags, forecasting: ForecastFlags, fitting: FitFlags, running: RunFlags
) -> Forecaster:
    if running.model is not None:
        names = ("season", "joint", "future_col", "past_col", "static_col")
        flags = {f"--{name.replace('_', '-')}": getattr(forecasting, name) for name in names}
        flags |= {"--paper": fitting.paper, "--save": running.save}
        return open_model(running.model, "Forecaster", reading, flags)
    given: dict[str, Any] = {
        "season_length": forecasting.season,
        "joint": forecasting.joint,
        "future_cols": forecasting.future_col,
        "past_cols": forecasting.past_col,
        "static_cols": forecasting.static_col,
    }
    given = {name: value for name, value in given.items() if value}
    build = Forecaster.paper if fitting.paper else Forecaster
    return build(random_state=fitting.seed, **given, **time_arguments(reading))


def _read_future(
    path: str | None, names: list[str], reading: InputFlags, model: Forecaster
) -> pd.DataFrame | None:
    if path is None and not names:
        return None
    if path is None:
        raise InputError(f"Give the coming values of {', '.join(names)} with --future FILE.")
    if not names:
        raise InputError("Name the columns to take from --future with --future-col.")
    options = read_options(reading, model)
    options.update(target_col=[], layout=None, sheet=None, agg=None)
    return narrows.read(path, **options)
