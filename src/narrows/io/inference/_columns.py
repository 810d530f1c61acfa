"""A table whose columns are being given roles, and the pieces that every layout builds alike."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from narrows.io import names
from narrows.io.cells import TEXT, Kind, has_blanks, is_text, of_kind, refuse
from narrows.io.escape import unescape
from narrows.io.inference._numbers import to_numbers, typed_if_safe
from narrows.io.inference.time import durations
from narrows.io.options import ReadOptions, listing
from narrows.io.table import Report, Table
from narrows.ragged import Ints

# Slips in ids, labels and categories are looked for in this many rows.
_COMPARED_ROWS = 100_000
# In a code of up to this many characters, case may well count.
_LONGEST_CODE = 2


@dataclass
class Columns:
    """The rows of `table` that are data, what each column holds, and the choices so far."""

    frame: pd.DataFrame
    kinds: dict[str, Kind]
    table: Table
    options: ReadOptions
    report: Report

    def settle(self, **choices: Any) -> None:
        self.options = replace(self.options, **choices)

    @property
    def free(self) -> dict[str, Kind]:
        """The columns that have no role yet."""
        given = self.options
        roles = (given.keep, given.id_col, given.time_col, given.target_col)
        taken = {name for role in roles for name in role or ()}
        return {name: kind for name, kind in self.kinds.items() if name not in taken}

    @property
    def files(self) -> Ints:
        return self.table.files_of(self.frame.index)

    def numbers(self, name: str) -> pd.Series:
        """A column as numbers. Durations, such as the 7:30 of a time sheet, are hours."""
        column = self.frame[name]
        if self.kinds[name] == "time":
            text = column.astype(TEXT)
            if (spans := durations(pd.Index(text.dropna()), name)) is not None:
                self.report.notes.append(f"Read the durations of {name!r} as hours")
                hours = (spans / pd.Timedelta(hours=1)).astype(TEXT)
                text[text.notna()] = hours.where(spans.notna(), text.dropna())
                return to_numbers(text, replace(self.options, decimal="."), self.report)
        return to_numbers(column, self.options, self.report)

    def has_value(self) -> np.ndarray:
        """Which rows have a number in a column that is a value, or may turn out to be."""
        values = self.options.target_col
        if values is None:
            values = tuple(name for name in of_kind(self.free, "number") if not names.id_rank(name))
        found = np.zeros(len(self.frame), dtype=bool)
        for column in (self.frame[name] for name in values):
            filled = column.str.contains("[0-9]", na=False) if is_text(column) else column.notna()
            found |= filled.to_numpy(bool)
            if found.all():
                break
        return found

    def present(self, wanted: Sequence[str]) -> np.ndarray:
        """Which cells there are, as (rows, columns). Not every file has every column."""
        held = np.ones((len(self.table.names), len(wanted)), dtype=bool)
        for at, name in enumerate(wanted):
            held[self.table.lacking.get(name, []), at] = False
        return held[self.files]

    def key(self, ids: Sequence[str]) -> pd.Series:
        """Return each row's id: one column as it is, or the text of several joined by slashes."""
        key, *rest = map(self._as_written, ids)
        if not rest and has_blanks(key):
            refuse(key, key.isna(), "is no id. Fill it in or remove that row.")
        for part in rest:
            key = key.astype(TEXT).fillna("") + "/" + part.astype(TEXT).fillna("")
        return key

    def differ_within_files(self, wanted: list[str]) -> bool:
        """Whether no two rows of one file agree in all these columns."""
        return not self.frame[wanted].assign(**{" file": self.files}).duplicated().any()

    def others(self, used: Iterable[str], ids: Sequence[str]) -> pd.DataFrame:
        """Return the columns that only describe rows, with numbers that were text as numbers."""
        gone = set(used)
        if len(ids) == 1 and ids[0] not in self.options.keep:  # The parts of a compound id stay.
            gone.add(ids[0])
        columns = {name: self._as_written(name) for name in self.frame if name not in gone}
        for name in self.table.untyped & (columns.keys() - set(names.ids_among(columns))):
            column = typed_if_safe(columns[name], self.options)
            is_truth = name in self.table.folders and column.isin(["true", "false"]).all()
            columns[name] = column == "true" if is_truth else column
        return pd.DataFrame(columns, self.frame.index, copy=False)

    def _as_written(self, name: str) -> pd.Series:
        if name not in self.frame:  # It stands for the file's name.
            return pd.Series(pd.array(self.table.names, TEXT).take(self.files), self.frame.index)
        column = self.frame[name]
        escaped = name in self.table.untyped and name not in self.table.folders
        if not (escaped and is_text(column)):
            return column
        column = unescape(column)
        names_groups = name in self.options.keep or name in (self.options.id_col or ())
        if names_groups and (twins := _spelled_twice(column)):
            self.report.warnings.append(
                f"Took {listing(twins)} in {name!r} to differ. If they are one, spell them alike"
            )
        return column


def _spelled_twice(column: pd.Series) -> list[str]:
    """The first cells that are one word but for case, width, inner blanks or a final point."""
    cells = pd.Series(column.iloc[:_COMPARED_ROWS].dropna().unique())
    words = cells.str.normalize("NFKC").str.lower().str.replace(r"\s+|\.$", "", regex=True)
    words = words[words.str.len() > _LONGEST_CODE]
    repeated = words[words.duplicated()]
    return list(cells[words.index[words == repeated.iloc[0]]]) if len(repeated) else []


def row_numbers(rows: pd.Index, table: Table) -> pd.Series:
    """Ids for series that have none: their places in their files."""
    files = table.files_of(rows)
    numbers = pd.Series(files, rows).groupby(files).cumcount().astype(TEXT)
    if len(table.names) == 1:
        return numbers
    return pd.array(table.names, TEXT).take(files) + "/" + numbers


def joined(head: Mapping[str, Any], rest: pd.DataFrame) -> pd.DataFrame:
    """Put the leading columns before the rest, renaming any of those that is in the way."""
    columns = {**head, **{free_name(name, head): column for name, column in rest.items()}}
    # Without their indexes, so that rows go together by position.
    arrays = {name: getattr(column, "array", column) for name, column in columns.items()}
    return pd.DataFrame(arrays, copy=False)


def free_name(name: str, taken: Container[str]) -> str:
    """Return a name with as many underscores after it as make it new."""
    return free_name(f"{name}_", taken) if name in taken else name
