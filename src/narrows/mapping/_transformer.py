"""What scikit-learn asks of a transformer, beyond what it asks of any estimator."""

import sys
from importlib import import_module
from typing import Any, Self

import pandas as pd
from numpy.typing import NDArray

from narrows.estimator import Estimator
from narrows.options import check, one_of, optional


class Transformer(Estimator):
    def set_output(self, *, transform: str | None = None) -> Self:
        """Have `transform` give a "pandas" or "polars" frame, or by "default" an array."""
        if check("transform", transform, optional(one_of("default", "pandas", "polars"))):
            self._sklearn_output_config = {"transform": transform}  # `clone` copies this name.
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        inputs = InputTags(allow_nan=True, three_d_array=True)
        return Tags(None, TargetTags(required=False), TransformerTags(), input_tags=inputs)

    def _output(self, values: NDArray, columns: NDArray, ids: pd.Index) -> Any:
        wanted = getattr(self, "_sklearn_output_config", {}).get("transform")
        if wanted is None and "sklearn" in sys.modules:
            wanted = import_module("sklearn").get_config()["transform_output"]
        if wanted == "polars":
            return import_module("polars").DataFrame(values, list(columns), orient="row")
        return pd.DataFrame(values, ids, columns) if wanted == "pandas" else values
