"""New rows for a fitted forecaster: kept in its history and its file, or only read after it."""

import threading
import warnings
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from narrows import persistence
from narrows.data import InputError, NarrowsWarning, Panel, Schema
from narrows.data.update import (
    ACCEPTABLE,
    NIGHTLY_DOUBTS,
    Continued,
    NewRows,
    append,
    follow,
    read_new_rows,
)
from narrows.estimator import check_fitted
from narrows.forecasting import _checks, prediction, training
from narrows.forecasting._model import ForecastModel
from narrows.forecasting.events import EventTable, ends_of, event_table
from narrows.io.options import listing
from narrows.options import check, one_of

# Held while a history is replaced or saved. One serves all models, which can then be copied.
_HISTORY_LOCK = threading.RLock()


@dataclass(frozen=True)
class Versions:
    """The digest of each file as a model last read or wrote it, and whether it has had updates."""

    digests: Mapping[Path, str] = field(default_factory=dict)
    is_updated: bool = False


class Fitted(Protocol):
    """What is needed here of a `Forecaster`."""

    events: Any
    model_: ForecastModel
    history_: Panel | None
    bin_margins_: list[float] | None
    _versions: Versions

    def input_schema(self) -> Schema: ...
    def _panel(self, df: Any) -> Panel: ...
    def _checked(self, panel: Panel) -> Panel: ...
    def _kept(self, panel: Panel) -> Panel: ...
    def _packed(self, with_data: bool) -> tuple[dict[str, Any], dict[str, Any]]: ...


def update(model: Fitted, data: Any, accept: Any, events: Any) -> None:
    """Replace the model's history or events, once they have passed all that a fit would ask."""
    if data is None and events is None:
        raise InputError("update needs new rows, or events=.")
    accepted = _check_accept(accept)
    with _HISTORY_LOCK:
        stored = model._panel(None)
        history = stored if data is None else _extended(model, stored, data, accepted)
        if events is not None:
            take_events(model, events, history)
        model.history_ = history
        model._versions = replace(model._versions, is_updated=True)


def take_events(model: Fitted, events: Any, panel: Panel) -> None:
    """Give a fitted model other events, whose effects are learned from `panel`."""
    builder = model.model_.builder
    table = event_table(events, panel)
    if table != builder.events:
        renewed = builder.with_events(table, training.sample(panel, builder.joint))
        _warn_of_dropped_events(builder.events, table, panel)
        model.model_ = replace(model.model_, builder=renewed)
    model.events = events


def _extended(model: Fitted, stored: Panel, data: Any, accepted: list[str]) -> Panel:
    new = _new_rows(model, stored, data)
    whole = append(stored, new, model.bin_margins_, accepted, model.model_.builder.lookback)
    model.model_.builder.check_history(whole)
    whole = model._checked(whole)
    if whole.schema.hierarchy is not None:
        prediction.Hierarchy.of(whole, whole.schema.groupings)
    return model._kept(whole)


def _warn_of_dropped_events(old: EventTable, new: EventTable, panel: Panel) -> None:
    if dropped := old.lacking_in(new, before=ends_of(panel).max()):
        warnings.warn(
            f"events= replaces the model's table, and lacks past occurrences of "
            f"{listing(dropped, 3)}. Their values now count as ordinary ones. If that is not "
            "meant, give a table that holds them too.",
            NarrowsWarning,
            stacklevel=5,
        )


def save(model: Fitted, path: str | PathLike[str], with_data: bool) -> None:
    """Write the model. An updated one replaces only the version of a file that it knows."""
    file = Path(path).resolve()
    is_update = model._versions.is_updated and file in model._versions.digests
    with persistence.locked(file) if is_update else nullcontext(), _HISTORY_LOCK:
        versions = model._versions
        known = versions.digests.get(file) if versions.is_updated else None
        digest = persistence.write(path, "Forecaster", *model._packed(with_data), replaces=known)
        model._versions = replace(versions, digests={**versions.digests, file: digest})


def continued(model: Fitted, data: Any, accept: Any = None, is_night: bool = False) -> Continued:
    """The series of `data`, each preceded by what the model has stored of its past.

    With `is_night`, they are all of a night's rows, and are to be forecast. They are then checked
    as such, and a model of totals or a joint one adds its other series.
    """
    check_fitted(model)
    accepted = [*_check_accept(accept), *(() if is_night else NIGHTLY_DOUBTS)]
    stored = model.history_
    if stored is not None and stored.named:
        together = stored.schema.hierarchy is not None or model.model_.builder.joint
        new = _new_rows(model, stored, data)
        found = follow(stored, new, model.bin_margins_, accepted, is_night and together)
        if found is not None:
            return Continued(model._panel(found.panel), found.starts)
    panel = model._panel(data)
    return Continued(panel, panel.stamps(np.arange(len(panel)), 0))


def _check_accept(accept: Any) -> list[str]:
    words = accept if isinstance(accept, list | tuple | set) else [accept] if accept else []
    return [check("accept", word, one_of(*ACCEPTABLE)) for word in words]


def _new_rows(model: Fitted, stored: Panel, data: Any) -> NewRows:
    schema = model.input_schema()
    if isinstance(data, Panel):
        _checks.check_panel(replace(data, schema=replace(schema, static_cols=None, hierarchy=None)))
    new = read_new_rows(data, stored, schema)
    if (channels := new.rows.values.shape[1]) != 1:
        raise InputError(f"The forecaster takes one value a step, but the rows have {channels}.")
    return new
