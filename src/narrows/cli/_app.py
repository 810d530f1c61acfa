"""The commands. Each imports its work only when it runs, so that `--help` is quick."""

import atexit
import gc
from pathlib import Path
from typing import Annotated

import typer

import narrows
from narrows.cli._options import (
    Accepted,
    CutoffFlags,
    FitFlags,
    ForecasterFlags,
    ForecastFlags,
    IncidentFlags,
    InputFlags,
    MapFlags,
    Outputs,
    RunFlags,
    grouped,
)
from narrows.cli._terminal import terminal

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _print_version(asked: bool) -> None:
    if asked:
        print(narrows.__version__)
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Map many time series by their dynamics, and forecast them with honest uncertainty."""


@app.command("map")
@grouped
def _map(
    reading: InputFlags,
    mapping: MapFlags,
    fitting: FitFlags,
    running: RunFlags,
    outputs: Outputs = None,
) -> None:
    """Place series on a map: those that behave alike lie together."""
    with terminal():
        from narrows.cli.commands.map import run_map

        run_map(reading, mapping, fitting, running, outputs or [])


@app.command("segment")
@grouped
def _segment(
    reading: InputFlags,
    outputs: Outputs = None,
    sensitivity: Annotated[
        float, typer.Option(help="Above 1 finds fainter changes, and below 1 only clearer ones.")
    ] = 1.0,
    n_changes: Annotated[
        int | None, typer.Option(help="Report this many changes in each series, the clearest.")
    ] = None,
) -> None:
    """Find where series change in level, slope, variance or dynamics."""
    with terminal():
        from narrows.cli.commands.segment import run_segment

        run_segment(reading, outputs or [], sensitivity, n_changes)


@app.command("forecast")
@grouped
def _forecast(
    reading: InputFlags,
    forecasting: ForecastFlags,
    modelling: ForecasterFlags,
    fitting: FitFlags,
    running: RunFlags,
    future: Annotated[
        str | None, typer.Option(metavar="FILE", help="The coming values of --future-col.")
    ] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Add a column for each effect.")
    ] = False,
    accept: Accepted = None,
    outputs: Outputs = None,
) -> None:
    """Forecast every series, with intervals."""
    with terminal():
        from narrows.cli.commands.forecast import run_forecast

        run_forecast(
            reading,
            forecasting,
            modelling,
            fitting,
            running,
            future,
            explain,
            accept or [],
            outputs or [],
        )


@app.command("backtest")
@grouped
def _backtest(
    reading: InputFlags,
    forecasting: ForecastFlags,
    modelling: ForecasterFlags,
    fitting: FitFlags,
    cutoffs: CutoffFlags,
    outputs: Outputs = None,
) -> None:
    """Score forecasts of the latest values, beside two simple forecasts."""
    with terminal():
        from narrows.cli.commands.backtest import run_backtest

        run_backtest(reading, forecasting, modelling, fitting, cutoffs, outputs or [])


@app.command("anomalies")
@grouped
def _anomalies(
    reading: InputFlags,
    modelling: ForecasterFlags,
    fitting: FitFlags,
    alerting: IncidentFlags,
    model: Annotated[Path | None, typer.Option(help="Use this saved model; fit nothing.")] = None,
    accept: Accepted = None,
    outputs: Outputs = None,
) -> None:
    """List the incidents in every series, the worst first."""
    with terminal():
        from narrows.cli.commands.anomalies import run_anomalies

        run_anomalies(reading, modelling, fitting, alerting, model, accept or [], outputs or [])


@app.command("demo")
def _demo(
    folder: Annotated[Path, typer.Argument(help="Where to write.")] = Path("narrows-demo"),
) -> None:
    """Run both jobs on built-in data, and write their pages."""
    with terminal():
        from narrows.cli.commands.demo import run_demo

        run_demo(folder)


def main() -> None:
    # Searching the libraries' objects for garbage, as they load and again at exit, would take a
    # quarter of a small job's time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    app(prog_name="narrows")
