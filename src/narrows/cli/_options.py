"""The commands' flags, in groups that several commands share."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option


def _input(*flags: str, help: str, metavar: str | None = None) -> Any:
    return Option(*flags, help=help, metavar=metavar, rich_help_panel="Input", show_default=False)


def _column(*flags: str, help: str) -> Any:
    return _input(*flags, help=help, metavar="COL")


@dataclass(frozen=True)
class InputFlags:
    files: Annotated[list[str], Argument(help="Files, folders or globs.", show_default=False)]
    id_col: Annotated[list[str] | None, _column(help="Names each series. May be repeated.")] = None
    time_col: Annotated[list[str] | None, _column(help="The times. Repeat for their parts.")] = None
    target_col: Annotated[list[str] | None, _column(help="The values. Repeat for channels.")] = None
    keep: Annotated[list[str] | None, _column(help="Only describes rows. May be repeated.")] = None
    layout: Annotated[
        Literal["long", "wide", "rows", "ucr"] | None,
        _input(help="A row per value; a series per column; per row; per row after its label."),
    ] = None
    time_format: Annotated[
        str | None, _input(help="Such as %d/%m/%y, unix-s or number.", metavar="FORMAT")
    ] = None
    timezone: Annotated[str | None, _input(help="Such as Europe/Berlin.", metavar="ZONE")] = None
    dayfirst: Annotated[
        bool | None, _input("--dayfirst/--monthfirst", help="How to read 01/02/2024.")
    ] = None
    decimal: Annotated[str | None, _input(help="The decimal mark.", metavar="MARK")] = None
    na_values: Annotated[
        list[str] | None,
        _input(help="Stands for a missing value. May be repeated.", metavar="VALUE"),
    ] = None
    agg: Annotated[
        Literal["sum", "mean", "median", "min", "max", "first", "last", "count"] | None,
        _input(help="Combine the rows of one series and time, or of one bin."),
    ] = None
    encoding: Annotated[str | None, _input(help="Of a text file.", metavar="NAME")] = None
    sheet: Annotated[str | None, _input(help="Of a workbook.", metavar="NAME")] = None
    freq: Annotated[
        str | None,
        _input(help="The step, such as h or MS, if the data cannot show it.", metavar="STEP"),
    ] = None
    resample: Annotated[
        str | None, _input(help="Gather into bins, such as 30min, or 0.5.", metavar="STEP")
    ] = None


@dataclass(frozen=True)
class FitFlags:
    paper: Annotated[bool, Option("--paper", help="Use the method as published.")] = False
    seed: Annotated[int, Option(min=0, max=2**32 - 1, metavar="N", help="The random seed.")] = 0


@dataclass(frozen=True)
class RunFlags:
    model: Annotated[Path | None, Option(help="Use this saved model; fit nothing.")] = None
    save: Annotated[Path | None, Option(help="Save the fitted model here.")] = None
    stream: Annotated[
        bool, Option("--stream", help="Read Parquet in batches, as large inputs always are.")
    ] = False
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler, or on 'local'.")
    ] = None


@dataclass(frozen=True)
class MapFlags:
    label: Annotated[
        str | None, Option(metavar="COL", help="Colour by this column, and fill its blanks.")
    ] = None
    labels: Annotated[
        Path | None, Option(metavar="FILE", help="The same, from a file of ids and labels.")
    ] = None
    suggest: Annotated[
        int | None, Option(min=1, max=1_000, metavar="N", help="Name N series to label next.")
    ] = None
    clusters: Annotated[
        int | None, Option(min=1, metavar="N", help="How many clusters.", show_default="found")
    ] = None
    profiles: Annotated[
        Path | None,
        Option(metavar="FILE", help="Draw each cluster's profile into a .png, .pdf or .svg."),
    ] = None
    timing: Annotated[
        Literal["auto", "ignore", "aligned"] | None,
        Option(help="Whether it counts when things happen.", show_default="auto"),
    ] = None
    scale: Annotated[
        Literal["ignore", "compare"] | None,
        Option(help="Whether level and amplitude count on the map.", show_default="ignore"),
    ] = None
    window: Annotated[int | None, Option(min=1, help="Map windows of this many steps.")] = None
    stride: Annotated[int | None, Option(min=1, help="Steps between windows.")] = None
    fold: Annotated[bool, Option("--fold", help="Fold uneven curves on their period.")] = False
    error_col: Annotated[str | None, _column(help="With --fold: the errors.")] = None
    band_col: Annotated[str | None, _column(help="With --fold: the bands.")] = None
    period_col: Annotated[str | None, _column(help="With --fold: known periods, in days.")] = None
    magnitudes: Annotated[
        bool | None, _input("--magnitudes/--fluxes", help="With --fold: what the values are.")
    ] = None
    horizon: Annotated[
        int | None, Option(min=1, help="Show forecasts of this many steps on the page.")
    ] = None


@dataclass(frozen=True)
class ForecastFlags:
    horizon: Annotated[int, Option(min=1, help="Steps to forecast.", show_default=False)]
    level: Annotated[
        list[float] | None,
        Option(metavar="PERCENT", help="An interval. May be repeated.", show_default="80, 95"),
    ] = None
    by: Annotated[
        list[str] | None,
        Option(metavar="COL,COL", help="Also forecast totals by these columns. May be repeated."),
    ] = None
    per: Annotated[
        str | None,
        Option(
            metavar="PERIOD",
            help="Give totals by week, month, quarter or year; by a pandas frequency such as "
            "YS-APR; or by a count of steps.",
        ),
    ] = None


@dataclass(frozen=True)
class CutoffFlags:
    windows: Annotated[int, Option(min=1, help="How many cutoffs.")] = 1
    step_size: Annotated[
        int | None, Option(min=1, help="Steps between cutoffs.", show_default="the horizon")
    ] = None
    refit: Annotated[bool, Option("--refit", help="Fit again at each cutoff.")] = False


@dataclass(frozen=True)
class IncidentFlags:
    sensitivity: Annotated[float, Option(help="With 2, a departure half as large counts.")] = 1.0
    direction: Annotated[
        Literal["both", "up", "down"], Option(help="Which departures to list.")
    ] = "both"
    since: Annotated[
        str | None,
        Option(metavar="TIME", help="List only those that end from then on: 2026-03-01, or 36h."),
    ] = None
    fail: Annotated[
        bool, Option("--fail-on-incident", help="Exit with status 3 if any is listed.")
    ] = False


@dataclass(frozen=True)
class ForecasterFlags:
    season: Annotated[
        list[int] | None,
        Option(min=1, help="Steps in a season. May be repeated.", show_default="found"),
    ] = None
    joint: Annotated[bool, Option("--joint", help="Forecast each from the others too.")] = False
    holidays: Annotated[
        str | None, Option(metavar="PLACE", help="Whose holidays count, such as DE or AU-VIC.")
    ] = None
    events: Annotated[
        Path | None,
        Option(
            metavar="FILE", help="Fairs, stock-outs and so on: event, start, end, perhaps the id."
        ),
    ] = None
    bounds: Annotated[
        str | None,
        Option(
            metavar="LOW,HIGH",
            help="What values can be, such as 0,100. Either side, or both, may be none or auto.",
            show_default="auto",
        ),
    ] = None
    no_train: Annotated[bool, Option("--no-train", help="Use the pretrained network as it is.")] = (
        False
    )
    future_col: Annotated[list[str] | None, _column(help="A covariate known in advance.")] = None
    past_col: Annotated[list[str] | None, _column(help="A covariate known up to now.")] = None
    static_col: Annotated[list[str] | None, _column(help="A covariate fixed per series.")] = None


Accepted = Annotated[
    list[str] | None,
    Option(
        metavar="WORD",
        help="With --model: what is right, though it looks wrong: gaps, ids, scale, column, "
        "corrections or blanks. Without it, loss lets --save replace a longer history.",
    ),
]
Outputs = Annotated[
    list[Path] | None,
    Option(
        "--output",
        "-o",
        help="A .csv, .parquet, .xlsx, .html, .png, .pdf or .svg. May be repeated.",
    ),
]


def grouped(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of a command's dataclass arguments as arguments of their own."""
    groups = {}
    flat: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        group = parameter.annotation
        if is_dataclass(group) and isinstance(group, type):
            groups[name] = group
            flat += inspect.signature(group).parameters.values()
        else:
            flat.append(parameter)

    @wraps(command)
    def run(**flags: Any) -> None:
        for name, group in groups.items():
            flags[name] = group(**{field.name: flags.pop(field.name) for field in fields(group)})
        command(**flags)

    signature = inspect.Signature([one.replace(kind=one.KEYWORD_ONLY) for one in flat])
    run.__signature__ = signature  # type: ignore[attr-defined]
    run.__annotations__ = {one.name: one.annotation for one in flat}
    return run
