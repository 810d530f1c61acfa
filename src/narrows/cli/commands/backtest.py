"""`narrows backtest`."""

from pathlib import Path
from typing import Any

from narrows.cli._options import CutoffFlags, FitFlags, ForecasterFlags, ForecastFlags, InputFlags
from narrows.cli._terminal import say
from narrows.cli.commands._forecaster import LEVELS, event_files, forecaster_of
from narrows.cli.commands._id_parts import with_id_parts
from narrows.cli.pipeline import check_outputs, read_panel, title_of, write_outputs
from narrows.data import Panel
from narrows.forecasting import Backtest, backtest, check_levels
from narrows.forecasting.features import observed
from narrows.forecasting.periods import Per
from narrows.io import check_rows, find_files


def run_backtest(
    reading: InputFlags,
    forecasting: ForecastFlags,
    modelling: ForecasterFlags,
    fitting: FitFlags,
    cutoffs: CutoffFlags,
    outputs: list[Path],
) -> None:
    level = check_levels(forecasting.level or LEVELS)
    per = None if forecasting.per is None else Per.of(forecasting.per)
    model = forecaster_of(reading, modelling, fitting, None, forecasting.by)
    files = find_files(reading.files)
    check_outputs(outputs, None, [*files, *event_files(modelling)])
    panel = read_panel(files, reading, model)
    for path in outputs if per is None else ():
        check_rows(path, _fewest_rows(panel, forecasting.horizon, cutoffs))
    result = backtest(
        model,
        panel,
        forecasting.horizon,
        cutoffs.windows,
        cutoffs.step_size,
        level,
        cutoffs.refit,
        per,
    )
    _print_scores(result)

    def view() -> Any:
        from narrows.forecasting.explore import backtest_view

        return backtest_view(result, title=title_of(reading))

    write_outputs(outputs, with_id_parts(result.frame, panel), view)


def _fewest_rows(panel: Panel, h: int, cutoffs: CutoffFlags) -> int:
    """The rows of the series that have every value from before the first cutoff to the end."""
    ends = panel.ticks + panel.lengths
    tested = h + (cutoffs.windows - 1) * (cutoffs.step_size or h)
    is_whole = (observed(panel) == panel.lengths) & (ends == ends.max()) & (panel.lengths > tested)
    return int(is_whole.sum()) * h * cutoffs.windows


def _print_scores(result: Backtest) -> None:
    scored = len(result.by_series)
    total = len(result.panel)
    what = f"totals per {result.per}" if result.per else "values"
    say(f"Scored {len(result.frame):,} {what} of {scored:,} series (season {result.season})")
    if scored < total:
        say(f"  {total - scored:,} series have no values on both sides of a cutoff")
    if result.unscaled:
        say(f"  {result.unscaled:,} with a constant or too short past count in coverage only")
    print(result.summary.T.to_string(float_format="{:.3f}".format, na_rep="undefined"))
    if len(result.by_tier) > 1:
        tiers = result.by_tier["RIB"].rename_axis(None)
        print("\nRIB, by tier:", tiers.to_string(float_format="{:.3f}".format), sep="\n")
