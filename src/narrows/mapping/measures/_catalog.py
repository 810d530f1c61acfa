"""Every measure of a collection, in the user's units."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from narrows.mapping.measures._channel import Channel
from narrows.mapping.measures._measure import Column, Measure, positive_median
from narrows.mapping.measures._measurements import Measurements
from narrows.mapping.measures._stars import of_stars


@dataclass(frozen=True)
class Catalog:
    """The measures of one collection, whose `reference` series set what is a small difference."""

    reference: Measurements

    @cached_property
    def measures(self) -> list[Measure]:
        return [measure for measure, _ in self._columns(self.reference)]

    @cached_property
    def positions(self) -> dict[str, int]:
        return {measure.name: at for at, measure in enumerate(self.measures)}

    @cached_property
    def size_columns(self) -> list[int]:
        """The position of each channel's amplitude, and then of each one's level."""
        channels = range(len(self.reference.plan.channels))
        return [
            self.positions[f"{kind}/{at}"] for kind in ("amplitude", "level") for at in channels
        ]

    @cached_property
    def reference_table(self) -> NDArray:
        return self.table(self.reference)

    def table(self, measurements: Measurements) -> NDArray:
        """The value of each measure, (points, measures); NaN where it is not known."""
        table = np.full((len(self.measures), len(measurements)), np.nan)
        for measure, values in self._columns(measurements):
            if measure.name in self.positions:
                table[self.positions[measure.name]] = values
        return np.where(np.isfinite(table), table, np.nan).T

    def _columns(self, measurements: Measurements) -> list[Column]:
        plan = self.reference.plan
        with np.errstate(all="ignore"):
            if plan.bands is not None:
                return list(of_stars(measurements))
            columns = list(_of_pairs(measurements))
            for channel, (amplitude, variation) in enumerate(self._usual):
                columns += Channel(measurements, plan, channel, amplitude, variation).columns()
        return columns

    @cached_property
    def _usual(self) -> list[tuple[float, float]]:
        """Each channel's usual amplitude, and the same over its level."""
        arrays = self.reference.arrays
        return [
            (positive_median(amplitude), positive_median(amplitude / np.abs(level)))
            for amplitude, level in zip(arrays["amplitude"].T, arrays["level"].T, strict=True)
        ]


def _of_pairs(of: Measurements) -> Iterator[Column]:
    if "correlation" not in of.arrays:
        return
    for (a, b), values in zip(of.plan.pairs, of.arrays["correlation"].T, strict=True):
        pair = f"{of.plan.channels[a]} and {of.plan.channels[b]}"
        both = "(correlation {ours}, {who} {theirs})"
        words = {
            "positive": f"{pair} move together {both}",
            "negative": f"{pair} move against each other {both}",
            "faint": f"{pair} hardly move together {both}",
        }
        name = f"correlation/{a}/{b}"
        yield Measure(name, words, 0.9, 0.75, floor=0.2, ceiling=0.2, topic=name), values
