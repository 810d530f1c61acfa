"""`narrows forecast`, `narrows backtest` and `narrows anomalies`."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import narrows
from narrows.cli._options import FitFlags, ForecasterFlags, ForecastFlags, InputFlags, RunFlags
from narrows.cli._terminal import say
from narrows.cli.pipeline import (
    CommandSteps,
    Result,
    check_outputs,
    open_model,
    print_table,
    read_options,
    read_panel,
    run,
    time_arguments,
    title_of,
    write_outputs,
)
from narrows.data import InputError, Panel, future_covariates
from narrows.distributed.job import shows_status, with_id_parts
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
# The leads that a model is fitted for when it is to follow incidents.
_INCIDENT_LEADS = 12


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
    h = check_horizon("--horizon", forecasting.horizon)
    level = check_levels(forecasting.level or _LEVELS)
    model = _model(reading, modelling, fitting, running.model, forecasting.by)
    updates = running.model is not None and running.save is not None
    if (updates or explain) and (running.stream or running.scheduler):
        raise InputError(
            "An update and --explain work in memory. Leave out --stream and --scheduler."
        )
    names = model.input_schema().futures
    X_df = _read_future(future, names, reading, model)

    def check(panel: Panel) -> None:
        check_size(len(panel), h, 2 + 2 * len(level), "columns")
        if running.model is None:
            future_covariates(panel, X_df, names, h)

    def fit(model: Forecaster, panel: Panel) -> None:
        seasons = " and ".join(map(str, model.fit(panel, h=h).seasons_))
        say(f"Fitted a forecaster with {f'seasons of {seasons} steps' if seasons else 'no season'}")

    def apply(model: Forecaster, panel: Panel) -> Result:
        parts = panel
        if running.model is not None:
            panel = model.update(panel)._panel(None) if updates else model.with_history(panel)
        table = model.predict(h, df=panel, X_df=X_df, level=level, point="both")

        def scene() -> Any:
            from narrows.forecasting.explore import forecast_view

            return forecast_view(
                model, panel, h, level, X_df, forecast=table, title=title_of(reading)
            )

        rated, shown = model.status(panel), table
        if explain:
            effects = model.explain(h, df=panel, X_df=X_df).iloc[:, 3:]
            shown = pd.concat([table, effects], axis=1)
        if shows_status(table, rated["status"]):
            statuses = dict(zip(rated["unique_id"].astype(str), rated["status"], strict=True))
            shown = shown.assign(status=shown["unique_id"].astype(str).map(statuses).fillna("ok"))
        return with_id_parts(shown, parts, panel), scene

    job = {"h": h, "level": level, "X_df": X_df, "for_command": True}
    others = find_files(future) if future else []
    work = CommandSteps(check, fit, apply, job, others, in_memory=updates or explain)
    run(model, work, reading, running, outputs)


def run_anomalies(
    reading: InputFlags,
    modelling: ForecasterFlags,
    fitting: FitFlags,
    saved: Path | None,
    outputs: list[Path],
) -> None:
    model, files = _model(reading, modelling, fitting, saved), find_files(reading.files)
    check_outputs(outputs, None, [*files, *filter(None, [saved])])
    panel = whole = read_panel(files, reading, model)
    if saved is None:
        model.fit(panel, h=_INCIDENT_LEADS)
    else:
        whole = model.with_history(panel)
    table = model.anomalies(whole)
    # The stored history gives the file's first values a past, but its own incidents are not news.
    starts = pd.Series(panel.stamps(np.arange(len(panel)), 0), panel.ids.astype(str))
    table = table[table["end"] >= starts[table["unique_id"].astype(str)].array]
    say(f"Found {len(table):,} incident(s) in {table['unique_id'].nunique():,} series")

    def scene() -> Any:
        from narrows.forecasting.explore import incidents_view

        return incidents_view(whole, table, title_of(reading))

    write_outputs(outputs, table := with_id_parts(table, panel), scene)
    if not outputs:
        print_table(table)


def run_backtest(
    reading: InputFlags,
    forecasting: ForecastFlags,
    modelling: ForecasterFlags,
    fitting: FitFlags,
    cutoffs: tuple[int, int | None, bool],
    outputs: list[Path],
) -> None:
    level = check_levels(forecasting.level or _LEVELS)
    model = _model(reading, modelling, fitting, None, forecasting.by)
    check_outputs(outputs, None, files := find_files(reading.files))
    panel = read_panel(files, reading, model)
    windows, step_size, refit = cutoffs
    result = backtest(model, panel, forecasting.horizon, windows, step_size, level, refit)
    _print_scores(result)

    def scene() -> Any:
        from narrows.forecasting.explore import backtest_view

        return backtest_view(result, title=title_of(reading))

    write_outputs(outputs, with_id_parts(result.frame, panel), scene)


def _print_scores(result: Backtest) -> None:
    scored, total = len(result.by_series), len(result.panel)
    say(f"Scored {len(result.frame):,} values of {scored:,} series (season {result.season})")
    if scored < total:
        say(f"  {total - scored:,} series have no values on both sides of a cutoff")
    if result.unscaled:
        say(f"  {result.unscaled:,} with a constant or too short past count in coverage only")
    print(result.summary.T.to_string(float_format="{:.3f}".format, na_rep="undefined"))
    if len(result.by_tier) > 1:
        tiers = result.by_tier["RIB"].rename_axis(None)
        print("\nRIB, by tier:", tiers.to_string(float_format="{:.3f}".format), sep="\n")


def _model(
    reading: InputFlags,
    modelling: ForecasterFlags,
    fitting: FitFlags,
    saved: Path | None,
    by: list[str] | None = None,
) -> Forecaster:
    if saved is not None:
        flags = {f"--{name.replace('_', '-')}": value for name, value in vars(modelling).items()}
        return open_model(
            saved, "Forecaster", reading, flags | {"--paper": fitting.paper, "--by": by}
        )
    given: dict[str, Any] = {
        "season_length": modelling.season,
        "joint": modelling.joint,
        "hierarchy": [[name.strip() for name in names.split(",")] for names in by or ()],
        "holidays": modelling.holidays,
        "future_cols": modelling.future_col,
        "past_cols": modelling.past_col,
        "static_cols": modelling.static_col,
    }
    given = {name: value for name, value in given.items() if value}
    given |= {"max_steps": 0} if modelling.no_train else {}
    if modelling.bounds is not None:
        given["bounds"] = _read_bounds(modelling.bounds)
    build = Forecaster.paper if fitting.paper else Forecaster
    return build(random_state=fitting.seed, **given, **time_arguments(reading))


def _read_bounds(text: str) -> Any:
    """The option that the text of --bounds stands for."""
    words = {"none": None, "auto": "auto"}
    sides = [side.strip() for side in text.lower().split(",")]
    if len(sides) == 1 and sides[0] in words:
        return words[sides[0]]
    try:
        lower, upper = (words[side] if side in words else float(side) for side in sides)
    except ValueError:
        raise InputError(
            f"--bounds must be none, auto, or two sides such as 0,100 or none,auto, not {text!r}."
        ) from None
    return lower, upper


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
