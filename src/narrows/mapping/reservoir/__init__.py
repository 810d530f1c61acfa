"""The echo state network and its readouts: equations 1 to 4 of the paper."""

from narrows.mapping.reservoir._network import Reservoir, advance, build
from narrows.mapping.reservoir._readouts import (
    MAX_DIRECTIONS,
    ReadoutBasis,
    find_basis,
    ridged_moments,
)
from narrows.mapping.reservoir._selection import choose_reservoir, supported_lags

__all__ = [
    "MAX_DIRECTIONS",
    "ReadoutBasis",
    "Reservoir",
    "advance",
    "build",
    "choose_reservoir",
    "find_basis",
    "ridged_moments",
    "supported_lags",
]
