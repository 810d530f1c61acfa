"""The cuts and the noise that together explain one sequence best.

Steps in white noise can pass for a random walk, and a random walk for steps. So the search starts
from both readings, improves the cuts and the noise in turn, and keeps the cheapest that it meets.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from narrows.compute import kernel
from narrows.mapping.segmentation.levels._likelihood import (
    SHORTEST,
    Model,
    best_partition,
    split_costs,
    total_cost,
)
from narrows.mapping.segmentation.levels._noise import noise_models
from narrows.mapping.segmentation.levels._robust import clipped_mean_square

# Of the evidence that a cut needs, the priors in a segment's cost ask for about this much.
_IN_PRIORS = 10.0
# A place is a candidate if the means on its two sides are this many standard errors apart.
_CANDIDATE = 3.5
# The standard deviation of the roots of the moves of standard noise, allowing for their overlap.
_SIZES_SPREAD = 0.55
# The most models that are searched under, and the most rounds of moving cuts under each.
_MODELS_TRIED = 4
_ROUNDS = 3
# More bounds than this are not worth moving under a model that they show to be wrong.
_FEW_BOUNDS = 6


def models_for(y: NDArray, floor: float) -> list[Model]:
    """Each kind of noise, at the size that the second differences of `y` suggest."""
    known = y[~np.isnan(y)]
    rough = clipped_mean_square(np.diff(known, 2))
    return [Model(noise, rough / noise.roughness, floor) for noise in noise_models()]


def partition_cost(y: NDArray, bounds: NDArray, model: Model, needed: float) -> float:
    """Of the segments, and of the cuts between them."""
    return total_cost(y, bounds, model) + (needed - _IN_PRIORS) * len(bounds)


def find_partition(y: NDArray, models: list[Model], needed: float) -> tuple[NDArray, int]:
    """The bounds of the segments, from 0 to the length, and the number of the best model."""
    penalty = needed - _IN_PRIORS
    readings: dict[tuple, tuple[float, int]] = {}

    def best_model(bounds: NDArray) -> int:
        if tuple(bounds) not in readings:
            costs = [total_cost(y, bounds, model) for model in models]
            readings[tuple(bounds)] = min(costs) + penalty * len(bounds), int(np.argmin(costs))
        return readings[tuple(bounds)][1]

    sizes = np.sqrt(np.abs(np.diff(y, prepend=np.nan)))  # A change of variance is a step in these.
    spread = np.sqrt(models[0].usual + models[0].floor)
    candidates = np.flatnonzero(_steps(y, spread) | _steps(sizes, _SIZES_SPREAD * np.sqrt(spread)))
    queue = list(dict.fromkeys([best_model(np.array([0, len(y)])), 0]))
    for tried, number in enumerate(queue):
        if tried < _MODELS_TRIED:
            bounds = _chosen(y, candidates, models[number], penalty)
            if len(bounds) <= _FEW_BOUNDS or best_model(bounds) == number:
                bounds = _improved(y, bounds, models[number], penalty)
            candidates = np.union1d(candidates, bounds)
            if (better := best_model(bounds)) not in queue:
                queue.append(better)
    best = min(readings, key=readings.__getitem__)
    return np.array(best), readings[best][1]


def _improved(y: NDArray, bounds: NDArray, model: Model, penalty: float) -> NDArray:
    """Offer better places for the cuts, and new cuts, and choose again."""
    for _ in range(_ROUNDS):
        stretches = [*pairwise(bounds), *zip(bounds, bounds[2:], strict=False)]
        offers = [a + split_costs(y[a:b], model).argmin() for a, b in stretches]
        earlier = bounds
        bounds = _chosen(y, np.union1d(bounds, offers), model, penalty)
        if np.array_equal(bounds, earlier):
            break
    return bounds


def _chosen(y: NDArray, bounds: NDArray, model: Model, penalty: float) -> NDArray:
    while not (kept := best_partition(y, bounds, model, penalty)).all():
        bounds = bounds[kept]
    return bounds


@kernel
def _steps(y: NDArray, spread: float) -> NDArray:
    """Marks both ends, and each place where running means of some width differ most."""
    sums = np.empty(len(y) + 1)
    counts = np.empty(len(y) + 1)
    marked = np.empty(len(y) + 1, np.bool_)
    sums[0] = counts[0] = 0.0
    for t in range(len(y)):
        is_known = not np.isnan(y[t])
        sums[t + 1] = sums[t] + (y[t] if is_known else 0.0)
        counts[t + 1] = counts[t] + is_known
        marked[t] = False
    width = SHORTEST
    while 2 * width <= len(y):
        peak = 0.0
        place = 0
        for t in range(width, len(y) - width + 1):
            before = counts[t] - counts[t - width]
            after = counts[t + width] - counts[t]
            step = (sums[t + width] - sums[t]) / after - (sums[t] - sums[t - width]) / before
            score = step * step / (1 / before + 1 / after)
            if t - place > width:
                marked[place] = True
                peak = 0.0
                place = 0
            if score > max(peak, (_CANDIDATE * spread) ** 2):
                peak = score
                place = t
        marked[place] = True
        width *= 2
    marked[0] = marked[len(y)] = True
    return marked
