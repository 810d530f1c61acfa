"""The internal form of a collection of series, and the ways into and out of it."""

from narrows.data._astro import TRAITS, trait_coordinates
from narrows.data._convert import to_panel
from narrows.data._errors import InputError, NarrowsWarning
from narrows.data._packing import pack_ids, unpack_ids
from narrows.data._panel import Panel, hash_ids
from narrows.data._ragged import offsets_of, owners, spans
from narrows.data._schema import Schema
from narrows.data._step import Step

__all__ = [
    "TRAITS",
    "InputError",
    "NarrowsWarning",
    "Panel",
    "Schema",
    "Step",
    "hash_ids",
    "offsets_of",
    "owners",
    "pack_ids",
    "spans",
    "to_panel",
    "trait_coordinates",
    "unpack_ids",
]
