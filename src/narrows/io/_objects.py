"""Tables in memory as long frames: those of Arrow, of pandas, and Astropy's light curves."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
import pyarrow as pa

import narrows.io.formats as formats
from narrows.io import names
from narrows.io._combine import combine
from narrows.io.facts import LongFrame
from narrows.io.inference import resolved, table_to_long, to_long
from narrows.io.options import ReadOptions
from narrows.io.table import Report, Table


def from_frame(frame: pd.DataFrame, options: ReadOptions, name: str, report: Report) -> LongFrame:
    """Interpret a flat frame. `name` is the id of a lone series that it does not name."""
    table = Table(pa.table({}), [name], [len(frame)], title=name)
    long, _ = to_long(frame, table, options, report)
    return long


def from_arrow(cells: pa.Table, name: str = "series", **options: Any) -> LongFrame:
    """Turn one Arrow table, flat or nested, into a long frame, with the options of `read`.

    `name` is the id of a lone series that the table does not name.
    """
    table = replace(formats.typed_table(cells, name), title=name)
    long, _ = table_to_long(table, ReadOptions.of(**{"na_values": ()} | options), Report())
    return long


def from_tables(tables: Sequence[Any], **options: Any) -> LongFrame:
    """Turn Astropy tables, such as lightkurve's light curves, into one long frame."""
    given = ReadOptions.of(**options)
    numbers = [str(at) for at in range(len(tables))]
    parts = [
        from_light_curve(formats.table_frame(table), table.meta, given, name)
        for table, name in zip(tables, numbers, strict=True)
    ]
    return combine(parts, [f"table {name}" for name in numbers], numbers)


def from_light_curve(
    frame: pd.DataFrame, header: Mapping[str, Any], options: ReadOptions, name: str
) -> LongFrame:
    """Return the table of one light curve as a long frame, under the name of its object."""
    frame, options = resolved(frame, options)
    curve = formats.light_curve(frame, header, options)
    frame = curve.frame
    errors = names.error_of(curve.values[0], list(frame))[:1]
    # A mission's table has dozens of columns about the instrument, which are left behind.
    wanted = [
        *(options.id_col or ()),
        *names.ids_among(frame),
        *names.matching(frame, names.BAND),
        curve.time,
        *curve.values,
        *options.keep,
        *names.matching(frame, names.LABEL),
        *errors,
    ]
    numbered = frame[curve.time].dtype.kind in "iuf"
    options = replace(
        options,
        time_col=(curve.time,),
        target_col=curve.values,
        layout="long",
        time_format=options.time_format or ("number" if numbered else None),
        na_values=options.na_values or (),
    )
    source = str(header.get("OBJECT") or header.get("LABEL") or "").strip()
    long = from_frame(frame[list(dict.fromkeys(wanted))], options, source or name, Report())
    is_mission = str(header.get("TELESCOP")).strip().lower() in formats.BAD_QUALITY
    facts = replace(
        long.facts,
        layout="mission light curve" if is_mission else "light curve",
        error=errors[0] if errors else long.facts.error,
        per_day=curve.per_day,
        mjd=curve.mjd,
    )
    return LongFrame(long.frame, facts)
