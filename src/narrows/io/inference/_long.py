"""Turning a flat table, in any layout, into the long frame.

Each step takes what the options say, and infers only what they leave open. The options come back
with every choice filled in.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from narrows.errors import InputError
from narrows.io import names
from narrows.io.cells import TEXT, CellError, Kind, kind_of_cells
from narrows.io.inference import _files, _layouts, _remarks, _roles
from narrows.io.inference._columns import (
    described,
    file_names,
    free_name,
    joined,
    key_of,
    noted,
    row_numbers,
)
from narrows.io.inference._ids import find_ids
from narrows.io.inference._numbers import find_decimal, refuse_fill_values, to_numbers
from narrows.io.inference._time_columns import build_time, find_time, of_kind
from narrows.io.inference._times import localize
from narrows.io.names import FILE, matching, resolve
from narrows.io.options import EmptyError, ReadOptions, listing
from narrows.io.table import OVERFLOW, Report, Table
from narrows.ragged import Ints

# Remarks are looked for in this many last rows, and in all only if a cell then resists.
_LAST_ROWS = 20_000


def to_long(
    frame: pd.DataFrame, table: Table, options: ReadOptions, report: Report
) -> tuple[pd.DataFrame, ReadOptions]:
    """Return a table's cells as a long frame, and the options that would read them so."""
    if frame.empty:
        raise EmptyError("it has no rows of data.")
    spellings = kept_spellings(frame, options)
    untyped, folders = ({spellings.get(n, n) for n in of} for of in (table.untyped, table.folders))
    table = replace(table, untyped=frozenset(untyped), folders=frozenset(folders))
    frame, options = resolved(frame, options)
    samples = _roles.sample_cells(frame)
    kinds = _roles.kinds_of(frame, samples, options)
    kinds.pop(OVERFLOW, None)
    if options.decimal is None:
        options = replace(options, decimal=table.decimal or _decimal(samples, kinds, table))
    for first_row in dict.fromkeys([max(0, len(frame) - _LAST_ROWS), 0]):
        attempt = Report()
        try:
            rows = _remarks.without_remarks(frame, kinds, table, attempt, first_row)
            reader = _Reader(_remarks.refuse_overflow(rows), kinds, table, options, attempt)
            long = reader.read()
            break
        except CellError:
            if first_row == 0:
                raise
    report.notes += attempt.notes
    report.warnings += attempt.warnings
    return long, reader.options


def kept_spellings(frame: pd.DataFrame, options: ReadOptions) -> dict[str, str]:
    found = {kept: names.respelling(kept, list(frame)) for kept in options.keep}
    return {name: kept for kept, name in found.items() if name}


def resolved(frame: pd.DataFrame, options: ReadOptions) -> tuple[pd.DataFrame, ReadOptions]:
    """Spell the options' columns as the table does, but kept columns as the caller will ask."""
    if spellings := kept_spellings(frame, options):
        frame = frame.rename(columns=spellings)
    columns = list(frame)
    ids, time, targets = options.id_col, options.time_col, options.target_col
    # One level of a header of several, such as the Close of Close/AAA, picks its series.
    if targets and len(targets) == 1 and not names.alike(targets[0], columns):
        level = {
            name: name.split("/") for name in columns if names.alike(targets[0], name.split("/"))
        }
        labels = {n: "/".join(p for p in level[n] if not names.alike(p, targets)) for n in level}
        if labels:
            frame, targets = frame.rename(columns=labels), tuple(labels.values())
            columns, options = list(frame), replace(options, layout="wide")
    return frame, replace(
        options,
        id_col=ids
        and tuple(resolve(ids, columns + [FILE] * (not names.alike(FILE, columns)), "id_col=")),
        time_col=time and tuple(resolve(time, columns, "time_col=")),
        target_col=targets and tuple(resolve(targets, columns, "target_col=")),
        # A label or covariate may come from another file, so its absence here is no fault.
        keep=tuple(n for kept in options.keep for n in names.alike(kept, columns)),
    )


def _decimal(samples: dict[str, list[str]], kinds: dict[str, Kind], table: Table) -> str | None:
    dotted = any(samples[n][0].count(".") == 2 for n in of_kind(kinds, "time") if n in samples)
    usual = "," if table.separator == ";" or (dotted and table.separator != ",") else "."
    return find_decimal({n: samples[n] for n in of_kind(kinds, "number") if n in samples}, usual)


@dataclass
class _Reader:
    """One attempt to give every column a role."""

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
        taken = {*given.keep, *(given.id_col or ()), *(given.time_col or ())}
        taken |= set(given.target_col or ())
        return {name: kind for name, kind in self.kinds.items() if name not in taken}

    def read(self) -> pd.DataFrame:
        if self.frame.empty:
            raise EmptyError("it has no rows of data.")
        if is_result(list(self.frame)) and "ds" not in self.frame and not self.options.target_col:
            whole = described(self.frame, self.frame, self.table, self.options)
            return noted(whole, "table", channels=[])
        self._drop_empty_rows()
        if self.table.untyped - self.table.folders:
            self.frame = _remarks.filled_down(self.frame, self.kinds, self.report)
        self._find_layout()
        across = self.options.layout in ("rows", "ucr")
        long, rows = self._series_in_rows() if across else self._series_in_columns()
        return self._checked(long, rows)

    def _drop_empty_rows(self) -> None:
        """With no time or id to go by, empty rows between others are missing values."""
        if self.frame.iloc[:, 0].hasnans:
            filled = self.frame.drop(columns=list(self.table.folders)).notna().any(axis=1)
            timed = any(
                names.is_called(name, *names.TIME) or names.part_called(name) for name in self.kinds
            )
            keyed = timed or self.options.time_col or of_kind(self.kinds, "time", "text")
            self.frame = self.frame[filled if keyed else filled[::-1].cummax()[::-1]]

    def _find_layout(self) -> None:
        """Settle the columns of the time, or that it runs across."""
        given, free = self.options, self.free
        if given.layout in ("rows", "ucr"):
            return
        is_open = given.layout is None and given.target_col is None
        dated = _layouts.dated_columns(free) if is_open else []
        steps = dated or (_layouts.period_columns(free) if is_open else [])
        others = {name: kind for name, kind in free.items() if name not in steps}
        time = given.time_col
        if time is None:
            time = tuple(find_time(self.frame, others, given))
        if steps and time and _layouts.completes(self.frame, list(time), self.kinds, steps):
            self.frame, part = _layouts.stacked(self.frame, steps, given, self.report)
            self.kinds = {n: k for n, k in self.kinds.items() if n not in steps}
            self.kinds |= {part: kind_of_cells(self.frame[part].iloc[:24]), "value": "number"}
            time = (part, *time) if part == "year" else (*time, part)
            self.settle(target_col=("value",))
        elif steps and not given.time_col and not (time and _rises(self.frame[time[0]])):
            self.settle(layout="rows")
        elif is_open and not time:
            name = self.table.names[0]
            self.settle(layout=_layouts.layout_of_steps(self.frame, free, given, name))
        self.settle(time_col=() if self.options.layout in ("rows", "ucr") else time)

    def _series_in_columns(self) -> tuple[pd.DataFrame, Ints]:
        """The long and the wide layout. Also returns the table's row for each of the frame's."""
        frame, table, given, time = self.frame, self.table, self.options, None
        if given.time_col:
            if (
                matching(self.kinds, *names.BRIGHTNESS)
                and self.kinds[given.time_col[0]] == "number"
            ):
                dated = names.is_called(given.time_col[0], ".*(date|stamp|unix).*")
                self.settle(time_format=given.time_format or (None if dated else "number"))
            time, spelling = build_time(frame, given.time_col, self.kinds, self.options)
            self.settle(time_format=spelling)
        if given.id_col is None:
            wide = given.layout == "wide" and (time is None or time.is_unique)
            self.settle(
                id_col=() if wide else tuple(find_ids(frame, self.free, time, table, given))
            )
        ids, values = self.options.id_col or (), given.target_col
        if values is None:
            free = {n: k for n, k in self.free.items() if n not in table.folders}
            values = tuple(_roles.find_values(frame, free, time, self.options, bool(ids)))
            self.settle(target_col=values, layout="wide" if len(values) > 1 else given.layout)
            self._warn_of_unused(_roles.measurements(frame, free, time is not None), values)
        if matching(values, *names.BRIGHTNESS):  # Bands differ in level: each is a series.
            ids += tuple(b for b in matching(self.free, names.BAND) if frame[b].nunique() > 1)
        used = {*(given.time_col or ()), *values, *(ids if len(ids) == 1 else ())}
        rest = self._rest(used - {"RIB"}, ids)
        facts: dict[str, Any] = {
            "id": ", ".join(ids) or None,
            "time": ", ".join(given.time_col or ()) or None,
        }
        facts["unused"] = list(self.free.keys() - set(ids))
        if self.options.layout == "wide":
            return self._melted(ids, values, time, rest, facts)
        self.settle(layout="long", id_col=ids)
        key = key_of(frame, ids, table) if ids else self._lone_ids(time, given.id_col is None)
        counted = given.agg == "count" and not values and given.target_col is None
        head = {"unique_id": key} if ids or values or counted else {}
        if time is not None or values:
            head["ds"] = self._positions(key) if time is None else time
        channels = ["y"] if len(values) == 1 else [free_name(value, head) for value in values]
        for channel, value in zip(channels, values, strict=True):
            head[channel] = to_numbers(frame[value], self.options, self.report)
        if counted:
            self.settle(target_col=None)
            head["y"], channels = np.ones(len(frame)), ["y"]
        facts |= {"value": ", ".join(values) or None, "channels": channels}
        return noted(joined(head, rest), "long", **facts), frame.index.to_numpy()

    def _rest(self, used: set[str], ids: tuple[str, ...]) -> pd.DataFrame:
        wanted = [
            name
            for name in self.frame
            if name not in used or (name in ids and name in self.options.keep)
        ]
        return described(self.frame, wanted, self.table, self.options)

    def _warn_of_unused(self, numbers: list[str], values: tuple[str, ...]) -> None:
        unused = [name for name in numbers if name not in values and self.kinds[name] == "number"]
        if (
            unused
            and values
            and not matching(values, "rib", *names.BRIGHTNESS)
            and not names.is_unnamed(values[0])
        ):
            self.report.warnings.append(
                f"Took {values[0]!r} as the value, and not {listing(unused)}. To read several "
                "columns as channels, or to confirm this one, name them with target_col=."
            )

    def _lone_ids(self, time: pd.Series | None, is_open: bool) -> pd.Series:
        """With no column of ids, each file is a series, unless the files are parts of one."""
        table, rows = self.table, self.frame.index
        if len(table.names) > 1 and is_open:
            if not (table.folders or _files.follow_on(table.names, time, table.files_of(rows))):
                self.settle(id_col=(FILE,))
                return file_names(rows, table)
            self.report.notes.append(
                f"Joined {len(table.names):,} files into one series. To keep them apart, give "
                f"id_col={FILE!r}"
            )
        return pd.Series([table.title], dtype=TEXT).repeat(len(rows))

    def _positions(self, key: pd.Series) -> pd.Series:
        """Number each series' rows from 0."""
        positions = key.groupby(key.array, sort=False, observed=True).cumcount()
        if len(key) > 2 and positions.max() == 0 and key.name is not None:
            raise InputError(
                f"it has no time column, and {key.name!r} differs in every row, as in "
                f"{listing(key[:3].tolist(), 3)}. If those are times, name the column with "
                "time_col= and their spelling with time_format=. If they only describe rows, "
                "name it in keep=."
            )
        return positions

    def _melted(
        self,
        ids: tuple[str, ...],
        values: tuple[str, ...],
        time: pd.Series | None,
        rest: pd.DataFrame,
        facts: dict[str, Any],
    ) -> tuple[pd.DataFrame, Ints]:
        """Stack a series per column, repeating the other columns beside each."""
        frame, files = self.frame, self.table.files_of(self.frame.index)
        if time is None:
            time = pd.Series(files).groupby(files).cumcount()
        elif not ids and not self.options.agg and len(frame) > time.nunique() * 1.4:
            again = pd.DataFrame({"file": files, "time": time}).duplicated() & ~frame.duplicated()
            if again.mean() > 0.25:
                raise InputError(
                    f"the time {time[again].iloc[0]} occurs again in data row "
                    f"{again.idxmax() + 1}. If a column names the series, give it as id_col=. If "
                    "a row is an event, such as a sale, combine those of one time with agg=."
                )
        columns, rows = np.nonzero(self._present(values).T)
        key = pd.array(values, TEXT).take(columns)
        if ids:
            key = key_of(frame, ids, self.table).astype(TEXT).array.take(rows) + "/" + key
        cells = _layouts.matrix(frame[list(values)], self.options, self.report)
        head = {"unique_id": key, "ds": time.array.take(rows), "y": cells[rows, columns]}
        return noted(joined(head, rest.take(rows)), "wide", **facts), frame.index[rows].to_numpy()

    def _present(self, columns: tuple[str, ...] | list[str]) -> np.ndarray:
        """Which cells the files have, as (rows, columns). Not every file has every column."""
        held = np.ones((len(self.table.names), len(columns)), dtype=bool)
        for at, name in enumerate(columns):
            held[self.table.lacking.get(name, []), at] = False
        return held[self.table.files_of(self.frame.index)]

    def _series_in_rows(self) -> tuple[pd.DataFrame, Ints]:
        """Stack a series per row. Blanks after a row's last value are padding."""
        table, given, free = self.table, self.options, self.free
        frame = self.frame = self.frame[self.frame.notna().any(axis=1)]
        if given.layout == "ucr":
            free.pop(first := frame.columns[0], None)
            frame = self.frame = frame.rename(columns={first: "label"})
            self.table = table = replace(table, untyped=table.untyped | {"label"})
        steps = (
            _layouts.dated_columns(free)
            or _layouts.period_columns(free)
            or _layouts.numbered_columns(free)
            or [n for n in _roles.measurements(frame, free, False) if not names.ids_among([n])]
        )
        if not steps:
            raise InputError("it has no columns of numbers for layout='rows' to take as steps.")
        if (times := _layouts.header_times(steps, given)) is not None:
            steps, times = [steps[at] for at in times.argsort()], times.sort_values()
        free = {name: kind for name, kind in free.items() if name not in steps}
        ids = given.id_col if given.id_col is not None else self._row_ids(free)
        values, present = _layouts.matrix(frame[steps], given, self.report), self._present(steps)
        seen = ~np.isnan(values)
        last = np.where(
            seen.any(axis=1), len(steps) - seen[:, ::-1].argmax(axis=1), present.argmax(axis=1) + 1
        )
        series, step = np.nonzero(present & (np.arange(len(steps)) < last[:, None]))
        key = key_of(frame, ids, table) if ids else row_numbers(frame.index, table)
        head = {
            "unique_id": key.array.take(series),
            "ds": step if times is None else times.array.take(step),
            "y": values[series, step],
        }
        long = joined(head, self._rest({*steps, *(ids if len(ids) == 1 else ())}, ids).take(series))
        facts = {"id": ", ".join(ids) or None, "time": None if times is None else "the header"}
        unused = [name for name in free if name not in ids]
        return noted(long, given.layout or "", **facts, unused=unused), frame.index[
            series
        ].to_numpy()

    def _row_ids(self, free: dict[str, Kind]) -> tuple[str, ...]:
        """The first column that differs in every row of a file, or else all that together do."""
        frame = self.frame.assign(**{" file": self.table.files_of(self.frame.index)})
        named = names.ids_among(free)
        words = [
            n for n, k in free.items() if k == "text" or names.id_rank(n) or n == frame.columns[0]
        ]
        choices = [n for n in dict.fromkeys(named + words) if not names.is_called(n, names.LABEL)]
        varying = [name for name in choices if frame[name].nunique() > 1] or choices[:1]
        for key in [*([name] for name in varying), varying]:
            if key and not frame.duplicated([*key, " file"]).any():
                return tuple(key)
        return tuple(named)

    def _checked(self, long: pd.DataFrame, rows: Ints) -> pd.DataFrame:
        """What holds for every layout: files, totals, codes for missing values, and the zone."""
        facts, given = long.attrs["narrows"], self.options
        facts["unused"] = [name for name in self.frame if name in facts["unused"]]
        if not facts["channels"]:
            return self._zoned(long)
        ours = given.id_col == ("unique_id",) or FILE in (given.id_col or ())
        if (
            len(self.table.names) > 1
            and given.totals is None
            and not ours
            and not self.table.folders
        ):
            long = self._by_file(long, self.table.files_of(rows))
        if given.totals is None:
            self.settle(totals=() if ours else _remarks.find_totals(long, facts["channels"][0]))
            if self.options.totals:
                totals = listing(self.options.totals)
                self.report.warnings.append(f"Skipped what only sums up other series: {totals}")
        if self.options.totals:
            long = long[~long["unique_id"].astype(str).isin(self.options.totals)].reset_index(
                drop=True
            )
        if given.na_values is None and not matching(given.target_col or (), *names.BRIGHTNESS):
            for channel in facts["channels"]:
                refuse_fill_values(long, channel)
        return self._zoned(long)

    def _zoned(self, long: pd.DataFrame) -> pd.DataFrame:
        if (zone := self.options.timezone) and "ds" in long:
            times = long["ds"]
            if (self.options.time_format or "").startswith("unix"):
                times = times.dt.tz_localize("UTC")
            long["ds"] = localize(times, long.get("unique_id", times), zone)
        return long

    def _by_file(self, long: pd.DataFrame, files: Ints) -> pd.DataFrame:
        apart, copies = _files.overlap(long, files)
        if apart and not self.options.agg:
            prefix = pd.array(self.table.names, TEXT).take(files)
            long["unique_id"] = prefix + "/" + long["unique_id"].astype(TEXT).array
            self.settle(id_col=(FILE, *(self.options.id_col or ())))
            self.report.notes.append(
                "The files hold different series under the same ids, which now begin with the file"
            )
        elif copies is not None and copies.any() and not self.options.agg:
            self.report.notes.append(
                f"Skipped {copies.sum():,} values that an earlier file holds too"
            )
            return long[~copies].reset_index(drop=True)
        return long


def _rises(column: pd.Series) -> bool:
    return (
        len(column) > 2
        and column.is_unique
        and column.dtype.kind != "f"
        and (column.is_monotonic_increasing or column.is_monotonic_decreasing)
    )


def is_result(columns: list[str]) -> bool:
    """Whether these are the columns of a table that narrows wrote."""
    if "unique_id" not in columns or "ds" in columns:
        return {"unique_id", "RIB"} <= set(columns)
    ours = ("z1", "neighbor_id", "regime", "confidence", "end")
    return "y" not in columns and any(name in columns for name in ours)
