"""Files as one long frame."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from narrows.errors import InputError, NarrowsWarning
from narrows.io._blame import blaming
from narrows.io._combine import combine
from narrows.io._find import common_name, series_names
from narrows.io._load import LoadedFiles
from narrows.io.cells import TEXT
from narrows.io.facts import Facts, LongFrame
from narrows.io.inference import table_to_long
from narrows.io.options import ReadOptions, listing
from narrows.io.table import Report, stack

# Thousands of files may each have a note or a warning, and no more than this many are shown.
_MOST_MESSAGES = 8


def read_files(files: Sequence[Path], options: ReadOptions) -> LongFrame:
    """Read files as one long frame. Their tables are stacked first, and then interpreted once."""
    report = Report()
    paths = dict(zip(series_names(files), files, strict=True))
    loaded = LoadedFiles(paths, options, report)
    with blaming(files):
        tables = stack(loaded.tables) if loaded.tables else []
    parts = loaded.frames
    for table in tables:
        sources = [paths[name] for name in table.names]
        with blaming(sources, table):
            titled = replace(table, title=common_name(sources))
            parts[table.names[0]], _ = table_to_long(titled, options, report)
    if not parts:
        raise InputError(f"{paths[loaded.empty[0]]}: it is empty, or has no rows of data.")
    long = combine(list(parts.values()), [paths[name] for name in parts], list(parts))
    frame = _with_empty_series(long, loaded.empty, report)
    facts = replace(long.facts, files=list(map(str, paths.values())))
    return LongFrame(frame, reported(facts, report))


def reported(facts: Facts, report: Report) -> Facts:
    """Issue a report's warnings, and return the facts with those and its notes."""
    notes = list(dict.fromkeys(report.notes))
    if (more := len(notes) - _MOST_MESSAGES) > 0:
        notes[_MOST_MESSAGES:] = [f"And {more:,} more such notes"]
    for text in report.warnings[:_MOST_MESSAGES]:
        warnings.warn(text.rstrip(".") + ".", NarrowsWarning, stacklevel=4)
    return replace(facts, notes=notes, warnings=report.warnings)


def _with_empty_series(long: LongFrame, empty: list[str], report: Report) -> pd.DataFrame:
    """Among files that are a series each, an empty one is an empty series, and so gets a status."""
    if not empty:
        return long.frame
    if long.facts.layout == "long" and long.facts.id is None and long.facts.channels:
        blanks = long.frame[["ds"]].iloc[[0] * len(empty)].assign(unique_id=pd.array(empty, TEXT))
        return pd.concat([long.frame, blanks], ignore_index=True)
    report.notes.append(f"Skipped files with no rows: {listing(empty, 3)}")
    return long.frame
