"""Random families of series whose right forecast is known, and a check of any forecaster on them.

A family is a function from a random generator to a `Draw`. To add one, list it in its module's
`FAMILIES`, and see that no other family asks for a contrary answer from a like history.
"""

import zlib

import numpy as np

from . import bad_values, levels, limits, seasons, trends, zeros
from .check import faults
from .draw import Draw, Forecast

__all__ = ["FAMILIES", "Draw", "Forecast", "draw_from", "faults"]

FAMILIES = {
    family.__name__: family
    for theme in (bad_values, levels, trends, limits, zeros, seasons)
    for family in theme.FAMILIES
}


def draw_from(family, number, seed=0):
    """One draw of the family so named. It does not depend on which others are drawn."""
    return FAMILIES[family](np.random.default_rng([seed, zlib.crc32(family.encode()), number]))
