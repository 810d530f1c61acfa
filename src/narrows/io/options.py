"""What the caller says about a file, and the limits on what is read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from narrows.errors import InputError
from narrows.options import Rule, check_all, one_of, optional

# What one read may take into memory: of a file's text, unpacked; of values; of a sheet's rectangle.
MAX_BYTES = 2**32
MAX_VALUES = 500_000_000
MAX_CELLS = 100_000_000
MAX_COLUMNS = 200_000
#: A message quotes this much of a row that was skipped.
SHOWN_CHARACTERS = 60
SEVERAL_TABLES = "The file holds several: save each in a file of its own."

Names = tuple[str, ...]


def _is_zone(name: Any) -> bool:
    try:
        return isinstance(name, str) and pd.Timestamp(0, tz=name).tz is not None
    except (LookupError, ValueError, OSError):
        return False


RULES = {
    "agg": optional(one_of("sum", "mean", "median", "min", "max", "first", "last", "count")),
    "timezone": optional(Rule(_is_zone, "a zone such as 'Europe/Berlin' or 'UTC'")),
}
_FILE_RULES = {
    "layout": optional(one_of("long", "wide", "rows", "ucr")),
    "decimal": optional(one_of(".", ",")),
}


class EmptyError(InputError):
    """A file has no rows of data, which need not stop the reading of others."""


@dataclass(frozen=True)
class ReadOptions:
    """The options of `narrows.read`. None is left to inference, and () means no such column.

    Inference answers with these same options, filled in, so that it can be done once for an
    input that is then read in batches.

    Attributes
    ----------
    totals
        The ids that only sum up other series. This one is not the caller's to give.
    usual
        The `Facts.reading` of earlier files. It settles what is left open, wherever it fits.
    """

    id_col: Names | None = None
    time_col: Names | None = None
    target_col: Names | None = None
    keep: Names = ()
    layout: str | None = None
    time_format: str | None = None
    dayfirst: bool | None = None
    timezone: str | None = None
    decimal: str | None = None
    na_values: Names | None = None
    agg: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    totals: Names | None = None
    usual: dict[str, Any] | None = None

    @classmethod
    def of(cls, **given: Any) -> "ReadOptions":
        """Check the keyword arguments of `narrows.read`. One name may stand for a list of one."""
        for option in ("id_col", "time_col", "target_col", "keep", "na_values"):
            if (names := given.pop(option, None)) is not None:
                given[option] = tuple(map(str, [names] if pd.api.types.is_scalar(names) else names))
        options = cls(**given)
        check_all(vars(options), RULES | _FILE_RULES)
        return options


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
