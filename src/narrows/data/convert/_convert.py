"""The entrance: whatever the user passes becomes a panel here, once."""

import warnings
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from narrows.data.convert._arrays import from_arrays
from narrows.data.convert._nested import as_long
from narrows.data.convert._photometry import band_by_band, folded
from narrows.data.grid import (
    Grid,
    Rows,
    at_one_rate,
    binned,
    find_grid,
    grid_at,
    grid_of_events,
    on_grid,
    read_rows,
    refuse_strays,
)
from narrows.data.panel import Panel, Schema
from narrows.data.time import Step, on_anchor
from narrows.errors import InputError, NarrowsWarning
from narrows.io.options import RULES, listing
from narrows.options import check_all
from narrows.ragged import within


def to_panel(
    data: Any, schema: Schema | None = None, like: Step | None = None, all_times: Any = None
) -> Panel:
    """Convert and validate a frame, an array or a list of series, without modifying it.

    Parameters
    ----------
    like
        The step of the model that will see the data. Data at another step is refused.
    all_times
        Where `data` is one part of a collection of events, the distinct times of the whole.
    """
    panel = data if isinstance(data, Panel) else _convert(data, schema or Schema(), like, all_times)
    if like is not None and like.contradicts(panel.step):
        raise InputError(
            f"The model was fitted at a step of {like}, but this data has a step of {panel.step}. "
            "Bring finer data to the model's step with resample=, or fit a model at this step."
        )
    return panel


def _convert(data: Any, schema: Schema, like: Step | None, all_times: Any) -> Panel:
    check_all(vars(schema), RULES)
    if schema.fold and schema.resample is not None:
        raise InputError("Choose one of fold=True and resample=.")
    option = "freq" if schema.freq is not None else "step"
    given = getattr(schema, option)
    stated = None if given is None else Step.parse(given, option)
    frame, backend, dates_only = _as_pandas(as_long(data, schema), schema)
    if frame is None:
        return _from_arrays(data, schema, stated or Step())
    facts = frame.attrs.get("narrows", {})
    _warn_of_channels(frame, facts.get("channels", []), schema)
    frame, schema = band_by_band(frame, schema)
    rules = replace(schema, agg=schema.agg or facts.get("agg"))
    if schema.fold:
        panel = folded(frame, rules)
    else:
        rows = read_rows(frame, rules)
        if dates_only:
            rows = replace(rows, clock=replace(rows.clock, dates_only=True))
        if (filtered := at_one_rate(rows, rules, like)) is not None:
            panel, schema = filtered, replace(schema, rates_="filtered")
        else:
            panel = _evened(rows, rules, stated or like, all_times)
    if stated and schema.resample is None:
        firsts = panel.stamps(np.arange(len(panel)), 0).unique()
        anchored = panel.dated and stated.calendar is None
        if stated.contradicts(panel.step) or (anchored and not on_anchor(given, firsts)):
            raise InputError(
                f"{option}={given!r} contradicts the data, which steps by {panel.step} from "
                f"{firsts[0]}. Leave it out, or change the data's step with resample=."
            )
    quantity = facts.get("value") if schema.targets == ["y"] else None
    parts = str(facts.get("id")).split(", ")
    parts = parts if len(parts) > 1 and set(parts) <= set(panel.static) else []
    return replace(panel, schema=schema, backend=backend, quantity=quantity, id_parts=parts)


def _as_pandas(data: Any, schema: Schema) -> tuple[pd.DataFrame | None, str, bool]:
    """The data as a pandas frame if it is a table, its library, and whether times are days."""
    if isinstance(data, pd.Series):
        data = data.to_frame(schema.targets[0])
    if isinstance(data, pd.DataFrame):
        return data, "pandas", False
    if isinstance(data, np.ndarray | list | tuple):
        return None, "pandas", False
    import narwhals as nw

    table = nw.from_native(data, pass_through=True)
    if isinstance(table, nw.LazyFrame):
        table = table.collect()
    if not isinstance(table, nw.DataFrame):
        return None, "pandas", False
    backend = "polars" if table.implementation.is_polars() else "pandas"
    return table.to_pandas(), backend, table.schema.get(schema.time_col) == nw.Date


def _from_arrays(data: Any, schema: Schema, step: Step) -> Panel:
    if named := [*schema.covariates, *schema.statics]:
        raise InputError(f"Covariate {named[0]!r} needs a frame: arrays have no named columns.")
    if schema.fold or schema.resample is not None:
        raise InputError("fold= and resample= need a frame with a time column, not arrays.")
    return replace(from_arrays(data, step), schema=schema)


def _warn_of_channels(frame: pd.DataFrame, channels: list[str], schema: Schema) -> None:
    unused = [name for name in channels if name in frame and name not in schema.covariates]
    if schema.targets == ["y"] and unused[1:]:
        message = f"Only 'y' of the channels {listing(unused)} is used. Name them in target_col=."
        warnings.warn(message, NarrowsWarning, stacklevel=5)


def _evened(rows: Rows, schema: Schema, expected: Step | None, all_times: Any) -> Panel:
    pooled, last, checked = None, None, schema.freq is None and bool(schema.targets)
    margins = None
    if schema.sums_events:
        pooled = rows.pooled()
        if all_times is not None:
            whole = pd.DataFrame({"ds": all_times}).dropna()
            pooled = read_rows(
                whole, Schema(target_col=None, agg="first", timezone=schema.timezone)
            )
        last = pooled.times[-1:]
    if schema.resample is None and pooled is not None:
        grid = grid_of_events(rows, pooled, expected)
    elif schema.resample is None:
        rows, grid = find_grid(rows, expected)
        _refuse_digit_dates(rows, schema)
    elif found := _already_at(rows, step := Step.parse(schema.resample, "resample")):
        rows, grid = found
    else:
        if checked and rows.clock.dated:
            refuse_strays(rows)
        rows, last, margins = binned(rows, schema.resample, schema.agg or "mean", pooled)
        grid = grid_at(rows, step) or find_grid(rows, None)[1]
    if checked and grid.gaps is not None and schema.resample is None:
        refuse_strays(rows)
    return replace(on_grid(rows, grid, None if pooled is None else last), bin_margins=margins)


def _already_at(rows: Rows, step: Step) -> tuple[Rows, Grid] | None:
    """No clock counts a rate such as 12 kHz exactly, so bins would drift from data at that rate."""
    if (
        step.kind == "fixed"
        and step.size < 10**9
        and 10**9 % step.size
        and not rows.repeats().any()
    ):
        with suppress(InputError):
            found = find_grid(rows, None)
            return found if found[1].timeline.step.matches(step) else None
    return None


def _refuse_digit_dates(rows: Rows, schema: Schema) -> None:
    """Integers such as 20240131 would pass for steps, with a long gap after every month."""
    for form, least in (("%Y%m%d", 17_000_000), ("%Y%m", 170_000)):
        if rows.clock.numeric and least < rows.times[0] < 1.3 * least:
            dates = pd.to_datetime(pd.unique(rows.times).astype(str), format=form, errors="coerce")
            if not dates.hasnans and (np.diff(rows.times)[within(rows.offsets)] > 60).any():
                raise InputError(
                    f"Column {schema.time_col!r} holds dates written as numbers, such as "
                    f"{rows.times[0]}. Parse its text with pandas.to_datetime(format={form!r})."
                )
