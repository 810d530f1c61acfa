"""The entrance: whatever the user passes becomes a panel here, once."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from narrows.data.convert._arrays import from_arrays
from narrows.data.convert._photometry import band_by_band, folded
from narrows.data.convert._tables import UserTable, as_table
from narrows.data.grid import at_one_rate, evened, read_rows
from narrows.data.panel import Panel, Schema
from narrows.data.time import Step, on_anchor
from narrows.errors import InputError, NarrowsWarning
from narrows.io import LongFrame
from narrows.io.options import RULES, listing
from narrows.options import check_all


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
    table = as_table(data, schema)
    if table is None:
        return _from_arrays(data, schema, stated or Step())
    _warn_of_channels(table.long, schema)
    panel = _from_table(table, schema, like, stated or like, all_times)
    if stated and schema.resample is None:
        firsts = panel.stamps(np.arange(len(panel)), 0).unique()
        anchored = panel.dated and stated.calendar is None
        if stated.contradicts(panel.step) or (anchored and not on_anchor(given, firsts)):
            raise InputError(
                f"{option}={given!r} contradicts the data, which steps by {panel.step} from "
                f"{firsts[0]}. Leave it out, or change the data's step with resample=."
            )
    return panel


def _from_table(
    table: UserTable, schema: Schema, like: Step | None, expected: Step | None, all_times: Any
) -> Panel:
    facts = table.long.facts
    frame, schema = band_by_band(table.long, schema)
    # How `read` combined rows holds for this table, but does not become an option of the model.
    rules = replace(schema, agg=schema.agg or facts.agg)
    if schema.fold:
        panel = folded(frame, facts, rules)
    else:
        rows = read_rows(frame, rules)
        if table.dates_only:
            rows = replace(rows, clock=replace(rows.clock, dates_only=True))
        if (filtered := at_one_rate(rows, rules, like)) is not None:
            panel = filtered
            schema = replace(schema, rates_="filtered")
        else:
            panel = evened(rows, rules, expected, all_times)
    return replace(
        panel,
        schema=schema,
        backend=table.backend,
        quantity=facts.value if schema.targets == ["y"] else None,
        id_parts=facts.id_parts if set(facts.id_parts) <= set(panel.static) else [],
        reading=facts.reading,
    )


def _from_arrays(data: Any, schema: Schema, step: Step) -> Panel:
    if named := [*schema.covariates, *schema.statics]:
        raise InputError(f"Covariate {named[0]!r} needs a frame: arrays have no named columns.")
    if schema.fold or schema.resample is not None:
        raise InputError("fold= and resample= need a frame with a time column, not arrays.")
    return replace(from_arrays(data, step), schema=schema)


def _warn_of_channels(long: LongFrame, schema: Schema) -> None:
    channels = [
        name for name in long.facts.channels if name in long.frame and name not in schema.covariates
    ]
    if schema.targets == ["y"] and len(channels) > 1:
        message = f"Only 'y' of the channels {listing(channels)} is used. Name them in target_col=."
        warnings.warn(message, NarrowsWarning, stacklevel=5)
