"""Dask frames in, lazy Dask frames out."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from narrows.data import InputError, NarrowsWarning, Schema, Step, to_panel
from narrows.distributed._frame_jobs import Classify, Locate, Predict, Segment
from narrows.distributed.job import Job, refuse_joint
from narrows.estimator import check_fitted

if TYPE_CHECKING:
    import dask.dataframe as dd

    from narrows.forecasting import Forecaster
    from narrows.mapping import SeriesMap

_ANY_STEP = Step("fixed", 10**9)


def locate(model: "SeriesMap", frame: "dd.DataFrame") -> "dd.DataFrame":
    """Place every series of a Dask frame on a fitted map, lazily.

    Parameters
    ----------
    frame
        Long, or with a row per series and list columns. The rows of a series may lie in any
        partitions: they are shuffled together, unless the id is an index with known divisions.

    Returns
    -------
    dask.dataframe.DataFrame
        The columns of `SeriesMap.locate`, in no particular order of series.
    """
    check_fitted(model)
    return _mapped(Locate(model=model), frame)


def classify(model: "SeriesMap", frame: "dd.DataFrame", labels: Any = None) -> "dd.DataFrame":
    """Spread a few labels over every series of a Dask frame, lazily.

    Parameters
    ----------
    frame
        As for `locate`. The rows of the labelled series are gathered at once, to learn from.
    labels
        A mapping or Series by id. An id may also be that of a fitted series. By default, the
        labels that the model keeps.

    Returns
    -------
    dask.dataframe.DataFrame
        The columns of `SeriesMap.classify`, in no particular order of series.
    """
    from narrows.mapping import fitted_map, place

    check_fitted(model)
    if labels is None:
        return _mapped(Classify(model=model, spreader=fitted_map(model).own_spreader), frame)
    if not isinstance(labels, Mapping | pd.Series):
        raise InputError(f"labels must be a mapping or Series by id, not {type(labels).__name__}.")
    schema = model.input_schema()
    keyed = _with_key_columns(frame, schema)
    ids = pd.Series(labels).dropna().index.astype(str).tolist()
    rows = keyed[keyed[schema.id_col].astype(str).isin(ids)].compute()
    placed = place(model, rows) if len(rows) else None
    spreader = fitted_map(model).spreader(placed, labels)
    return _mapped(Classify(model=model, spreader=spreader), frame)


def segment(
    frame: "dd.DataFrame", *, sensitivity: float = 1.0, n_changes: int | None = None, **options: Any
) -> "dd.DataFrame":
    """Cut every recording of a Dask frame into regimes, lazily.

    Parameters
    ----------
    frame
        As for `locate`.
    sensitivity, n_changes
        As for `narrows.segment`.
    options
        Those of `narrows.segment` that say how to read the data.

    Returns
    -------
    dask.dataframe.DataFrame
        The columns of `narrows.segment`, in no particular order of series.
    """
    schema = Schema(**options, rates_="match")
    return _mapped(Segment(options=schema, sensitivity=sensitivity, n_changes=n_changes), frame)


def predict(
    model: "Forecaster",
    frame: "dd.DataFrame",
    h: int,
    level: Sequence[float] | None = None,
    X_df: "pd.DataFrame | dd.DataFrame | None" = None,
    per: str | int | None = None,
) -> "dd.DataFrame":
    """Forecast every series of a Dask frame with a fitted forecaster, lazily.

    Parameters
    ----------
    frame
        As for `locate`.
    X_df
        Covariates known in advance: a pandas frame, sent to every worker, or a Dask frame.
    per
        Give a total for each period, as `Forecaster.predict` does.

    Returns
    -------
    dask.dataframe.DataFrame
        The columns of `Forecaster.predict`, in no particular order of series.
    """
    from narrows.forecasting.periods import Per

    refuse_joint(model)
    check_fitted(model)
    job = Predict(
        model=model, h=h, level=level, X_df=None, per=None if per is None else Per.of(per)
    )
    if X_df is None or isinstance(X_df, pd.DataFrame):
        return _mapped(replace(job, X_df=X_df), frame)
    return _mapped(job, frame, X_df)


def _mapped(
    job: Job, frame: "dd.DataFrame", future: "dd.DataFrame | None" = None
) -> "dd.DataFrame":
    import dask

    schema = job.schema
    gathered = getattr(frame, "known_divisions", False) and frame.index.name == schema.id_col
    frame = _with_key_columns(frame, schema)
    meta = _empty_result(job, frame, schema)
    if future is not None or not gathered:
        frame = frame.shuffle(on=schema.id_col)
    if future is not None:  # Hashed alike, the same ids of both frames come to the same partition.
        future = _with_key_columns(future, schema).astype(dict(frame.dtypes[[schema.id_col]]))
        future = future.shuffle(on=schema.id_col, npartitions=frame.npartitions)
    # As one node of the graph, the model reaches each worker once, however many tasks it has.
    shared = dask.delayed((job.on_one_core(), meta), traverse=False)
    times = None
    if schema.sums_events:
        times = frame[schema.time_col].drop_duplicates().repartition(npartitions=1).to_delayed()[0]
    return frame.map_partitions(_run, shared, future, times, meta=meta, enforce_metadata=False)


def _with_key_columns(frame: "dd.DataFrame", schema: Schema) -> "dd.DataFrame":
    """The frame with its ids and times as columns, also where one of them was the index."""
    if not hasattr(frame, "map_partitions"):
        raise InputError(
            f"Expected a Dask frame, not {type(frame).__name__}. Use the model itself."
        )
    name = frame.index.name
    if name not in (schema.id_col, *frame.columns) and frame.index.dtype.kind in "mM":
        name = schema.time_col
    if name in (schema.id_col, schema.time_col) and name not in frame.columns:
        frame = frame.rename_axis(name).reset_index()
    if schema.id_col not in frame.columns:
        raise InputError(f"There is no column {schema.id_col!r}. Name the ids with id_col=.")
    # A shuffle keeps no order of rows, so only lists of values can do without times.
    if schema.time_col not in frame.columns and _is_flat(frame, schema):
        raise InputError(f"There is no column {schema.time_col!r}. Name the times with time_col=.")
    return frame


def _is_flat(frame: "dd.DataFrame", schema: Schema) -> bool:
    return all(name in frame.columns and frame.dtypes[name].kind != "O" for name in schema.targets)


def _empty_result(job: Job, frame: "dd.DataFrame", schema: Schema) -> pd.DataFrame:
    """The result's columns and their types, from running the job on one row.

    The row is made up where the frame's types say everything, and else is the frame's first.
    """
    from dask.dataframe.utils import make_meta, meta_nonempty

    empty = make_meta(frame)
    row = meta_nonempty(empty).head(1)
    named = schema.covariates + schema.statics
    if named or not _is_flat(frame, schema) or empty[schema.time_col].dtype.kind not in "ifmM":
        heads = (partition.head(1) for partition in frame.partitions)
        row = next((head for head in heads if len(head)), row)
    # One row shows no step, so it takes the model's, or any step if that was left open.
    step = job.step if job.step.contradicts(_ANY_STEP) else _ANY_STEP
    panel = to_panel(row, replace(schema, freq=None), step)
    if schema.futures and isinstance(job, Predict):
        known = {name: np.asarray(panel.covariates[name])[-1] for name in schema.futures}
        job = replace(job, X_df={name: np.full((1, job.h), last) for name, last in known.items()})
    with warnings.catch_warnings(action="ignore", category=NarrowsWarning):
        return job.table(panel).iloc[:0].assign(**{schema.id_col: empty[schema.id_col].array})


def _run(
    frame: pd.DataFrame,
    shared: tuple[Job, pd.DataFrame],
    future: pd.DataFrame | None,
    times: pd.Series | None,
) -> pd.DataFrame:
    job, meta = shared
    if frame.empty:
        return meta
    if future is not None and isinstance(job, Predict):
        job = replace(job, X_df=future)
    result = replace(job, all_times=times).run(frame)
    # Dask knows categories partition by partition.
    return result.astype(dict(meta.select_dtypes(exclude="category").dtypes))
