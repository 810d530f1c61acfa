"""A fitted map with the series that it remembers: what it answers, and how it is saved."""

from narrows.mapping.fitted._clusters import Clusters
from narrows.mapping.fitted._format1 import plain_readouts
from narrows.mapping.fitted._labels import LabelSpreader, has_blank_classes
from narrows.mapping.fitted._map import Analysis, FittedMap
from narrows.mapping.fitted._saving import pack, unpack

__all__ = [
    "Analysis",
    "Clusters",
    "FittedMap",
    "LabelSpreader",
    "has_blank_classes",
    "pack",
    "plain_readouts",
    "unpack",
]
