"""The course of a fit."""

from narrows.mapping.fitting._fit import fit_map

__all__ = ["fit_map"]
