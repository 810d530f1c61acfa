"""Recordings cut into regimes."""

from dataclasses import dataclass

from numpy.typing import NDArray

from narrows.data import Panel


@dataclass(frozen=True)
class TimelineContent:
    """A row for each segment: its series, the positions of its first and last step, its regime."""

    title: str
    panel: Panel
    series: NDArray
    firsts: NDArray
    lasts: NDArray
    regimes: NDArray
