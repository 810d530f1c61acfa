"""scikit-learn's protocol for an estimator, without importing scikit-learn.

That import takes longer than a job on a few hundred series, so it is left to those who use it.
"""

import inspect
from typing import Any, Self


class Estimator:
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

    def __repr__(self) -> str:
        given = {name: repr(value) for name, value in self.get_params().items()}
        changed = (f"{k}={v}" for k, v in given.items() if v != repr(self._defaults()[k]))
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags

        return Tags(None, TargetTags(required=False), input_tags=InputTags(allow_nan=True))

    @classmethod
    def _defaults(cls) -> dict[str, Any]:
        return {name: one.default for name, one in inspect.signature(cls).parameters.items()}


def check_fitted(model: object) -> None:
    """Raise scikit-learn's error, unless `model` has an attribute that a fit leaves."""
    if not any(name.endswith("_") for name in vars(model)):
        from sklearn.exceptions import NotFittedError

        raise NotFittedError(f"This {type(model).__name__} is not fitted yet. Call fit first.")
