"""What differs between the two sides of one cut, by generalised least squares."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.mapping.segmentation.levels._likelihood import SHORTEST, Model
from narrows.mapping.segmentation.levels._noise import whiten

# The terms of the regression: a level, a step, the slope before the cut, and the slope after it.
# Each form gives its parameters' weights on those.
_LEVEL, _STEP, _BEFORE, _AFTER = np.eye(4)
_FORMS = {
    "flat": [_LEVEL],
    "line": [_LEVEL, _BEFORE + _AFTER],
    "step": [_LEVEL, _STEP],
    "step on a line": [_LEVEL, _STEP, _BEFORE + _AFTER],
    "rise": [_LEVEL, _AFTER],
    "halt": [_LEVEL, _BEFORE],
    "bend": [_LEVEL, _BEFORE, _AFTER],
    "step and rise": [_LEVEL, _STEP, _AFTER],
    "step and halt": [_LEVEL, _STEP, _BEFORE],
    "step and bend": [_LEVEL, _STEP, _BEFORE, _AFTER],
}
_WEIGHTS = np.array([[*rows, *[0 * _LEVEL] * (4 - len(rows))] for rows in _FORMS.values()])
# What each form must gain, in twice the log likelihood. A step is the likeliest change.
_COSTS = np.array([0, 4, 0, 4, 4, 4, 7, 10, 10, 13])
_UNCHANGED = 2
# The pooled variance counts as this many values of each side's.
_PRIOR_VALUES = 4
# Squared errors are averaged in runs of this many, to see whether loud ones come together.
_RUN = 8
# A change of both the mean and the variance must gain this much more than one of either.
_SECOND_KIND_COST = 4.0
# A walk's moves are taken to have at least this excess kurtosis, since few values hide their tails.
_LEAST_KURTOSIS = 0.75
# Errors with less than this share of the believed variance are rounding, and have no tails.
_ROUNDING = 0.1


class Contrast(NamedTuple):
    """Gains are twice the log of a likelihood ratio. Sizes are in the units of the values.

    Attributes
    ----------
    level, step, slopes
        The fitted level at the cut without the change, its jump, and the slopes before and after.
    step_error
        The standard error of the jump.
    variances
        Of the noise's innovations, before and after.
    bend_offset
        How many steps later the two lines would meet, or 0 if the slope does not change.
    misfit
        Compares cuts of the same values at different places: the least is the likeliest.
    """

    mean_gain: float
    variance_gain: float
    level: float
    step: float
    step_error: float
    slopes: tuple[float, float]
    variances: tuple[float, float]
    bend_offset: float
    misfit: float

    @property
    def gain(self) -> float:
        both = self.mean_gain + self.variance_gain - _SECOND_KIND_COST
        return max(self.mean_gain, self.variance_gain, both, 0.0)

    def lines(self, length: int, cut: int) -> NDArray:
        """The fitted values."""
        time = np.arange(length) - cut
        return self.level + np.where(
            time < 0, self.slopes[0] * time, self.step + self.slopes[1] * time
        )


NO_CONTRAST = Contrast(0.0, 0.0, 0.0, 0.0, np.inf, (0.0, 0.0), (1.0, 1.0), 0.0, np.inf)


def contrast(y: NDArray, cut: int, model: Model, by_level: float = 1.0) -> Contrast:
    """Of ``y[:cut]`` with ``y[cut:]``.

    A variance that changes by a factor between 1 and `by_level` only follows the level.
    """
    steps = np.flatnonzero(~np.isnan(y))
    split = int(np.searchsorted(steps, cut))
    if min(split, len(steps) - split) < SHORTEST:
        return NO_CONTRAST
    white = _whitened(y, cut, model)[steps]
    gram = white.T @ white
    errors = white[:, 4] - white[:, :4] @ _fits(gram, model)[0][-1]
    squares = [side @ side for side in (errors[:split], errors[split:])]
    counts = np.array([split, len(steps) - split])
    pooled = sum(squares) / (len(steps) - 4)
    variances = (squares + _PRIOR_VALUES * np.full(2, pooled)) / (counts + _PRIOR_VALUES)
    weights = np.repeat(1 / np.sqrt(variances + model.floor), counts)
    white *= weights[:, None]
    terms, left, step_errors = _fits(white.T @ white, model)
    best = _UNCHANGED + int(np.argmin((left + _COSTS)[_UNCHANGED:]))
    unchanged = int(np.argmin((left + _COSTS)[:_UNCHANGED]))
    errors = white[:, 4] - white[:, :4] @ terms[best]

    gain = left[unchanged] - left[best]
    if model.noise.wanders:
        gain -= _heavy_tail_discount(white[split, 4] - white[split, :4] @ terms[unchanged], errors)
    freedom = len(steps) - 4
    gain = freedom * np.log1p(max(gain, 0) / freedom) + _COSTS[unchanged] - _COSTS[best]
    level, step, before, after = terms[best]
    bend = terms[-1, 3] - terms[-1, 2]
    offset = -terms[-1, 1] / bend if bend and before != after else 0.0
    variance_gain, sides = _variance_change(errors / weights, split, model.floor, by_level)
    misfit = len(steps) * np.log(counts @ sides) + _COSTS[best]
    slopes = (before, after)
    return Contrast(
        gain, variance_gain, level, step, step_errors[best], slopes, sides, offset, misfit
    )


def _whitened(y: NDArray, cut: int, model: Model) -> NDArray:
    """The four terms and `y`, less what the noise lets one predict of each; (steps, 5)."""
    gaps = 0 * y
    time = np.arange(len(y)) - cut
    of_y, one, from_start, _ = whiten(y, model.noise).T
    step = whiten(gaps + (time >= 0), model.noise)[:, 0]
    after = whiten(gaps + np.maximum(time, 0), model.noise)[:, 0]
    return np.column_stack([one, step, from_start + time[0] * one - after, after, of_y])


def _fits(gram: NDArray, model: Model) -> tuple[NDArray, NDArray, NDArray]:
    """For each form: the four terms, the sum of squares left, and the step's standard error."""
    normal = _WEIGHTS @ gram[:4, :4] @ _WEIGHTS.swapaxes(1, 2)
    diagonal = np.einsum("fii->fi", normal)
    diagonal += np.where(diagonal > 0, 1e-12 * diagonal, 1)
    covariances = _WEIGHTS.swapaxes(1, 2) @ np.linalg.inv(normal) @ _WEIGHTS
    terms = covariances @ gram[:4, 4]
    left = gram[4, 4] - terms @ gram[:4, 4]
    if model.noise.slope_memory == 1:
        # A slope that wanders has no reason to start from 0.
        left[[0, 2, 4, 5, 7, 8]] = np.inf
    return terms, left, np.sqrt(np.abs(covariances[:, 1, 1]))


def _heavy_tail_discount(jump: float, errors: NDArray) -> float:
    """How much less one large move surprises Student's t, fitted to `errors`, than a normal."""
    squares = errors * errors
    excess = len(errors) * (squares @ squares) / (squares.sum() ** 2 + 1e-300) - 3
    if squares.mean() < _ROUNDING:
        return 0.0
    freedom = 4 + 6 / max(excess, _LEAST_KURTOSIS)
    return max(jump**2 - (freedom + 1) * np.log1p(jump**2 / (freedom - 2)), 0.0)


def _variance_change(
    errors: NDArray, split: int, floor: float, by_level: float
) -> tuple[float, tuple[float, float]]:
    """Bartlett's test, discounted for heavy tails and for loud errors that come together."""
    squares = errors * errors + floor
    before = squares[:split].mean()
    after = squares[split:].mean()
    counts = np.array([split, len(errors) - split])
    explained = np.clip(after / before, min(1, by_level), max(1, by_level))
    unexplained = np.array([before, after / explained])
    pooled = counts @ unexplained / len(errors)
    gain = (len(errors) - 2) * np.log(pooled) - (counts - 1) @ np.log(unexplained)
    relative = squares / np.repeat([before, after], counts)
    runs = relative[: len(relative) // _RUN * _RUN].reshape(-1, _RUN).sum(axis=1) - _RUN
    scatter = max(2.0, relative.var(), runs @ runs / max(len(runs) - 2, 1) / _RUN)
    # Noise that grows steadily, as it does with a growing level, has no step.
    sizes = np.sqrt(np.abs(errors))
    sizes -= sizes.mean()
    time = np.arange(len(errors)) - (len(errors) - 1) / 2
    by_line = (sizes @ time) ** 2 / (time @ time)
    by_step = sizes[:split].sum() ** 2 * (1 / counts).sum()
    return (2 * gain / scatter if by_step > by_line else 0.0), (before, after)
