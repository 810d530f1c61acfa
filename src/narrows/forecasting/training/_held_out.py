"""Judging weights by the examples that were held out from training, and sizing intervals."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.forecasting import network
from narrows.forecasting._arrays import Floats
from narrows.forecasting._model import ForecastModel
from narrows.forecasting.distribution import MEDIAN, PROBABILITIES, SCORES, score_of
from narrows.forecasting.network import Outcomes, Weights
from narrows.forecasting.training._examples import Examples

# About this many queries are judged at each check.
_JUDGED_QUERIES = 8_000
# However many queries a window has, this many windows are judged.
_FEWEST_JUDGED_WINDOWS = 200
# No one forecast, such as of a first spike, counts for more than this in the mean loss.
_LARGEST_LOSS = 20
# Widths move by this power of what held-out errors ask for, since those are not the future's.
_CALIBRATION = 0.5
# Held-out errors may ask to stretch or shrink an interval by at most this factor.
_LARGEST_STRETCH = 2
# An interval that should leave out this many of the held-out outcomes gets half of its stretch.
_HALF_EVIDENCE = 100


class Verdict(NamedTuple):
    """A positive mean loss on held-out examples, and the normal scores of their outcomes."""

    loss: float
    scores: Floats


def held_part(examples: Examples, held: NDArray[np.bool_]) -> Examples:
    """`examples`, with weight only on the `held` forecasts from the ends of windows."""
    return examples._replace(weights=np.where(held & (examples.backs == 0), examples.weights, 0))


def draw_judged(examples: Examples, held: NDArray[np.bool_], rng: np.random.Generator) -> Examples:
    """A random choice of the windows of `held_part`, few enough to be judged often."""
    part = held_part(examples, held)
    count = max(_JUDGED_QUERIES // held.shape[1], _FEWEST_JUDGED_WINDOWS)
    return part.take(rng.permutation(part.weighted_windows)[:count])


def judge(model: ForecastModel, weights: Weights, judged: Examples) -> Verdict:
    """How `model` does on the `judged` examples with these `weights`."""
    model = replace(model, weights=weights)
    if judged.encoded:
        states = judged.x
    else:
        states = model.encode(judged.x.swapaxes(0, 1), judged.seen.swapaxes(0, 1)).states
    windows, queries = np.nonzero(judged.weights)
    kept = (windows, queries)
    decoded = network.decode(
        weights, model.sizes, states[windows], judged.members[kept], judged.side[kept]
    )
    outcomes = Outcomes(*(getattr(judged, name)[kept] for name in Outcomes._fields))
    losses = network.loss(decoded, outcomes, model.sizes.gaussian)
    loss = np.average(np.minimum(losses, _LARGEST_LOSS), weights=judged.weights[kept])
    if model.sizes.gaussian:  # Like the pinball loss, this is in proportion to the errors.
        loss = np.exp(loss)
    return Verdict(float(loss), score_of(decoded.knots, outcomes.targets)[outcomes.on_knots > 0])


def calibration_factors(scores: Floats) -> Floats:
    """For each central interval, a stretch towards that at which it would have held."""
    factors = np.ones(len(SCORES))
    if not len(scores):
        return factors
    for low in range(MEDIAN):
        high = -1 - low
        outside = 2 * PROBABILITIES[low]
        needed = np.quantile(abs(scores), 1 - outside) / SCORES[high]
        needed = np.clip(needed, 1 / _LARGEST_STRETCH, _LARGEST_STRETCH)
        evidence = outside * len(scores) / _HALF_EVIDENCE
        factors[[low, high]] = needed ** (_CALIBRATION * evidence / (evidence + 1))
    return factors
