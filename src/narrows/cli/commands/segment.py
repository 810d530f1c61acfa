"""`narrows segment`."""

from pathlib import Path

import numpy as np

from narrows.cli._options import InputFlags
from narrows.cli._terminal import say
from narrows.cli.pipeline import (
    check_outputs,
    print_table,
    read_panel,
    time_arguments,
    title_of,
    write_outputs,
)
from narrows.io import find_files
from narrows.mapping import Segments, SeriesMap, check_segment_options


def run_segment(
    reading: InputFlags, outputs: list[Path], sensitivity: float, n_changes: int | None
) -> None:
    check_segment_options(sensitivity, n_changes)
    files = find_files(reading.files)
    check_outputs(outputs, None, files)
    # Recordings are read as a map would read them.
    panel = read_panel(files, reading, SeriesMap(**time_arguments(reading)))
    found = Segments.of(panel, sensitivity=sensitivity, n_changes=n_changes)
    cuts = np.bincount(found.series) - 1
    say(
        f"Found {cuts.sum():,} change(s), in {np.count_nonzero(cuts):,} of {len(cuts):,} series"
        if cuts.any()
        else "Found no change: each series is one regime. A higher --sensitivity finds fainter ones"
    )
    write_outputs(outputs, found.table(), lambda: found.view(title_of(reading)))
    if not outputs:
        print_table(found.table())
