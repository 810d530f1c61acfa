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
from narrows.data import InputError
from narrows.io import find_files
from narrows.mapping import Segments, SeriesMap


def run_segment(reading: InputFlags, outputs: list[Path]) -> None:
    if any(path.suffix.lower() == ".html" for path in outputs):
        raise InputError("Regimes have a figure but no page. End the name in .png or .pdf.")
    files = find_files(reading.files)
    check_outputs(outputs, None, files)
    # Recordings are read as a map would read them.
    found = Segments.of(read_panel(files, reading, SeriesMap(**time_arguments(reading))))
    cuts = np.bincount(found.series) - 1
    say(
        f"Found {cuts.sum():,} change(s), in {np.count_nonzero(cuts):,} of {len(cuts):,} series"
        if cuts.any()
        else "Found no change: each series is one regime"
    )
    write_outputs(outputs, found.table(), lambda: found.view(title_of(reading)))
    if not outputs:
        print_table(found.table())
