"""Dask frames in, lazy Dask frames out."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from narrows.data import TRAITS, InputError, Schema
from narrows.distributed._job import Job, refuse_joint

if TYPE_CHECKING:
    import dask.dataframe as dd

    from narrows.forecasting import Forecaster
    from narrows.mapping import SeriesMap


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
    check_is_fitted(model)
    schema = Schema.of(model)
    frame = _gathered(frame, schema)
    columns = {schema.id_col: frame.dtypes[schema.id_col]}
    if model.window is not None:
        columns |= dict.fromkeys(("start", "end"), _time_dtype(frame, schema))
    columns |= {f"z{k + 1}": "float64" for k in range(model.n_components)}
    columns |= {"novelty": "float64", "status": "str"}
    columns |= dict.fromkeys(TRAITS if schema.fold else (), "float64")
    return _mapped(Job(model), frame, None, columns)


def predict(
    model: "Forecaster",
    frame: "dd.DataFrame",
    h: int,
    level: Sequence[float] | None = None,
    X_df: "pd.DataFrame | dd.DataFrame | None" = None,
) -> "dd.DataFrame":
    """Forecast every series of a Dask frame with a fitted forecaster, lazily.

    Parameters
    ----------
    frame
        As for `locate`.
    X_df
        Covariates known in advance: a pandas frame, sent to every worker, or a Dask frame.

    Returns
    -------
    dask.dataframe.DataFrame
        The columns of `Forecaster.predict`, in no particular order of series.
    """
    from narrows.forecasting._checks import check_count, check_levels

    refuse_joint(model)
    check_is_fitted(model)
    check_count("h", h)
    levels, schema = check_levels(level), Schema.of(model)
    ahead = None
    if X_df is None or isinstance(X_df, pd.DataFrame):
        frame = _gathered(frame, schema)
    else:
        # Hashed alike, the same ids of both frames come to the same partition.
        frame, ahead, X_df = _shuffled(frame, schema), X_df, None
        ahead = ahead.astype({schema.id_col: frame.dtypes[schema.id_col]})
        ahead = _shuffled(ahead, schema, frame.npartitions)
    bounds = [f"RIB-lo-{k:g}" for k in levels[::-1]] + [f"RIB-hi-{k:g}" for k in levels]
    columns = {
        schema.id_col: frame.dtypes[schema.id_col],
        schema.time_col: _time_dtype(frame, schema),
    }
    columns |= dict.fromkeys(["RIB", *bounds], "float64")
    return _mapped(Job(model, h, level, X_df), frame, ahead, columns)


def _gathered(frame: "dd.DataFrame", schema: Schema) -> "dd.DataFrame":
    if getattr(frame, "known_divisions", False) and frame.index.name == schema.id_col:
        return frame if schema.id_col in frame.columns else frame.reset_index()
    return _shuffled(frame, schema)


def _shuffled(frame: "dd.DataFrame", schema: Schema, count: int | None = None) -> "dd.DataFrame":
    if not hasattr(frame, "map_partitions"):
        raise InputError(
            f"Expected a Dask frame, not {type(frame).__name__}. Use the model itself."
        )
    if schema.id_col not in frame.columns:
        if frame.index.name != schema.id_col:
            raise InputError(f"There is no column {schema.id_col!r}. Name the ids with id_col=.")
        frame = frame.reset_index()
    if schema.time_col not in frame.columns and frame.dtypes.map(lambda t: t.kind != "O").all():
        raise InputError(f"There is no column {schema.time_col!r}. Name the times with time_col=.")
    return frame.shuffle(on=schema.id_col, npartitions=count)


def _time_dtype(frame: "dd.DataFrame", schema: Schema) -> Any:
    """The type of the times that come out, as far as it shows without reading any."""
    dtype = frame.dtypes.get(schema.time_col)
    return dtype if dtype is not None and dtype.kind in "ifmM" else object


def _mapped(
    job: Job, frame: "dd.DataFrame", ahead: "dd.DataFrame | None", columns: dict[str, Any]
) -> "dd.DataFrame":
    import dask

    meta = pd.DataFrame({name: pd.Series(dtype=dtype) for name, dtype in columns.items()})
    # As one node of the graph, the model reaches each worker once, however many tasks it has.
    shared = dask.delayed(job.on_one_core(), traverse=False)
    return frame.map_partitions(_run, shared, ahead, list(meta), meta=meta, enforce_metadata=False)


def _run(
    frame: pd.DataFrame, job: Job, ahead: pd.DataFrame | None, columns: list[str]
) -> pd.DataFrame:
    if frame.empty:
        return pd.DataFrame(columns=columns)
    return (job if ahead is None else replace(job, X_df=ahead))(frame)
