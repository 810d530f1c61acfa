"""From the values of recordings to their regimes."""

from narrows.mapping.segmentation._recordings import Segments, check_segment_options

__all__ = ["Segments", "check_segment_options"]
