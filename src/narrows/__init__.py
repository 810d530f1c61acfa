"""Map many time series by their dynamics, and forecast them with honest uncertainty."""

from importlib import import_module
from os import PathLike
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from narrows import datasets, distributed
    from narrows.data import InputError, NarrowsWarning, read
    from narrows.forecasting import Forecaster
    from narrows.mapping import SeriesMap, segment

__version__ = "0.3.0.dev0"
__all__ = [
    "Forecaster",
    "InputError",
    "NarrowsWarning",
    "SeriesMap",
    "datasets",
    "distributed",
    "load",
    "read",
    "segment",
]

# Names are imported on first use, so that `import narrows` costs nothing.
_HOMES = {
    "Forecaster": "forecasting",
    "InputError": "data",
    "NarrowsWarning": "data",
    "SeriesMap": "mapping",
    "segment": "mapping",
    "read": "data",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"narrows.{_HOMES[name]}"), name)
    if name in __all__:
        return import_module(f"narrows.{name}")
    raise AttributeError(f"module 'narrows' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__


def load(path: str | PathLike[str]) -> "SeriesMap | Forecaster":
    """Open a model written by `SeriesMap.save` or `Forecaster.save`.

    The file is data only, and is checked before use.

    Raises
    ------
    InputError
        If the file is missing, damaged, or from a newer release.
    """
    stored = import_module("narrows.persistence").read(path)
    try:
        return __getattr__(stored.kind)._restore(stored)
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        refusal = __getattr__("InputError")
        raise refusal(f"{path} is not a sound model file: {error}. Save it again.") from error
