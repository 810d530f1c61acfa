"""Uneven times made even: by binning, or by folding on a period."""

from narrows.data.uneven._binning import combined, cut_short, time_bins
from narrows.data.uneven._folding import TRAITS, fold, trait_coordinates

__all__ = ["TRAITS", "combined", "cut_short", "fold", "time_bins", "trait_coordinates"]
