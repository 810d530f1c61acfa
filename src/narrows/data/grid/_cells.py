"""A frame's columns of values and covariates, as numbers or categories."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.data.panel import Covariate
from narrows.errors import InputError
from narrows.io.cells import kind_of_cell

# A covariate with this many distinct numbers for each word is a measurement with a slip in it.
_MANY_AMOUNTS = 20


def finite(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Infinities as missing values; a copy only if there are any."""
    infinite = np.isinf(values)
    return np.where(infinite, np.nan, values) if infinite.any() else values


def as_numbers(column: pd.Series) -> NDArray[np.float64]:
    if column.dtype.kind in "mMc":
        raise InputError(f"Column {column.name!r} holds {column.dtype}, not real numbers.")
    if column.dtype.kind not in "biuf":
        parsed = pd.to_numeric(column.astype(object), errors="coerce")
        if (bad := (parsed.isna() & column.notna()).to_numpy()).any():
            raise InputError(
                f"Column {column.name!r} holds {column.iloc[bad.argmax()]!r} in row "
                f"{column.index[bad.argmax()]}, which is not a number. Correct it or blank it."
            )
        column = parsed
    return finite(column.to_numpy(np.float64))


def as_covariate(column: pd.Series) -> Covariate:
    column = column.infer_objects()
    numeric = column.dtype.kind in "biuf" or pd.api.types.infer_dtype(column) == "decimal"
    if numeric:
        return as_numbers(column)
    categories = pd.Categorical(column)
    _refuse_stray_word(column, categories.categories)
    return categories


def _refuse_stray_word(column: pd.Series, categories: pd.Index) -> None:
    """One word among many amounts, such as prices, would make a category of each amount."""
    if isinstance(column.dtype, pd.CategoricalDtype) or len(categories) < _MANY_AMOUNTS:
        return
    words = [cell for cell in categories if kind_of_cell(str(cell)) == "text"]
    amounts = sum(kind_of_cell(str(cell)) == "number" for cell in categories)
    if words and amounts >= _MANY_AMOUNTS * len(words):
        raise InputError(
            f"Column {column.name!r} holds {words[0]!r} among numbers. Correct it or blank it. If "
            "the numbers are codes, put a letter before each."
        )
