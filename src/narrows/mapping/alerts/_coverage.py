"""Series that show only part of a cycle, such as one day where the week matters."""

import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from narrows.data import NarrowsWarning
from narrows.mapping.measures import IDLE, TAIL, WHOLE_CYCLE, Measurements, bins_reached, quantiles
from narrows.mapping.points import Points
from narrows.mapping.series import Spans

# A cycle matters if its profile holds this share of a series' variance.
_TELLING = 0.05


@dataclass(frozen=True)
class Coverage:
    """`fitted` has a row for each fitted point, of which `sample` are the training series."""

    fitted: Measurements
    sample: NDArray

    def lacking(self, lengths: NDArray, past: NDArray) -> NDArray:
        """The steps of the longest cycle that matters and that a series falls short of, or 0.

        It matters by the series' `past`, a row of `fitted`, or at -1 by the training series.
        """
        steps = np.zeros(len(lengths))
        for cycle, shares in self._shares.items():
            season = self.fitted.plan.seasons[cycle]
            usual = quantiles(shares[self.sample, None], [TAIL]).item()
            own = np.where(past >= 0, shares[past], np.nan)
            matters = np.where(np.isnan(own), usual, own) > _TELLING
            steps[matters & (lengths < WHOLE_CYCLE * season.steps)] = season.steps
        return steps

    def level_before(self, spans: Spans, level: NDArray, past: NDArray) -> NDArray:
        """The nearest to `level` (series, channels) that `past` had at like times."""
        before = self.fitted.take(past).arrays
        low, high = np.zeros((2, *level.shape))
        for cycle, reached in bins_reached(spans, self.fitted.plan).items():
            is_short = spans.lengths < WHOLE_CYCLE * self.fitted.plan.seasons[cycle].steps
            profile = np.where((reached & is_short[:, None])[:, None], before[cycle], np.nan)
            low += np.nan_to_num(np.fmin.reduce(profile, axis=2))
            high += np.nan_to_num(np.fmax.reduce(profile, axis=2))
        lowest, highest = before["level"] + before["amplitude"] * np.array([low, high])
        return level.clip(lowest, highest)

    def is_usually_idle(self, spans: Spans, past: NDArray) -> NDArray:
        """Whether each span is all zeros, at times of a cycle when its `past` was idle too."""
        zeros = np.zeros((len(past), spans.n_channels))
        is_zero = (spans.values[spans.starts] == 0).all(axis=1)
        before = self.level_before(spans, zeros, past)
        was_idle = np.abs(before) < IDLE * np.abs(self.fitted.arrays["level"][past])
        return is_zero & was_idle.all(axis=1)

    def warn(self, points: Points, rows: NDArray, lacking: NDArray) -> None:
        """Of the `rows` of `points` that are `lacking` a cycle."""
        if not len(rows):
            return
        plan = self.fitted.plan
        steps = lacking.max()
        cycle = next(name for name, season in plan.seasons.items() if season.steps == steps)
        example = points.source.ids[points.series[rows[:1]]].tolist()[0]
        warnings.warn(
            f"{len(rows):,} of {len(points):,} series (such as {example!r}) are too short to be "
            f"judged in full: the fitted ones vary over the {'cycle' if plan.period else cycle}, "
            "and these show only part of it. Their severity covers blanks, zeros and stuck values, "
            "and under a fitted id also level and spikes. For the rest, and for a fair novelty, "
            f"give {steps:,.0f} steps or more.",
            NarrowsWarning,
            stacklevel=6,
        )

    @cached_property
    def _shares(self) -> dict[str, NDArray]:
        """For each cycle, the share of each fitted point's variance, in the channel with most."""
        shares = {}
        for cycle in self.fitted.plan.seasons:
            profile = self.fitted.arrays[cycle]
            with np.errstate(invalid="ignore"):
                variance = np.nansum(profile**2, axis=2) / np.isfinite(profile).sum(axis=2)
            shares[cycle] = np.fmax.reduce(variance, axis=1)
        return shares
