"""From the values of recordings to their regimes."""

from narrows.mapping.segmentation._recordings import Segments

__all__ = ["Segments"]
