"""Uneven times made even: by binning, or by folding on a period."""

from narrows.data.uneven._binning import combined, cut_short, time_bins
from narrows.data.uneven._colors import Colors, wavelength_rank
from narrows.data.uneven._folding import fold
from narrows.data.uneven._light_curves import LightCurves
from narrows.data.uneven._traits import COLUMNS as FOLD_COLUMNS
from narrows.data.uneven._traits import trait_coordinates

__all__ = [
    "FOLD_COLUMNS",
    "Colors",
    "LightCurves",
    "combined",
    "cut_short",
    "fold",
    "time_bins",
    "trait_coordinates",
    "wavelength_rank",
]
