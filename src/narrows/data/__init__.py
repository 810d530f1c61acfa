"""The internal form of a collection of series, and the ways into and out of it."""

from narrows.data._append import append
from narrows.data._convert import to_panel
from narrows.data._files import read
from narrows.data._future import future_covariates
from narrows.data._labels import once_each
from narrows.data._panel import Covariate, Panel, hash_ids
from narrows.data._schema import Schema
from narrows.data.time import Clock, Step, Timeline
from narrows.errors import InputError, NarrowsWarning
from narrows.ragged import offsets_of, owners, spans

__all__ = [
    "Clock",
    "Covariate",
    "InputError",
    "NarrowsWarning",
    "Panel",
    "Schema",
    "Step",
    "Timeline",
    "append",
    "future_covariates",
    "hash_ids",
    "offsets_of",
    "once_each",
    "owners",
    "read",
    "spans",
    "to_panel",
]
