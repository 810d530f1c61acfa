"""`narrows anomalies`."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from narrows.cli._options import FitFlags, ForecasterFlags, InputFlags
from narrows.cli._terminal import say
from narrows.cli.commands._forecaster import event_files, events_of, forecaster_of
from narrows.cli.commands._id_parts import with_id_parts
from narrows.cli.pipeline import (
    check_outputs,
    print_table,
    read_long,
    read_panel,
    title_of,
    write_outputs,
)
from narrows.forecasting import continued, take_events
from narrows.io import find_files

# The leads that a model is fitted for when it is to follow incidents.
_INCIDENT_LEADS = 12


def run_anomalies(
    reading: InputFlags,
    modelling: ForecasterFlags,
    fitting: FitFlags,
    saved: Path | None,
    accept: list[str],
    outputs: list[Path],
) -> None:
    model = forecaster_of(reading, modelling, fitting, saved)
    files = find_files(reading.files)
    check_outputs(outputs, None, [*files, *event_files(modelling), *filter(None, [saved])])
    if saved is None:
        whole = read_panel(files, reading, model)
        model.fit(whole, h=_INCIDENT_LEADS)
        firsts = whole.stamps(np.arange(len(whole)), 0)
    else:  # Values of another scale are what it looks for.
        whole, firsts = continued(model, read_long(files, reading, model), [*accept, "scale"])
        if modelling.events is not None:
            take_events(model, events_of(reading, modelling), whole)
    table = model.anomalies(whole)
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
