"""The internal form of a collection of series, and the ways into and out of it."""

from narrows.data.convert import future_covariates, read, to_panel
from narrows.data.panel import Covariate, Panel, Schema, hash_ids, once_each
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
    "future_covariates",
    "hash_ids",
    "offsets_of",
    "once_each",
    "owners",
    "read",
    "spans",
    "to_panel",
]
