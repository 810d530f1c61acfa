"""The internal form of a collection of series, and what the user says about its columns."""

from narrows.data.panel._labels import once_each
from narrows.data.panel._panel import Covariate, Panel, hash_ids
from narrows.data.panel._schema import Schema

__all__ = ["Covariate", "Panel", "Schema", "hash_ids", "once_each"]
