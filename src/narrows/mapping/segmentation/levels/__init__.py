"""Changes of level, slope and variance, found to the step beneath seasons and growth."""

from narrows.mapping.segmentation.levels._contrast import Contrast
from narrows.mapping.segmentation.levels._cuts import LevelSearch
from narrows.mapping.segmentation.levels._cycles import find_cycle
from narrows.mapping.segmentation.levels._noise import whiten
from narrows.mapping.segmentation.levels._robust import about_line, bridged, stuck
from narrows.mapping.segmentation.levels._track import Track, threes

__all__ = [
    "Contrast",
    "LevelSearch",
    "Track",
    "about_line",
    "bridged",
    "find_cycle",
    "stuck",
    "threes",
    "whiten",
]
