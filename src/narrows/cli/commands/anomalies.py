"""`narrows anomalies`."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import typer

from narrows.cli._options import FitFlags, ForecasterFlags, IncidentFlags, InputFlags
from narrows.cli._terminal import say
from narrows.cli.commands._forecaster import event_files, events_of, forecaster_of
from narrows.cli.commands._id_parts import with_id_parts
from narrows.cli.commands._logs import evenly
from narrows.cli.pipeline import (
    as_panel,
    check_outputs,
    print_table,
    read_long,
    title_of,
    write_outputs,
)
from narrows.forecasting import continued, take_events
from narrows.forecasting.incidents import check_options, up_to_date
from narrows.io import find_files

# The exit status that says there are incidents. An error's is 1, and a wrong flag's 2.
_FOUND = 3


def run_anomalies(
    reading: InputFlags,
    modelling: ForecasterFlags,
    fitting: FitFlags,
    alerting: IncidentFlags,
    saved: Path | None,
    accept: list[str],
    outputs: list[Path],
) -> None:
    check_options(alerting.sensitivity, alerting.direction)
    model = forecaster_of(reading, modelling, fitting, saved)
    files = find_files(reading.files)
    check_outputs(outputs, None, [*files, *event_files(modelling), *filter(None, [saved])])
    long = read_long(files, reading, model)
    if saved is None:
        whole = evenly(lambda: as_panel(long, model, "Read"), long, model)
        if model.lags:  # Incidents need the seasons and the effects, but not the network.
            model.set_params(max_steps=0)
        model.fit(whole, h=1)
        firsts = whole.stamps(np.arange(len(whole)), 0)
    else:  # Values of another scale are what it looks for.
        accept = [*accept, "scale", *(["column"] if reading.target_col else [])]
        whole, firsts = evenly(lambda: continued(model, long, accept), long, model)
        if modelling.events is not None:
            take_events(model, events_of(reading, modelling), whole)
    whole = up_to_date(whole)
    table = model.anomalies(whole, alerting.sensitivity, alerting.direction, alerting.since)
    # The stored history gives the file's first values a past, but its own incidents are not news.
    starts = pd.Series(firsts, whole.ids.astype(str))
    table = table[table["end"] >= starts[table["unique_id"].astype(str)].array]
    table = with_id_parts(table, whole)
    say(f"Found {len(table):,} incident(s) in {table['unique_id'].nunique():,} series")

    def view() -> Any:
        from narrows.forecasting.explore import incidents_view

        return incidents_view(whole, table, title_of(reading))

    write_outputs(outputs, table, view)
    if not outputs:
        print_table(table)
    if alerting.fail and len(table):
        raise typer.Exit(_FOUND)
