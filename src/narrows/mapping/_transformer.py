"""scikit-learn's protocol for a transformer, without importing scikit-learn.

That import takes longer than mapping a few hundred series, so it is left to those who use it.
"""

import inspect
import sys
from importlib import import_module
from typing import Any, Self

import pandas as pd
from numpy.typing import NDArray

from narrows.options import check, one_of, optional


class Transformer:
    """A subclass stores its constructor's arguments under their own names."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments."""
        return {name: getattr(self, name) for name in sorted(self._defaults())}

    def set_params(self, **params: Any) -> Self:
        """Change some of the constructor's arguments."""
        if unknown := sorted(params.keys() - self._defaults().keys()):
            raise ValueError(f"Invalid parameter {unknown[0]!r} for {type(self).__name__}.")
        vars(self).update(params)
        return self

    def set_output(self, *, transform: str | None = None) -> Self:
        """Have `transform` give a "pandas" or "polars" frame, or by "default" an array."""
        if check("transform", transform, optional(one_of("default", "pandas", "polars"))):
            self._sklearn_output_config = {"transform": transform}  # `clone` copies this name.
        return self

    def __repr__(self) -> str:
        given = {name: repr(value) for name, value in self.get_params().items()}
        changed = (f"{k}={v}" for k, v in given.items() if v != repr(self._defaults()[k]))
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        inputs = InputTags(allow_nan=True, three_d_array=True)
        return Tags(None, TargetTags(required=False), TransformerTags(), input_tags=inputs)

    @classmethod
    def _defaults(cls) -> dict[str, Any]:
        return {name: one.default for name, one in inspect.signature(cls).parameters.items()}

    def _output(self, values: NDArray, columns: NDArray, ids: pd.Index) -> Any:
        wanted = getattr(self, "_sklearn_output_config", {}).get("transform")
        if wanted is None and "sklearn" in sys.modules:
            wanted = import_module("sklearn").get_config()["transform_output"]
        if wanted == "polars":
            return import_module("polars").DataFrame(values, list(columns), orient="row")
        return pd.DataFrame(values, ids, columns) if wanted == "pandas" else values
