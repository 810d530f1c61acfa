"""Bringing a table's cells to one language, one decimal mark and one order of day and month.

Each file keeps the convention that it shows itself. Only one that shows none follows the others.
"""

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from narrows.errors import InputError
from narrows.io import names
from narrows.io.cells import TEXT, Kind, Kinds, kind_of_cells, of_kind
from narrows.io.inference._decimals import decimal_shown, find_decimal
from narrows.io.inference._kinds import sample_cells
from narrows.io.inference.time import in_english, with_one_order
from narrows.io.options import ReadOptions
from narrows.io.table import Table

Samples = dict[str, list[str]]

_OTHER_MARK = {".": ",", ",": "."}
_SWAPPED_MARKS = str.maketrans(".,", ",.")


def with_english_months(
    frame: pd.DataFrame, samples: Samples, kinds: dict[str, Kind]
) -> tuple[pd.DataFrame, dict[str, Kind]]:
    """Respell the columns of dates whose months are named in another language."""
    for name in (name for name in of_kind(kinds, "text", "time") if name in samples):
        are_times = kinds[name] == "time" or names.is_called(name, *names.TIME_OR_PART)
        if kind_of_cells(in_english(samples[name], are_times).values()) == "time":
            respelled = in_english(frame[name].dropna().unique(), are_times=True)
            frame = frame.assign(**{name: frame[name].map(respelled).fillna(frame[name])})
            frame = frame.astype({name: TEXT})
            kinds = kinds | {name: "time"}
    return frame, kinds


def with_one_date_order(
    frame: pd.DataFrame, samples: Samples, kinds: Kinds, table: Table, options: ReadOptions
) -> tuple[pd.DataFrame, ReadOptions]:
    """Put the day first in every file, if some have the day first and some the month."""
    if len(table.names) == 1 or options.time_format or options.dayfirst is not None:
        return frame, options
    for name in samples.keys() & (options.time_col or of_kind(kinds, "time")):
        if any(re.match(r"\d\d?[-/]\d\d?[-/]\d\d", cell) for cell in samples[name]):
            dates = with_one_order(frame[name], table.files_of(frame.index), table.names)
            if dates is not None:
                frame = frame.assign(**{name: dates})
                options = replace(options, dayfirst=True)
    return frame, options


def with_one_decimal(
    frame: pd.DataFrame, samples: Samples, kinds: Kinds, table: Table, options: ReadOptions
) -> tuple[pd.DataFrame, str | None]:
    """Return the table with one decimal mark in all its files, and that mark."""
    # The point in a month written as 2024.01 says nothing of the values.
    numbers = [
        name
        for name in of_kind(kinds, "number")
        if name in samples and not names.is_time_part(name)
    ]
    dates = [name for name in of_kind(kinds, "time") if name in samples]

    def decimal_of(cells: Samples, separator: str | None) -> str | None:
        usual = _usual_mark([cell for name in dates for cell in cells[name]], separator)
        earlier = (options.usual or {}).get("decimal")
        return find_decimal({name: cells[name] for name in numbers}, usual, earlier)

    decimal = options.decimal or table.style.decimal or decimal_of(samples, table.style.separator)
    if options.decimal or decimal is None or len(table.names) == 1:
        return frame, decimal
    other = _OTHER_MARK[decimal]
    files = table.files_of(frame.index)
    differing = []
    for file in _files_with(other, frame[numbers], files):
        style = table.styles.get(table.names[file], table.style)
        cells = sample_cells(frame.iloc[slice(*np.searchsorted(files, [file, file + 1]))])
        own = None
        with suppress(InputError):  # Then the file leaves it open.
            own = style.decimal or decimal_of(cells, style.separator)
        if own != other:
            continue
        is_sure = style.decimal or decimal_shown(cell for name in numbers for cell in cells[name])
        if not (is_sure or table.styles):
            raise InputError(
                f"{table.names[file]!r} seems to have {other!r} as its decimal mark, and others "
                f"{decimal!r}. If all have the same, give it with decimal=. If not, read it apart."
            )
        differing.append(file)
    return _with_swapped_marks(frame, numbers, np.isin(files, differing)), decimal


def _usual_mark(dates: list[str], separator: str | None) -> str | None:
    """The comma where dates are dotted or lists have semicolons, unless dates may be American."""
    slashed = [int(found[1]) for date in dates if (found := re.match(r"(\d\d?)/\d\d?/", date))]
    if separator == ";":
        return None if slashed and max(slashed) <= 12 else ","
    return "," if separator != "," and any(date.count(".") == 2 for date in dates[:1]) else "."


def _files_with(mark: str, numbers: pd.DataFrame, files: np.ndarray) -> np.ndarray:
    """The files that have a number whose last mark is this one."""
    found = np.zeros(len(files), dtype=bool)
    for _, column in numbers.items():
        if column.str.contains(mark, regex=False).any():
            found |= column.str.contains(rf"\{mark}\d+\D*$", na=False).to_numpy(bool)
    return np.unique(files[found])


def _with_swapped_marks(frame: pd.DataFrame, numbers: list[str], rows: np.ndarray) -> pd.DataFrame:
    if not rows.any():
        return frame
    # An id such as 1.10 is no amount, and stays as it is written.
    amounts = (frame[name] for name in numbers if not names.id_rank(name))
    return frame.assign(
        **{one.name: one.mask(rows, one[rows].str.translate(_SWAPPED_MARKS)) for one in amounts}
    )
