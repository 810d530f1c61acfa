"""What scikit-learn asks of a transformer, beyond what it asks of any estimator.

Its transformers pass each other wide frames: a row for each sample, which here is a series, and a
column for each step.
"""

import sys
from dataclasses import replace
from importlib import import_module
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.data import InputError, Panel, Schema, Step, to_panel
from narrows.estimator import Estimator
from narrows.options import check, one_of, optional

# No series of fewer steps can be mapped. So narrow a frame is a long one with other column names.
_FEWEST_COLUMNS = 6


class Transformer(Estimator):
    """An estimator whose `transform` gives an array or a frame, as `set_output` asks."""

    _container: str | None = None

    def set_output(self, *, transform: str | None = None) -> Self:
        """Have `transform` give a "pandas" or "polars" frame, or by "default" an array."""
        check("transform", transform, optional(one_of("default", "pandas", "polars")))
        if transform is not None:
            self._container = transform
        return self

    def __sklearn_clone__(self) -> Self:
        from sklearn import clone

        params = {name: clone(value, safe=False) for name, value in self.get_params().items()}
        return type(self)(**params).set_output(transform=self._container)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        inputs = InputTags(allow_nan=True, three_d_array=True)
        return Tags(None, TargetTags(required=False), TransformerTags(), input_tags=inputs)

    def _output(self, values: NDArray, columns: NDArray, index: pd.Index) -> Any:
        container = self._container
        if container is None and "sklearn" in sys.modules:
            container = import_module("sklearn").get_config()["transform_output"]
        if container == "polars":
            return import_module("polars").DataFrame(values, list(columns), orient="row")
        if container == "pandas":
            return pd.DataFrame(values, index, columns)
        return values


def as_panel(data: Any, schema: Schema, like: Step | None = None) -> Panel:
    """Like `to_panel`, but a wide frame is read too: as an array, with its index for ids."""
    if not _is_wide(data, schema):
        return to_panel(data, schema, like)
    if not isinstance(data, pd.DataFrame):
        return replace(to_panel(data.to_numpy(), schema, like), backend="polars")
    panel = to_panel(data.to_numpy(np.float64, na_value=np.nan), schema, like)
    if not _can_be_ids(data.index):
        return panel
    ids = data.index.rename(None)
    return replace(panel, ids=ids, static=pd.DataFrame(index=ids), named=True)


def wide_columns(data: Any, schema: Schema) -> list[str] | None:
    """The columns of a wide frame, as text; None for other data."""
    return [str(name) for name in data.columns] if _is_wide(data, schema) else None


def aligned(data: Any, schema: Schema, fitted: list[str] | None) -> Any:
    """`data`, with the `fitted` columns in their order if it is a wide frame.

    Other columns are refused, unless all are numbers or times: such a frame is read as an array is.
    """
    given = wide_columns(data, schema)
    if fitted is None or given is None or given == fitted:
        return data
    if sorted(given) == sorted(set(fitted)) == sorted(fitted):
        order = pd.Index(given).get_indexer(fitted).tolist()
        return data.iloc[:, order] if isinstance(data, pd.DataFrame) else data[:, order]
    if not any(isinstance(name, str) for name in data.columns):
        return data
    if extra := pd.Index(given).difference(fitted, sort=False).tolist():
        found = f"also has {extra[0]!r}"
    elif lacking := pd.Index(fitted).difference(given, sort=False).tolist():
        found = f"lacks {lacking[0]!r}"
    else:
        found = "cannot be matched to them, since a name repeats"
    raise InputError(
        f"The map was fitted on the columns {fitted[0]!r} to {fitted[-1]!r}, and this frame "
        f"{found}. Give just those columns, or give series of other steps as an array or a long "
        "frame."
    )


def output_index(data: Any, schema: Schema, ids: pd.Index) -> pd.Index:
    """The index of results for these `ids` of `data`. Frames are joined by it, side by side."""
    if not isinstance(data, pd.DataFrame) or not _is_wide(data, schema):
        return ids
    return data.index[data.index.get_indexer(ids) if _can_be_ids(data.index) else ids]


def _is_wide(data: Any, schema: Schema) -> bool:
    """Whether `data` is a frame of numbers alone, and nothing says that time runs down it."""
    if isinstance(data, pd.DataFrame):
        times = pd.DatetimeIndex | pd.PeriodIndex | pd.TimedeltaIndex
        if isinstance(data.index, times):
            return False
        names = {*data.columns, *data.index.names}
        numeric = (dtype.kind in "biuf" for dtype in data.dtypes)
    elif "polars" in sys.modules and isinstance(data, sys.modules["polars"].DataFrame):
        names = set(data.columns)
        numeric = (dtype.is_numeric() for dtype in data.dtypes)
    else:
        return False
    roles = _column_names(schema)
    is_long = roles != _column_names(Schema()) or not names.isdisjoint(roles)
    return not is_long and data.shape[1] >= _FEWEST_COLUMNS and all(numeric)


def _column_names(schema: Schema) -> list[str]:
    return [schema.id_col, schema.time_col, *schema.targets]


def _can_be_ids(index: pd.Index) -> bool:
    """Whether an index names each row once, and says more than its position."""
    plain = index.inferred_type in ("integer", "string", "categorical") and not index.hasnans
    return plain and index.is_unique and not index.equals(pd.RangeIndex(len(index)))
