"""`narrows anomalies`."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from narrows.cli._options import FitFlags, ForecasterFlags, InputFlags
from narrows.cli._terminal import say
from narrows.cli.commands._forecaster import forecaster_of
from narrows.cli.commands._id_parts import with_id_parts
from narrows.cli.pipeline import check_outputs, print_table, read_panel, title_of, write_outputs
from narrows.io import find_files

# The leads that a model is fitted for when it is to follow incidents.
_INCIDENT_LEADS = 12


def run_anomalies(
    reading: InputFlags,
    modelling: ForecasterFlags,
    fitting: FitFlags,
    saved: Path | None,
    outputs: list[Path],
) -> None:
    model = forecaster_of(reading, modelling, fitting, saved)
    files = find_files(reading.files)
    check_outputs(outputs, None, files if saved is None else [*files, saved])
    panel = read_panel(files, reading, model)
    if saved is None:
        model.fit(panel, h=_INCIDENT_LEADS)
    whole = panel if saved is None else model.with_history(panel)
    table = model.anomalies(whole)
    # The stored history gives the file's first values a past, but its own incidents are not news.
    starts = pd.Series(panel.stamps(np.arange(len(panel)), 0), panel.ids.astype(str))
    table = table[table["end"] >= starts[table["unique_id"].astype(str)].array]
    table = with_id_parts(table, panel)
    say(f"Found {len(table):,} incident(s) in {table['unique_id'].nunique():,} series")

    def view() -> Any:
        from narrows.forecasting.explore import incidents_view

        return incidents_view(whole, table, title_of(reading))

    write_outputs(outputs, table, view)
    if not outputs:
        print_table(table)
