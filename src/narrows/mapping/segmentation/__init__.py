"""From the values of one recording to its regimes."""

from narrows.mapping.segmentation._segments import find_regimes

__all__ = ["find_regimes"]
