"""A sequence that is searched for changes, and what a change in it means for its channel."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import scipy
from numpy.typing import NDArray

from narrows.mapping.segmentation.levels._channel import Channel
from narrows.mapping.segmentation.levels._contrast import Contrast, contrast
from narrows.mapping.segmentation.levels._likelihood import SHORTEST, Model, split_costs
from narrows.mapping.segmentation.levels._noise import whiten
from narrows.mapping.segmentation.levels._partition import find_partition, models_for
from narrows.mapping.segmentation.levels._robust import about_line, bridged

# A longer channel is searched in blocks, about this many of them.
_MOST_STEPS = 100_000
_BLOCKS = 20_000
# A block has at least this many steps, to have a variance worth the name.
_LEAST_BLOCK = 8
# A block's mean is uncertain by this share of the values' spread, and its log variance by this.
_BLOCK_MEAN_ERROR = 0.1
_BLOCK_VARIANCE_ERROR = 0.15
# A block lies at most this many median moves from its neighbours.
_USUAL_MOVES = 2.0
# In fewer blocks than this, a variance that wanders is taken for one that changes.
_FEW_BLOCKS = 200
# Innovations with less variance than this, in units of what is believed, are rounding.
_LEAST_INNOVATION = 0.2
# A filter lags behind a level that curves. That error is measured over this many steps.
_LAGGING = 15
# The size of the innovations is measured over this many.
_NEARBY = 51


class Track:
    """A channel step by step, or, over blocks of `width` steps, its means or its log variances.

    Blocks of whole cycles hide a cycle that could not be taken off. Positions are always in steps.
    """

    def __init__(
        self, channel: Channel, number: int, width: int = 1, of_variance: bool = False
    ) -> None:
        self.channel = channel
        self.number = number
        self.width = width
        self.of_variance = of_variance
        floor = channel.floor
        if of_variance:
            floor = _BLOCK_VARIANCE_ERROR**2
        elif channel.cycle > 1:
            floor = _BLOCK_MEAN_ERROR**2 * np.nanmean(np.exp(self._log_variances(0, len(self))))
            floor += channel.floor / width
        self.models = models_for(self.sequence(0, len(self)), floor)
        if of_variance and len(self) < _FEW_BLOCKS * width:
            self.models = [model for model in self.models if not model.noise.wanders]
        #: The number of the model at each step.
        self.noise = np.zeros(len(self), np.uint8)

    def __len__(self) -> int:
        return len(self.channel.y)

    @staticmethod
    def all_of(channel: Channel, number: int) -> list["Track"]:
        steps = len(channel.y)
        if channel.cycle == 1 and steps <= _MOST_STEPS:
            return [Track(channel, number)]
        width = channel.cycle * int(np.ceil(max(_LEAST_BLOCK, steps / _BLOCKS) / channel.cycle))
        return [Track(channel, number, width), Track(channel, number, width, of_variance=True)]

    def sequence(self, first: int, stop: int) -> NDArray:
        """From step `first` on, as far as whole blocks fit before `stop`."""
        if self.width == 1:
            return self.channel.y[first:stop]
        if self.of_variance:
            return _winsorized(self._log_variances(first, stop))
        return _winsorized(_known_mean(self._blocks(first, stop)))

    def search(self, first: int, stop: int, needed: float) -> list[int]:
        """The likeliest cuts between two steps. It notes which noise goes with them."""
        y = self.sequence(first, stop)
        if np.count_nonzero(~np.isnan(y)) < 2 * SHORTEST:
            return []
        bounds, self.noise[first:stop] = find_partition(
            y, self.models, needed / self.channel.freedom
        )
        return (first + self.width * bounds[1:-1]).tolist()

    def model_at(self, cut: int) -> Model:
        """Where two meet, the one with the longer memory, which is the slower to see a change."""
        return self.models[max(self.noise[cut - 1], self.noise[cut])]

    def around(self, before: int, cut: int, after: int) -> tuple[NDArray, int]:
        """The sequence between two steps, in which a block starts at `cut`, and its place."""
        place = (cut - before) // self.width
        return self.sequence(cut - place * self.width, after), place

    def contrast(self, before: int, cut: int, after: int) -> Contrast:
        by_level = self.channel.variance_by_level(before, cut, after)
        found = contrast(*self.around(before, cut, after), self.model_at(cut), by_level)
        # Blocks have a track for their variance. How much they scatter is no change.
        variance_gain = found.variance_gain if self.width == 1 else 0.0
        mean_gain = found.mean_gain * self.channel.freedom
        return found._replace(mean_gain=mean_gain, variance_gain=variance_gain)

    def split_costs(self, first: int, cut: int, stop: int) -> NDArray:
        """What a cut at each step from `first` to `stop` would cost, under the noise at `cut`."""
        model = self.model_at(cut)
        if self.width > 1:
            model = models_for(self.channel.y[first:stop], self.channel.floor)[0]
        return split_costs(self.channel.y[first:stop], model)

    def movement(self, bounds: list[int], steps: list[int]) -> NDArray | None:
        """The channel without the changes at `bounds`, or None if it has no noise and no pattern.

        Its own level changes at `steps`. What is left shows any change of dynamics.
        """
        channel = self.channel
        if self.width == 1 and channel.pattern is None:
            errors = self._innovations(bounds)
            return None if errors is None else errors + 0 * channel.values
        y = bridged(channel.y)
        if self.width == 1:
            y = y + channel.pattern
        if steps:
            y = np.concatenate([about_line(part) for part in np.split(y, steps)])
        return y + 0 * channel.values

    def _innovations(self, bounds: list[int]) -> NDArray | None:
        """What neither the segments' lines nor the noise predicts, with a variance of 1."""
        out = np.zeros(len(self))
        dither = np.random.default_rng(0).standard_normal(len(self))
        for first, stop in pairwise(bounds):
            model = self.models[self.noise[first]]
            white = whiten(self.channel.y[first:stop], model.noise)
            errors = white[:, 0] - white[:, 1:3] @ np.linalg.lstsq(white[:, 1:3], white[:, 0])[0]
            if model.noise.wanders:
                errors -= scipy.ndimage.uniform_filter1d(errors, _LAGGING)
            # The size of the noise is the other search's concern.
            nearby = scipy.ndimage.uniform_filter1d(errors**2, _NEARBY)
            spread = np.sqrt(np.maximum(nearby, 0) + model.floor)
            out[first:stop] = errors / spread
            # Equal values would differ only by the line, and so be ordered by time.
            dither[first:stop] *= np.sqrt(model.floor) / spread
        return out + dither if out.var() > _LEAST_INNOVATION else None

    def _blocks(self, first: int, stop: int) -> NDArray:
        stop -= (stop - first) % self.width
        return self.channel.y[first:stop].reshape(-1, self.width)

    def _log_variances(self, first: int, stop: int) -> NDArray:
        blocks = self._blocks(first, stop)
        return np.log(
            _known_mean((blocks - _known_mean(blocks)[:, None]) ** 2) + self.channel.floor
        )


def _winsorized(y: NDArray) -> NDArray:
    """With no block further from the median of three than is usual, as one astride a change is."""
    if len(y) < 2 * SHORTEST or np.isnan(y).all():
        return y
    medians = scipy.ndimage.median_filter(bridged(y), 3, mode="mirror")
    limit = _USUAL_MOVES * np.median(np.abs(np.diff(bridged(y))))
    return np.clip(y, medians - limit, medians + limit)


def _known_mean(blocks: NDArray) -> NDArray:
    """Of each row, or NaN if over a quarter of it is missing."""
    counts = np.count_nonzero(~np.isnan(blocks), axis=1)
    return np.nansum(blocks, axis=1) / np.where(4 * counts >= 3 * blocks.shape[1], counts, np.nan)


def threes(bounds: Sequence[int]) -> list[tuple[int, int, int]]:
    """Each cut, between the bounds on either side."""
    return list(zip(bounds, bounds[1:], bounds[2:], strict=False))
