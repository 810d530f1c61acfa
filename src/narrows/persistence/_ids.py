"""Ids and labels as UTF-8 JSON, which keeps text as text and long integers exact."""

import json
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.data import InputError


def pack_ids(ids: pd.Index) -> NDArray[np.uint8]:
    return np.frombuffer(json.dumps(_describe(ids), default=str).encode(), dtype=np.uint8)


def unpack_ids(packed: NDArray[np.uint8]) -> pd.Index:
    return _rebuild(json.loads(packed.tobytes()))


def _describe(ids: pd.Index) -> dict[str, Any]:
    if isinstance(ids.dtype, pd.CategoricalDtype):
        categories = _describe(ids.categories)
        return {"categories": categories, "ordered": ids.ordered, "codes": ids.codes.tolist()}
    return {"dtype": str(ids.dtype), "items": ids.astype(object).where(ids.notna(), None).tolist()}


def _rebuild(data: dict[str, Any]) -> pd.Index:
    if "categories" in data:
        categories = _rebuild(data["categories"])
        return pd.Index(pd.Categorical.from_codes(data["codes"], categories, data["ordered"]))
    dtype = pd.api.types.pandas_dtype(data["dtype"])
    if dtype.kind in "SUV" and getattr(dtype, "itemsize", 0) > 16:
        raise InputError(f"{dtype} is not a type of id.")
    return pd.Index(data["items"], dtype=dtype)
