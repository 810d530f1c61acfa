"""Reading a table as earlier ones were. One night's rows say little of which column is what."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from narrows.io.facts import LongFrame
from narrows.io.names import FILE, alike, id_rank
from narrows.io.options import ReadOptions

_REMEMBERED = (
    *("id_col", "time_col", "target_col", "layout", "time_format", "timezone", "decimal"),
    *("na_values", "agg", "encoding", "sheet", "totals"),
)


def reading_of(options: ReadOptions, long: LongFrame) -> dict[str, Any]:
    """How a table was read, as plain data, for `ReadOptions.usual`.

    Beside the options it has the `unused` columns, and as `lone_ids` the cell of each of those
    that would have named series if it had held more than one.
    """
    unused = long.facts.unused
    id_like = [] if options.id_col else [name for name in unused if id_rank(name)]
    cells = {name: long.frame[name].unique() for name in id_like if name in long.frame}
    lone_ids = {name: str(found[0]) for name, found in cells.items() if len(found) == 1}
    settled = {name: getattr(options, name) for name in _REMEMBERED}
    plain = {name: list(one) if isinstance(one, tuple) else one for name, one in settled.items()}
    return plain | {"unused": list(unused), "lone_ids": lone_ids}


def with_usual_roles(options: ReadOptions, columns: list[str]) -> ReadOptions:
    """Give open roles to the columns that had them before, if the table is of that kind."""
    usual = options.usual
    if usual is None or options.layout not in (None, usual["layout"]):
        return options

    exact = {*columns, FILE}

    def present(role: str) -> Iterator[bool]:
        return (name in exact or len(alike(name, columns)) == 1 for name in usual[role] or ())

    choices: dict[str, Any] = {"totals": usual["totals"]}
    if all(present("time_col")):
        choices["time_col"] = usual["time_col"]
    is_wide = usual["layout"] == "wide" and any(present("target_col"))
    is_long = usual["layout"] == "long" and all(present("target_col"))
    names_files = FILE in (usual["id_col"] or ())
    if all(present("id_col")) and (is_long or is_wide or not names_files):
        choices["id_col"] = usual["id_col"]
    if is_long:
        choices["target_col"] = usual["target_col"]
    if is_wide and options.target_col is None:  # It stays open, since a new column is a new series.
        options = replace(options, layout="wide", keep=(*options.keep, *usual["unused"]))
    for name, names in choices.items():
        if names and getattr(options, name) is None:
            settled: dict[str, Any] = {name: tuple(names)}
            options = replace(options, **settled)
    return options
