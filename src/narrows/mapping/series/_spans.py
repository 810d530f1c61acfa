"""Stretches of a panel's values: whole series, windows, or halves of either."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.data import offsets_of, owners
from narrows.mapping.series._batch import SeriesBatch, fill
from narrows.mapping.series._rolling import rolled
from narrows.mapping.series._screening import OK, screen


class Spans(NamedTuple):
    """Stretches of `values`, which may overlap. Nothing is copied until it is needed.

    Attributes
    ----------
    values : (rows, channels)
    starts, lengths : (spans,)
    traits : (spans, traits)
        What folding took out of a light curve, such as its period. It joins the encodings as it
        is, and has no columns for other data.
    clock
        Gives `SeriesBatch.days` for some starts and lengths, where dates are wanted.
    """

    values: NDArray
    starts: NDArray
    lengths: NDArray
    traits: NDArray
    clock: Callable[[NDArray, NDArray], NDArray] | None = None

    @classmethod
    def whole(cls, values: NDArray, traits: int = 0) -> "Spans":
        """All of `values`, as one span."""
        return cls(_frozen(values), np.array([0]), np.array([len(values)]), np.zeros((1, traits)))

    @property
    def n_channels(self) -> int:
        return self.values.shape[1]

    def take(self, chosen: NDArray | slice) -> "Spans":
        return self._replace(
            starts=self.starts[chosen], lengths=self.lengths[chosen], traits=self.traits[chosen]
        )

    def screen(self, washout: int, min_pairs: int) -> tuple["Spans", NDArray, NDArray]:
        """The spans less any padding, the status of each, and a number that stands for its shape.

        Sorting by that number gives an order that depends on neither ids, units nor position.
        """
        starts = self.starts.copy()
        lengths = self.lengths.copy()
        status = np.empty(len(starts), np.int8)
        signatures = np.zeros(len(starts))
        screen(self.values, starts, lengths, washout, min_pairs, status, signatures)
        return self._replace(starts=starts, lengths=lengths), status, signatures

    def halves(
        self, washout: int, min_pairs: int, most: int | None = None
    ) -> tuple["Spans", "Spans", NDArray]:
        """The first and second halves of the spans of which both are usable, and their rows.

        Given `most`, a piece of that length is taken from anywhere in each half.
        """
        rng = np.random.default_rng(0)
        half = self.lengths // 2
        lengths = half if most is None else np.minimum(half, most)

        def pieces(starts: NDArray) -> tuple["Spans", NDArray]:
            drawn = self._replace(starts=starts + rng.integers(half - lengths + 1), lengths=lengths)
            trimmed, status, _ = drawn.screen(washout, min_pairs)
            return trimmed, status == OK

        first, first_usable = pieces(self.starts)
        second, second_usable = pieces(self.starts + half)
        rows = np.flatnonzero(first_usable & second_usable)
        return first.take(rows), second.take(rows), rows

    def batch(self, standardize: bool, cycle: float = 0) -> SeriesBatch:
        """Prepare spans that have passed `screen`.

        Given a `cycle` in days, dated spans are rolled round to begin where it does. Otherwise the
        hour at which a series was exported would leave its mark on every feature.
        """
        values = self.values
        starts = self.starts
        offsets = offsets_of(self.lengths)
        days = np.empty(0) if self.clock is None else self.clock(self.starts, self.lengths)
        if cycle and len(days):
            values, days, offsets = rolled(values, starts, offsets, days, cycle)
            values = _frozen(values)
            starts = offsets[:-1]
        y, weights = np.empty((2, self.n_channels, offsets[-1]))
        level, spread = np.empty((2, self.n_channels, len(starts)))
        fill(values, starts, offsets, standardize, y, weights, level, spread)
        traits = np.ascontiguousarray(self.traits)
        return SeriesBatch(y, weights, offsets, level, spread, traits, days)


def with_gaps(batch: SeriesBatch, share: float, outages: int, standardize: bool) -> SeriesBatch:
    """The same series less a `share` of their values, at random or in so many even `outages`.

    Each keeps its first value.
    """
    firsts = batch.offsets[:-1]
    lengths = np.diff(batch.offsets)
    if outages:
        series = owners(batch.offsets)
        progress = (np.arange(len(series)) - firsts[series]) / lengths[series]
        lost = np.abs(progress * outages % 1 - 0.5) < share / 2
    else:
        lost = np.random.default_rng(0).random(batch.y.shape[1]) < share
    values = np.where(lost | (batch.weights == 0), np.nan, batch.y)
    values[:, firsts] = batch.y[:, firsts]
    gappy = Spans(_frozen(values.T), firsts, lengths, batch.traits).batch(standardize)
    return gappy._replace(level=batch.level, spread=batch.spread, days=batch.days)


def _frozen(values: NDArray) -> NDArray:
    """As a panel holds its values, so that the kernels are not compiled a second time."""
    values = np.ascontiguousarray(values).view()
    values.flags.writeable = False
    return values
