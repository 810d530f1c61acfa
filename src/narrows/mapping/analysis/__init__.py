"""Answers drawn from encodings: neighbours and novelty."""

from narrows.mapping.analysis._neighbors import NO_POSITION, nearest, trustworthiness
from narrows.mapping.analysis._novelty import NoveltyReference

__all__ = ["NO_POSITION", "NoveltyReference", "nearest", "trustworthiness"]
