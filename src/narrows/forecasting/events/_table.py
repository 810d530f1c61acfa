"""The events as a model holds them, and the series to which each row applies."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from narrows.data import InputError, Panel
from narrows.data.update import plainly, roughly
from narrows.forecasting._arrays import Ints


@dataclass(frozen=True)
class Selector:
    """A column of the table that says which series are meant.

    Attributes
    ----------
    column
        The static column that it is compared with; None for the id.
    values : (rows,)
        "" stands for any.
    exact
        Whether case, spaces and leading zeros count, as they must where they tell series apart.
    part
        Which part of a compound id it is compared with, counted from 0; None for the whole.
    """

    column: str | None
    values: tuple[str, ...]
    exact: bool
    part: int | None = None

    def keys(self, labels: Any) -> pd.Index:
        """Labels in the form in which they are compared."""
        codes, distinct = pd.factorize(np.asarray(labels, object), use_na_sentinel=False)
        return (plainly if self.exact else roughly)(pd.Index(distinct, dtype=object))[codes]

    def keys_of(self, panel: Panel) -> pd.Index:
        if self.column is not None and self.column not in panel.static:
            raise InputError(f"The model's events need the column {self.column!r}. Add it.")
        return self.keys(labels_of(panel, self.column, self.part))


def labels_of(panel: Panel, column: str | None, part: int | None) -> pd.Index:
    """What each series is called by a `Selector`."""
    if column is not None:
        return pd.Index(panel.static[column])
    if part is None:
        return panel.ids
    parts = (name.split("/") for name in panel.ids.astype(str))
    return pd.Index([one[part] if part < len(one) else "" for one in parts])


@dataclass(frozen=True)
class EventTable:
    """A row for each occurrence of an event.

    Attributes
    ----------
    times
        "dates", "durations" or "numbers".
    names, full_lengths : (events,)
        An event has its full effect on a step of which it covers this much time, or all.
    events : (rows,)
        The place of each row's name.
    starts, stops : (rows,)
        As in `Stretches`.
    open_ended : (rows,)
        Whether the end was blank. The stop is then that of the first day or step.
    """

    times: str = "numbers"
    names: tuple[str, ...] = ()
    full_lengths: tuple[float, ...] = ()
    events: tuple[int, ...] = ()
    starts: tuple[float, ...] = ()
    stops: tuple[float, ...] = ()
    open_ended: tuple[bool, ...] = ()
    selectors: tuple[Selector, ...] = ()

    def __len__(self) -> int:
        return len(self.events)

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        selectors = [{**one, "values": tuple(one["values"])} for one in fields["selectors"]]
        columns: dict[str, Any] = {name: tuple(values) for name, values in fields.items()}
        columns["times"] = fields["times"]
        columns["selectors"] = tuple(Selector(**one) for one in selectors)
        return cls(**columns)

    @cached_property
    def rows(self) -> pd.DataFrame:
        columns = {
            "event": np.array(self.events, np.int64),
            "start": np.array(self.starts, np.float64),
            "stop": np.array(self.stops, np.float64),
            "open_ended": np.array(self.open_ended, bool),
        }
        return pd.DataFrame(columns)

    def recurring(self, after: float = -np.inf) -> tuple[int, ...]:
        """The events that start again once they have ended, and that go on `after` a time."""
        by_event = self.rows.groupby("event")
        recurs = by_event["start"].max() > by_event["stop"].min()
        return tuple(np.flatnonzero(recurs & (by_event["stop"].max() > after)).tolist())

    def lasting(self) -> Ints:
        """The events that have a row longer than one with a blank end, which is a day or a step."""
        lengths = self.rows["stop"] - self.rows["start"]
        longest = lengths.groupby(self.rows["event"]).max()
        return longest.index[longest > lengths[self.rows["open_ended"]].min()].to_numpy()

    def lacking_in(self, other: Self, before: float) -> list[str]:
        """The events with an occurrence `before` a time that `other` does not know of."""

        def past(table: Self) -> pd.DataFrame:
            rows = table.rows[table.rows["start"] < before]
            return rows.assign(event=[table.names[event].casefold() for event in rows["event"]])

        own = past(self)
        others = past(other)
        lacking = set(Counter(own["event"]) - Counter(others["event"]))
        # A table of only the latest weeks may have as many occurrences, but other ones.
        for event, rows in own.groupby("event"):
            kept = others[others["event"] == event].sort_values("start")
            latest_stops = np.append(-np.inf, kept["stop"].cummax())
            begun = np.searchsorted(kept["start"], rows["stop"])
            if (latest_stops[begun] <= rows["start"]).any():
                lacking.add(str(event))
        return [name for name in self.names if name.casefold() in lacking]

    def pairs(self, panel: Panel) -> tuple[Ints, Ints]:
        """Each row, and a series to which it applies."""
        pairs = self._matched(panel, once=False)
        return pairs["row"].to_numpy(np.int64), pairs["series"].to_numpy(np.int64)

    def matched_rows(self, panel: Panel) -> Ints:
        """The rows that apply to some series."""
        return self._matched(panel, once=True)["row"].to_numpy(np.int64)

    def _matched(self, panel: Panel, once: bool) -> pd.DataFrame:
        keys = pd.DataFrame({k: one.keys_of(panel) for k, one in enumerate(self.selectors)})
        keys = keys.assign(series=np.arange(len(panel)), any=0)
        found = []
        for given, rows in self._by_given_columns:
            series = keys.drop_duplicates(given) if once else keys
            found.append(rows.merge(series[[*given, "series"]], on=given))
        return pd.concat(found)

    @cached_property
    def _by_given_columns(self) -> list[tuple[list[Any], pd.DataFrame]]:
        """The rows' keys, in groups that leave the same selectors blank."""
        keys = pd.DataFrame({k: one.keys(one.values) for k, one in enumerate(self.selectors)})
        keys = keys.assign(row=np.arange(len(self)), any=0)
        are_given = [np.array(one.values) != "" for one in self.selectors]
        groups = []
        for (_, *pattern), rows in keys.groupby([keys["any"], *are_given]):
            given = ["any", *np.flatnonzero(pattern).tolist()]
            groups.append((given, rows[[*given, "row"]]))
        return groups
