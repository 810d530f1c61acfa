"""Line up covariates known in advance with the steps to be forecast."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.data.convert._convert import to_panel
from narrows.data.panel import Covariate, Panel
from narrows.data.time import OFF_GRID
from narrows.errors import InputError
from narrows.ragged import Ints


def future_covariates(panel: Panel, X_df: Any, names: Sequence[str], h: int) -> dict[str, NDArray]:
    """Each covariate as (series, h): floats, or objects for categories. Joins go by id and time.

    A table without an id column serves every series. A mapping is taken as already aligned.
    """
    if isinstance(X_df, Mapping):
        return dict(X_df)
    if not names:
        if X_df is not None:
            raise InputError("X_df= was given, but the model has no future_cols= to take from it.")
        return {}
    if X_df is None:
        raise InputError(f"The model needs the next {h} values of {list(names)}. Give X_df=.")
    known, shared = _read(panel, X_df, names)
    series = np.zeros(len(panel), np.int64)
    if not shared:
        series = known.ids.astype(str).get_indexer(panel.ids.astype(str))
    positions = _first_positions(panel, known, series)[:, None] + np.arange(h)
    covered = (series >= 0)[:, None] & (positions >= 0) & (positions < known.lengths[series, None])
    rows = np.where(covered, known.offsets[series, None] + positions, 0)
    future: dict[str, NDArray] = {}
    for name in names:
        history = panel.covariates[name]
        future[name] = _as_in_history(np.asarray(known.covariates[name])[rows], history, name)
        lacking = ~covered
        if not _has_blank_category(history):
            lacking |= pd.isna(future[name])
        if lacking.any():
            i, lead = np.argwhere(lacking)[0]
            raise InputError(
                f"X_df= has no {name!r} for series {panel.ids.tolist()[i]!r} at "
                f"{panel.stamps(i, panel.lengths[i] + lead)[0]}. It must cover the {h} steps "
                "after the end of every series."
            )
    return future


def _read(panel: Panel, X_df: Any, names: Sequence[str]) -> tuple[Panel, bool]:
    schema = replace(
        panel.schema,
        target_col=None,
        future_cols=names,
        past_cols=None,
        static_cols=None,
        hierarchy=None,
    )
    columns = [*getattr(X_df, "columns", ()), *getattr(getattr(X_df, "index", ()), "names", ())]
    if schema.time_col not in columns:
        raise InputError(f"X_df= must be a frame with the time column {schema.time_col!r}.")
    shared = schema.id_col not in columns
    try:
        known = to_panel(
            X_df, replace(schema, id_col="unique_id") if shared else schema, panel.step
        )
    except InputError as error:
        raise InputError(f"In X_df=: {error}") from None
    return known, shared


def _has_blank_category(history: Covariate) -> bool:
    """A column of events is often blank where there is none."""
    return isinstance(history, pd.Categorical) and history.isna().any()


def _as_in_history(values: NDArray, history: Covariate, name: str) -> NDArray:
    """A covariate may be "1" in one table and 1 in the other, and must not be two things."""
    if isinstance(history, pd.Categorical):
        if values.dtype.kind != "f":
            return values
        known = pd.to_numeric(history.categories.astype(object), errors="coerce")
        if known.notna().any():
            found = pd.Series(values.ravel()).replace(
                dict(zip(known, history.categories, strict=True))
            )
            return found.to_numpy(object).reshape(values.shape)
    else:
        with suppress(ValueError, TypeError):
            return values.astype(np.float64)
    raise InputError(f"{name!r} is text in one of the history and X_df=, and numbers in the other.")


def _first_positions(panel: Panel, known: Panel, series: Ints) -> Ints:
    """Where in `known` each series' first future step lies; far outside if it is off that grid."""
    clock = panel.timeline.clock
    kind = panel.step.unit
    starts = panel.raw_from(known.timeline.clock, known.raw_times(series, 0), "X_df=")
    wanted = panel.raw_times(np.arange(len(panel)), panel.lengths)
    steps = (clock.count(kind, wanted) - clock.count(kind, starts)) / panel.timeline.stride
    aligned = np.abs(steps - np.rint(steps)) < OFF_GRID
    return np.where(aligned, np.rint(steps), known.offsets[-1]).astype(np.int64)
