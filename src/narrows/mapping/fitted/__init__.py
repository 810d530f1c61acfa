"""A fitted map with the series that it remembers: what it answers, and how it is saved."""

from narrows.mapping.fitted._clusters import Clusters
from narrows.mapping.fitted._format1 import plain_readouts
from narrows.mapping.fitted._given_labels import not_blank
from narrows.mapping.fitted._labels import LabelSpreader
from narrows.mapping.fitted._map import Analysis, FittedMap
from narrows.mapping.fitted._saving import pack, unpack

__all__ = [
    "Analysis",
    "Clusters",
    "FittedMap",
    "LabelSpreader",
    "not_blank",
    "pack",
    "plain_readouts",
    "unpack",
]
