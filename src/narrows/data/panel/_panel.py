"""The one internal form of a collection of series."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from narrows.data.panel._schema import Schema
from narrows.data.time import Clock, Step, Timeline
from narrows.data.uneven import LightCurves
from narrows.errors import InputError
from narrows.ragged import Ints, offsets_of, owners, spans

Covariate: TypeAlias = NDArray[np.float64] | pd.Categorical


@dataclass(frozen=True, eq=False, repr=False)
class Panel:
    """Series on even grids, stored end to end.

    Attributes
    ----------
    values : (rows, channels)
        Read-only, since it may be the caller's memory. NaN marks a missing value.
    offsets : (series + 1,)
        Series i is ``values[offsets[i]:offsets[i + 1]]``.
    ids
        In order of first appearance.
    static
        The columns that are constant within every series, a row for each.
    covariates
        The named columns that vary in time, aligned with `values`.
    times : (rows,) or None
        Raw times as observed, kept only where they may differ from the grid's.
    named
        False where the ids are mere positions in an array.
    backend
        The frame library in which results are returned.
    quantity, id_parts
        What the file called the values, and the columns of a compound id, from `narrows.read`.
    reading
        How the files were read, if it came from any: see `Facts.reading`.
    curves
        The observations behind folded series.
    bin_margins : (bins, 2) or None
        Where dated rows were binned: the seconds from each bin's start to the first row of any
        series, and from the last to its end.
    """

    values: NDArray[np.float64]
    offsets: Ints
    ids: pd.Index
    timeline: Timeline
    static: pd.DataFrame
    schema: Schema = field(default_factory=Schema)
    covariates: dict[str, Covariate] = field(default_factory=dict)
    times: NDArray | None = None
    named: bool = True
    backend: str = "pandas"
    quantity: str | None = None
    id_parts: Sequence[str] = ()
    reading: dict[str, Any] | None = None
    curves: LightCurves | None = None
    bin_margins: NDArray[np.float64] | None = None

    def __post_init__(self) -> None:
        values = np.ascontiguousarray(self.values, dtype=np.float64).view()
        values.flags.writeable = False
        object.__setattr__(self, "values", values)

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"Panel({len(self):,} series, {len(self.values):,} rows, step {self.step})"

    @cached_property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    @property
    def step(self) -> Step:
        return self.timeline.step

    @property
    def dated(self) -> bool:
        return self.timeline.clock.dated

    @property
    def ticks(self) -> Ints:
        """Each series' first row, in steps since time zero (1970, for dates)."""
        return self.timeline.ticks

    @property
    def shares_times(self) -> bool:
        """Whether a time is one moment for every series, so that `ticks` can be compared.

        Dates are, and so are numbers such as years. Series that all count from 0, or all from 1,
        each have a clock of their own, unless two in three end together and last. Whatever hides
        the future cuts shared times at one tick.
        """
        origins = self.timeline.origins
        if self.dated or not ((origins == 0).all() or (origins == 1).all()):
            return True
        ends = self.timeline.shifts + self.lengths
        return self.named and 3 * int((ends == ends.max()).sum()) >= 2 * len(self)

    def keys(self) -> NDArray[np.uint32]:
        """A hash of each id, shape (series, 2), the same in any process and any company."""
        return hash_ids(self.ids).astype("<u8").view("<u4").reshape(-1, 2)

    def column(self, name: str) -> pd.Series:
        """A column that is constant within each series, such as a label."""
        if name == self.schema.id_col:
            return pd.Series(self.ids)
        if name not in self.static:
            known = ", ".join(map(repr, self.static)) or "none"
            raise InputError(
                f"There is no column {name!r} that is constant within each series; the columns "
                f"that are: {known}."
            )
        return self.static[name]

    def rows(self) -> tuple[Ints, Ints]:
        """The series and the position of every row."""
        series = owners(self.offsets)
        return series, np.arange(len(series)) - self.offsets[series]

    def raw_times(self, series: ArrayLike, positions: ArrayLike) -> NDArray:
        """Like `stamps`, as plain numbers that sort as the times do."""
        series, positions = (
            part.astype(np.int64, copy=False).ravel()
            for part in np.broadcast_arrays(series, positions)
        )
        grid = self.timeline.raw(series, positions)
        if self.times is None:
            return grid
        filled = self.lengths[series] > 0
        series = series[filled]
        positions = positions[filled]
        nearest = np.clip(positions, 0, self.lengths[series] - 1)
        beyond = (positions - nearest) * self.timeline.stride
        grid[filled] = self.times[self.offsets[series] + nearest] + beyond
        return grid

    def stamps(self, series: ArrayLike, positions: ArrayLike) -> pd.Index:
        """The times at positions counted from each series' first row, also past its end."""
        return self.timeline.clock.index(self.raw_times(series, positions))

    def raw_from(self, theirs: Clock, raw: NDArray, name: str) -> NDArray:
        """Raw times of another table, which messages call `name`, in the units of this panel's."""
        ours = self.timeline.clock
        kinds = [(clock.numeric, clock.dated, clock.zone is None) for clock in (ours, theirs)]
        if kinds[0] != kinds[1]:
            raise InputError(
                f"The times in {name} are {theirs.index(raw[:0]).dtype}, but the series' are "
                f"{self.stamps(0, 0).dtype}. Give both the same type and time zone."
            )
        if ours.numeric:
            return raw
        is_too_far = np.abs(raw / theirs.day * ours.day) >= np.iinfo(np.int64).max
        if is_too_far.any():
            raise InputError(
                f"The time {theirs.show(raw[is_too_far.argmax()])} in {name} lies outside what "
                f"the series' {ours.dtype} can hold. Correct it."
            )
        return raw.view(theirs.dtype).astype(ours.dtype).view(np.int64)

    def with_values(self, values: NDArray) -> "Panel":
        return replace(self, values=values)

    def take(self, series: ArrayLike) -> "Panel":
        """Whole series, by position or by mask."""
        chosen = np.arange(len(self))[np.asarray(series)] if np.size(series) else self.offsets[:0]
        return self.cut(chosen, 0, self.lengths[chosen])

    def cut(self, series: ArrayLike, starts: ArrayLike, stops: ArrayLike) -> "Panel":
        """Copy ``starts[i]:stops[i]`` of ``series[i]``, clipped to it; a series may recur."""
        series = np.asarray(series, dtype=np.int64)
        starts = np.clip(starts, 0, self.lengths[series])
        lengths = np.clip(stops, starts, self.lengths[series]) - starts
        rows = spans(self.offsets[series] + starts, lengths)
        return replace(
            self,
            values=self.values.take(rows, axis=0),
            offsets=offsets_of(lengths),
            ids=self.ids[series],
            timeline=self.timeline.cut(series, starts),
            static=self.static.iloc[series].reset_index(drop=True),
            covariates={name: column[rows] for name, column in self.covariates.items()},
            times=None if self.times is None else self.times[rows],
            curves=None if self.curves is None else self.curves.take(series),
        )

    def table(
        self, series: ArrayLike, columns: Mapping[str, Any], positions: ArrayLike | None = None
    ) -> pd.DataFrame:
        """A pandas frame of results: the id, the time if `positions` are given, then `columns`."""
        front = {self.schema.id_col: self.ids.take(np.asarray(series, dtype=np.int64))}
        if positions is not None:
            front[self.schema.time_col] = self.stamps(series, positions)
        return pd.DataFrame({**front, **columns}, copy=False)

    def frame(
        self, series: ArrayLike, columns: Mapping[str, Any], positions: ArrayLike | None = None
    ) -> Any:
        """`table`, in the frame library that the data came in."""
        return self.native(self.table(series, columns, positions))

    def native(self, table: pd.DataFrame) -> Any:
        """A pandas frame in the library, and with the type of date, that the data came in."""
        dates = list(table.select_dtypes("datetime")) if self.timeline.clock.dates_only else []
        table = table.assign(**{name: table[name].dt.date for name in dates}) if dates else table
        if self.backend == "pandas":
            return table
        import narwhals as nw
        import pyarrow as pa

        # A column of no dates would have no type.
        table = table.astype(dict.fromkeys(dates, pd.ArrowDtype(pa.date32())))
        arrow = pa.Table.from_pandas(table, preserve_index=False)
        frame = nw.from_arrow(arrow, backend=self.backend)  # type: ignore[arg-type]
        # In pandas, an Enum is a categorical whose categories are in order.
        categories = table.select_dtypes("category").dtypes.items()
        enums = [nw.col(name).cast(nw.Enum(t.categories)) for name, t in categories if t.ordered]
        return frame.with_columns(enums).to_native()


def hash_ids(ids: pd.Index) -> NDArray[np.uint64]:
    """A fixed hash of each id as text, so that 7 in a frame and "7" from a file agree."""
    return pd.util.hash_array(ids.astype(str).to_numpy(object), categorize=False)
