"""What the caller says about a file, and the limits on what is read."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from narrows.errors import InputError

LAYOUTS = ("long", "wide", "rows", "ucr")
MAX_BYTES = 2**32
MAX_VALUES = 500_000_000
MAX_CELLS = 100_000_000
MAX_COLUMNS = 200_000


class EmptyError(InputError):
    """A file has no rows of data, which need not stop the reading of others."""


@dataclass(frozen=True)
class Options:
    """The options of :func:`narrows.read`, checked, with names of columns as tuples."""

    id_col: tuple[str, ...] | None = None
    time_col: str | None = None
    target_col: tuple[str, ...] | None = None
    keep: tuple[str, ...] = ()
    layout: str | None = None
    dayfirst: bool | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    # Set for text files and workbooks, whose cells have no types and may be escaped.
    typed_as_text: bool = False

    @classmethod
    def of(cls, **given: Any) -> Options:
        """Collect the keyword arguments of :func:`narrows.read`."""
        for option in ("id_col", "target_col", "keep"):
            if (names := given.pop(option, None)) is not None:
                given[option] = tuple(map(str, [names] if isinstance(names, str | int) else names))
        return cls(**given)

    def __post_init__(self) -> None:
        if self.layout not in (None, *LAYOUTS):
            raise InputError(f"layout= must be one of {listing(LAYOUTS)}, not {self.layout!r}.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"decimal= must be '.' or ',', not {self.decimal!r}.")


def listing(names: Sequence[object], most: int = 8) -> str:
    """Quote the first few names, for a message."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(repr(name) for name in names[:most]) + rest


def check_size(count: int, limit: int = MAX_VALUES, unit: str = "values") -> None:
    """Refuse a size, as declared or counted, before anything is allocated from it."""
    if count > limit:
        raise InputError(
            f"{count:,} {unit} are past the limit of {limit:,} for one read. Store the data as a "
            "folder of smaller Parquet files, which the commands read in batches."
        )
