"""The internal form of a collection of series, and the ways into and out of it."""

from narrows.data._astro import TRAITS, trait_coordinates
from narrows.data._clock import Clock
from narrows.data._convert import to_panel
from narrows.data._errors import InputError, NarrowsWarning
from narrows.data._panel import Panel, hash_ids
from narrows.data._ragged import offsets_of, owners, spans
from narrows.data._schema import Schema
from narrows.data._step import Step
from narrows.data._timeline import Timeline

__all__ = [
    "TRAITS",
    "Clock",
    "InputError",
    "NarrowsWarning",
    "Panel",
    "Schema",
    "Step",
    "Timeline",
    "hash_ids",
    "offsets_of",
    "owners",
    "spans",
    "to_panel",
    "trait_coordinates",
]
