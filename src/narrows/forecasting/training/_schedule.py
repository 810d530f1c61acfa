"""Training for as long as held-out data say that it pays, and then on those data too."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from narrows.compute import serial_blas
from narrows.forecasting import network
from narrows.forecasting._model import ForecastModel
from narrows.forecasting.network import Weights
from narrows.forecasting.training._examples import Examples
from narrows.forecasting.training._held_out import (
    Verdict,
    calibration_factors,
    draw_judged,
    held_part,
    judge,
)
from narrows.forecasting.training._method import Method
from narrows.progress import track

# The learning rate rises over this many steps.
_WARM_UP = 15
# The held-out loss is checked this many times in the first half of the steps.
_CHECKS = 6
# Training stops after this many checks without a gain.
_PATIENCE = 2
# Adapting is undone if it gained less than this share of the held-out loss.
_LEAST_GAIN = 0.002
# Where the whole way is this much better than a part, the data have a law of their own to learn.
_CLEAR_GAIN = 0.15
# That takes this many cycles of the longest season. In the first ones the season was a surprise,
# so what they teach about the candidates no longer holds.
_SETTLED_CYCLES = 4
# However many queries a window has, a step takes this many windows.
_FEWEST_WINDOWS = 16
# The most steps from the pretrained weights.
_MOST_ADAPTING = 1_000
# The most steps for each square root of the count of values, from the pretrained weights.
_ADAPTING_STEPS = 4
# The same, from random weights.
_TRAINING_STEPS = 20
# With plenty of data, adapted weights move this share of the way to where training took them.
_LARGEST_SHARE = 0.9
# With this many values, they move half as far as that.
_HALF_WAY = 6_000
# The values of this many series count half, since they share their few turns of fortune.
_FEW_SERIES = 8
# Where the user asked to train the cell, weights move at least this share of the way.
_LEAST_ASKED_SHARE = 0.5


class Descent(Protocol):
    """An optimiser that holds a network's weights."""

    @property
    def weights(self) -> Weights: ...

    def step(self, examples: Examples, rate: float, rng: np.random.Generator) -> Any: ...


class Plan(NamedTuple):
    """How much to train.

    Attributes
    ----------
    queries, batch
        How many forecasts to draw as examples, and how many of those a step takes.
    steps, rate
        The most steps, and the highest learning rate.
    share
        The weights end this share of the way from where they began to where training took them.
    may_undo
        Whether the first weights stay if training gains nothing on the held-out data.
    may_go_whole_way
        Whether a clear gain on them overrules `share`.
    """

    queries: int
    batch: int
    steps: int
    rate: float
    share: float
    may_undo: bool
    may_go_whole_way: bool = False

    @classmethod
    def of(cls, method: Method, values: int, series: int, cycles: float, max_steps: int) -> Self:
        """`cycles` is how many of the longest season a typical series holds."""
        if method is Method.FROM_NOTHING:
            steps = min(max_steps, int(_TRAINING_STEPS * values**0.5))
            return cls(200_000, batch=512, steps=steps, rate=3e-3, share=1.0, may_undo=False)
        steps = min(max_steps, _MOST_ADAPTING, int(_ADAPTING_STEPS * values**0.5))
        evidence = values * series / (series + _FEW_SERIES)
        share = _LARGEST_SHARE * evidence / (evidence + _HALF_WAY)
        plan = cls(120_000, batch=256, steps=steps, rate=2e-3, share=share, may_undo=True)
        plan = plan._replace(may_go_whole_way=cycles >= _SETTLED_CYCLES)
        if method is Method.FINE_TUNED:
            return plan._replace(share=max(share, _LEAST_ASKED_SHARE), may_undo=False)
        return plan


class _Search(NamedTuple):
    """The steps of the first phase, its running mean of weights, and its first and best checks."""

    steps: int
    average: Weights
    start: Verdict
    best: Verdict


def can_train(examples: Examples, held: NDArray[np.bool_]) -> bool:
    """Whether there are examples both to learn from and to judge by."""
    return bool(examples.weights[~held].any() and held_part(examples, held).weights.any())


def train(
    model: ForecastModel,
    descent: Descent,
    examples: Examples,
    held: NDArray[np.bool_],
    plan: Plan,
    calibrate: bool,
    rng: np.random.Generator,
) -> tuple[ForecastModel, int]:
    """The trained model and its steps. `held` (windows, queries) marks what is held out."""
    judged = draw_judged(examples, held, rng)
    early = examples._replace(weights=np.where(held, 0, examples.weights))
    with serial_blas():
        search = _search(model, descent, _stepper(descent, early, plan, rng), judged, plan)
        share = plan.share
        verdict = search.best
        whole_way = judge(model, search.average, judged)
        if plan.may_go_whole_way and whole_way.loss < (1 - _CLEAR_GAIN) * verdict.loss:
            share = 1.0
            verdict = whole_way
        if calibrate:
            model = replace(model, factors=calibration_factors(verdict.scores))
        if plan.may_undo and verdict.loss > (1 - _LEAST_GAIN) * search.start.loss:
            return model, 0
        step = _stepper(descent, examples, plan, rng)
        more = min(search.steps, plan.steps - search.steps)
        for done in track(range(more), "Finishing"):
            step(1 - done / more)
    return replace(model, weights=_part_way(model, descent.weights, share)), search.steps + more


def _stepper(
    descent: Descent, examples: Examples, plan: Plan, rng: np.random.Generator
) -> Callable[[float], None]:
    """A function that takes one step on random `examples`, at a share of the highest rate."""
    usable = examples.weighted_windows
    count = max(plan.batch // examples.weights.shape[1], _FEWEST_WINDOWS)

    def step(share_of_rate: float) -> None:
        descent.step(examples.take(rng.choice(usable, count)), plan.rate * share_of_rate, rng)

    return step


def _search(
    model: ForecastModel,
    descent: Descent,
    step: Callable[[float], None],
    judged: Examples,
    plan: Plan,
) -> _Search:
    """Step at a steady rate until the held-out loss stops falling, or half the steps are used."""
    check = partial(judge, model, judged=judged)
    most = math.ceil(plan.steps / 2)
    every = math.ceil(most / _CHECKS)
    average = model.weights
    start = check(average)
    best = start
    best_steps = 0
    for first in track(range(0, most, every), "Training"):
        steps = min(first + every, most)
        for done in range(first, steps):
            step(min((done + 1) / _WARM_UP, 1))
        average = {name: (average[name] + now) / 2 for name, now in descent.weights.items()}
        verdict = check(_part_way(model, average, plan.share))
        if verdict.loss < best.loss:
            best = verdict
            best_steps = steps
        if steps - best_steps >= _PATIENCE * every:
            break
    return _Search(steps, average, start, best)


def _part_way(model: ForecastModel, trained: Weights, share: float) -> Weights:
    """The weights that lie `share` of the way from the model's to the `trained` ones.

    Those of static columns and leading series go the whole way, as pretraining never saw them.
    """
    if share == 1:
        return trained
    moved = {name: old + share * (trained[name] - old) for name, old in model.weights.items()}
    columns = model.builder.columns
    new = set(columns.side) - set(network.pretrained().columns.side) - set(columns.calendar)
    for name, places in network.weights_of_inputs(columns, new).items():
        moved[name][places] = trained[name][places]
    return moved
