"""What reading found out about an input, and the long frame that it goes with."""

from dataclasses import asdict, dataclass, field, fields
from typing import Any

import pandas as pd

#: The key of a frame's `attrs` under which users find the facts.
_ATTRS_KEY = "narrows"
# These apply to few inputs, so `attrs` has them only where they do.
_OCCASIONAL = ("band", "error", "per_day", "mjd", "agg", "reading")


@dataclass(frozen=True)
class Facts:
    """Where the columns of a long frame came from. A frame that was never read has no facts.

    Attributes
    ----------
    layout
        That of the source, such as "long", "wide" or "nested".
    id, time, value
        The source columns that were taken for each, joined by commas if there were several.
    channels
        The frame's columns of values.
    unused
        The source columns that were given no role.
    band, error
        The columns of a light curve's bands and of its errors.
    per_day, mjd
        From a light curve's header: how many units of its time make a day, and the modified
        Julian date of its zero, if that is given.
    agg
        If rows were combined, how whatever bins them later is to go on.
    reading
        Of a table: the options that would read it so, and its `unused` columns. A model keeps them,
        to read later files in the same way.
    files, notes, warnings
        What was read, and what was skipped or read in a way that the user should know of.
    """

    layout: str | None = None
    id: str | None = None
    time: str | None = None
    value: str | None = None
    channels: list[str] = field(default_factory=list)
    unused: list[str] = field(default_factory=list)
    band: str | None = None
    error: str | None = None
    per_day: float | None = None
    mjd: float | None = None
    agg: str | None = None
    reading: dict[str, Any] | None = None
    files: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def id_parts(self) -> list[str]:
        """The columns of a compound id, or nothing if the id is not one."""
        parts = str(self.id).split(", ")
        return parts if len(parts) > 1 else []


@dataclass(frozen=True, eq=False)
class LongFrame:
    """A frame with a row for each series and time, and the facts of its reading.

    Users hold the two as one frame with `attrs`. Only these methods go between the two forms.
    """

    frame: pd.DataFrame
    facts: Facts

    @classmethod
    def from_user(cls, frame: pd.DataFrame) -> "LongFrame":
        """A user's frame, with the facts that `narrows.read` left on it, if it did."""
        noted = frame.attrs.get(_ATTRS_KEY, {})
        known = {one.name: noted[one.name] for one in fields(Facts) if one.name in noted}
        return cls(frame, Facts(**known))

    def for_user(self) -> pd.DataFrame:
        """The frame, with the facts as plain data in its `attrs`."""
        noted = {
            name: value
            for name, value in asdict(self.facts).items()
            if value is not None or name not in _OCCASIONAL
        }
        frame = self.frame.copy(deep=False)
        frame.attrs = {_ATTRS_KEY: noted}
        return frame


def source_of(columns: tuple[str, ...] | None) -> str | None:
    """The source columns of one role, as `Facts` holds them."""
    return ", ".join(columns or ()) or None
