"""Training for as long as held-out data say that it pays, and then on those data too."""

from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from narrows.compute import serial_blas
from narrows.forecasting import network
from narrows.forecasting._arrays import Floats
from narrows.forecasting._model import ForecastModel
from narrows.forecasting.distribution import MEDIAN, PROBABILITIES, SCORES, score_of
from narrows.forecasting.network import Weights
from narrows.forecasting.training._examples import Examples
from narrows.progress import track

_WARM_UP, _CHECKS, _JUDGED = 15, 6, 8_000
# Training stops after this many checks without a gain, and is undone if it gained less than this.
_PATIENCE, _LEAST_GAIN = 2, 0.002
_MOST_ADAPTING = 1_000
# Where the whole way is this much better than a part, the data have a law of their own to learn.
_CLEAR_GAIN = 0.15
# With this many values, adapted weights move half as far as they would with plenty.
_HALF_WAY = 6_000
# The values of this many series count half, since they share their few turns of fortune.
_FEW_SERIES = 8
# Widths move by this power of what held-out errors ask for, since those are not the future's.
_CALIBRATION = 0.5


class Plan(NamedTuple):
    """The examples to draw, the queries in a step, the most steps, and the learning rate.

    The weights end this `share` of the way from where they began to where training took them.
    """

    queries: int
    batch: int
    steps: int
    rate: float
    share: float

    @classmethod
    def of(cls, values: int, series: int, max_steps: int, pretrained: bool) -> Self:
        if not pretrained:
            return cls(200_000, 512, min(max_steps, int(20 * values**0.5)), 3e-3, 1.0)
        steps = min(max_steps, _MOST_ADAPTING, int(4 * values**0.5))
        evidence = values * series / (series + _FEW_SERIES)
        return cls(120_000, 256, steps, 2e-3, 0.9 * evidence / (evidence + _HALF_WAY))


def train(
    model: ForecastModel,
    trainer: Any,
    examples: Examples,
    held: NDArray[np.bool_],
    plan: Plan,
    calibrate: bool,
    rng: np.random.Generator,
) -> tuple[ForecastModel, int]:
    """The trained model, and its steps. Training that gains nothing on `held` is undone."""
    early = examples._replace(weights=examples.weights * ~held)
    late = examples._replace(weights=examples.weights * held * (examples.backs == 0))
    judged = rng.permutation(np.flatnonzero(late.weights.any(axis=1)))
    late = late.take(judged[: max(_JUDGED // held.shape[1], 200)])
    usable = [np.flatnonzero(part.weights.any(axis=1)) for part in (early, examples)]
    if not (len(late.x) and len(usable[0])):
        return model, 0

    own = _of_named_inputs(model)

    def step(phase: int, rate: float) -> None:
        windows = rng.choice(usable[phase], max(plan.batch // held.shape[1], 16))
        trainer.step((early, examples)[phase].take(windows), plan.rate * rate, rng)

    def part_way(trained: Weights, share: float) -> Weights:
        return {
            k: np.where(own[k], trained[k], w + share * (trained[k] - w))
            for k, w in model.weights.items()
        }

    with serial_blas():
        most = (plan.steps + 1) // 2
        every = -(-most // _CHECKS)
        best, (lowest, scores) = 0, _judge(model, model.weights, late)
        start, average = lowest, model.weights
        for done in track(range(0, most, every), "Training"):
            for i in range(done, stop := min(done + every, most)):
                step(0, min((i + 1) / _WARM_UP, 1))
            average = {k: (average[k] + w) / 2 for k, w in trainer.weights.items()}
            loss, found = _judge(model, part_way(average, plan.share), late)
            if loss < lowest:
                best, lowest, scores = stop, loss, found
            if stop - best >= _PATIENCE * every:
                break
        share, (loss, found) = plan.share, _judge(model, average, late)
        if loss < (1 - _CLEAR_GAIN) * lowest:
            share, lowest, scores = 1.0, loss, found
        if calibrate:
            model = replace(model, factors=_factors(scores))
        if lowest > (1 - _LEAST_GAIN) * start:
            return model, 0
        more = min(stop, plan.steps - stop)
        for i in track(range(more), "Finishing"):
            step(1, 1 - i / more)
    return replace(model, weights=part_way(trainer.weights, share)), stop + more


def _of_named_inputs(model: ForecastModel) -> dict[str, NDArray[np.bool_]]:
    """The weights of static columns and leading series. Pretraining has no say in those."""
    own = {name: array == 0 for name, array in model.weights.items()}
    if phases := len(model.builder.columns.calendar):
        own["decoder_side"][-phases:] = False
    return own


def _judge(model: ForecastModel, weights: Weights, late: Examples) -> tuple[float, Floats]:
    """The mean loss on held-out examples, and the normal scores of their outcomes."""
    model, states = replace(model, weights=weights), late.x
    if states.ndim == 3:
        states = model.encode(late.x.swapaxes(0, 1), late.seen.swapaxes(0, 1)).states
    kept = np.nonzero(late.weights)
    found = network.decode(
        weights, model.sizes, states[kept[0]], late.members[kept], late.side[kept]
    )
    targets, zero = late.targets[kept], late.zero[kept]
    losses = network.loss(found, targets, late.hurdle[kept], zero, model.sizes.gaussian)
    # No one forecast, such as of a first spike, can rule the mean.
    loss = np.average(np.minimum(losses, 20), weights=late.weights[kept])
    return float(np.exp(loss) if model.sizes.gaussian else loss), score_of(found.knots, targets)[
        zero == 0
    ]


def _factors(scores: Floats) -> Floats:
    """For each central interval, a stretch towards that at which it would have held."""
    factors = np.ones(len(SCORES))
    for k in range(MEDIAN * (len(scores) > 0)):
        needed = np.quantile(abs(scores), 1 - 2 * PROBABILITIES[k]) / SCORES[-1 - k]
        outside = 2 * PROBABILITIES[k] * len(scores) / 100
        factors[[k, -1 - k]] = np.clip(needed, 0.5, 2) ** (_CALIBRATION * outside / (outside + 1))
    return factors
