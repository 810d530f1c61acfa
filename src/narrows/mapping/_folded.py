"""All that the map knows of folded light curves: the traits that join their encodings."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from narrows.data import TRAITS, Panel, trait_coordinates
from narrows.mapping.options import MapOptions


def trait_names(options: MapOptions) -> tuple[str, ...]:
    """The traits that a new fit reads. A saved model keeps those that it was fitted with."""
    return tuple(TRAITS) if options.fold and options.metric == "balanced" else ()


def trait_columns(panel: Panel, names: Sequence[str]) -> NDArray:
    """The named traits on fixed scales, (series, traits)."""
    if not names:
        return np.empty((len(panel), 0))
    return trait_coordinates(panel.static)[:, [TRAITS.index(name) for name in names]]
