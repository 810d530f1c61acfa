"""Training the poster's network: until held-out data say stop, and then on those data too."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from narrows.compute import serial_blas
from narrows.forecasting import training
from narrows.forecasting._model import ForecastModel
from narrows.forecasting._settings import Settings
from narrows.forecasting.paper._windows import Windows, stretched
from narrows.forecasting.training import Descent, Examples, Verdict
from narrows.progress import track

# The highest learning rate.
_RATE = 6e-3
# Biases learn this many times as fast, and do not decay, so that they carry what is constant.
_BIAS_RATE = 3
# AdamW's decay of the other weights, where data are scarce.
_LARGEST_DECAY = 0.5
# With more values than this, the decay falls as the root of their count.
_SCARCE_VALUES = 7_000
# The learning rate rises over this many steps.
_WARM_UP = 30
# The most steps, for each square root of the count of values.
_STEPS = 40
# And for each value, since the few held-out values of a short series can fail to show overfitting.
_STEPS_A_VALUE = 1.3
# The windows of one step, for one series and for a vector.
_WINDOWS = 64
_VECTOR_WINDOWS = 16
# The most windows that the held-out loss is taken on, for each window of a step.
_JUDGED = 16
# The held-out loss is checked at least every so many steps.
_CHECK_EVERY = 50
# Few values are soon learned by heart, so there is at most a step between checks for this many.
_VALUES_PER_CHECKED_STEP = 16
# The search stops after this many checks without a gain.
_PATIENCE = 6
# Beyond as many steps as the search found useful, the finish takes at most one for this many.
_VALUES_PER_UNCHECKED_STEP = 3
# The held-out loss is noisy: a later state this close to the best is taken as no worse.
_TOLERANCE = 0.03
# A held-out loss that has risen to this many times its lowest shows learning by heart.
_RISEN = 1.5
# Scarce data with no stretching to hinder that then get a finish of this share of the search.
_BRIEF_FINISH = 0.25


class _Search(NamedTuple):
    """The trainer as it was when the held-out loss was last near its lowest, with its steps."""

    trainer: Descent
    steps: int
    verdict: Verdict
    overfits_later: bool = False


def draw_judged(windows: Windows, rng: np.random.Generator) -> Examples | None:
    """The held-out examples; None unless there are some, and others to train on."""
    held = windows.before_held_out
    if len(held) in (0, len(windows.ends)):
        return None
    chosen = rng.permutation(held)[: _JUDGED * _batch(windows)]
    judged = training.held_part(*windows.examples(chosen, rng))
    return judged if judged.weights.any() else None


def train(
    model: ForecastModel,
    windows: Windows,
    judged: Examples,
    settings: Settings,
    beta: float,
    values: int,
    rng: np.random.Generator,
) -> tuple[ForecastModel, int]:
    """The trained model, and the steps behind its weights."""
    by_range = not windows.features.builder.gain

    def step(trainer: Descent, share_of_rate: float, hold_out: bool) -> None:
        chosen = rng.integers(len(windows.ends), size=_batch(windows))
        examples, held = windows.examples(chosen, rng)
        if hold_out:
            examples = examples._replace(weights=np.where(held, 0, examples.weights))
        if by_range:
            examples = stretched(examples, rng)
        trainer.step(examples, _RATE * share_of_rate, rng)

    def judge(trainer: Descent) -> Verdict:
        return training.judge(model, trainer.weights, judged)

    decay = _LARGEST_DECAY * min(_SCARCE_VALUES / values, 1) ** 0.5
    trainer: Descent = training.trainer(
        model.weights, model.sizes, beta, decay, settings.latent_noise, _BIAS_RATE
    )
    most = min(settings.max_steps, int(_STEPS * values**0.5), int(_STEPS_A_VALUE * values))
    every = min(values // _VALUES_PER_CHECKED_STEP, _CHECK_EVERY)
    shortest_finish = min(most // 4, values // _VALUES_PER_UNCHECKED_STEP)
    with serial_blas():
        trainer, steps, verdict, overfits = _search(trainer, step, judge, (most + 1) // 2, every)
        more = min(max(steps, shortest_finish), most - steps)
        if overfits and not by_range and values < _SCARCE_VALUES:
            more = max(int(_BRIEF_FINISH * steps), 1)
        for done in track(range(more), "Finishing"):
            step(trainer, 1 - done / more, hold_out=False)
    if settings.calibrate:
        model = replace(model, factors=training.calibration_factors(verdict.scores))
    return replace(model, weights=trainer.weights), steps + more


def _search(
    trainer: Descent,
    step: Callable[[Descent, float, bool], None],
    judge: Callable[[Descent], Verdict],
    most: int,
    every: int,
) -> _Search:
    """Step at a steady rate, with a check after `every` so many, until that gains no more."""
    lowest = np.inf
    best = _Search(copy(trainer), 0, judge(trainer))
    for first in track(range(0, most, every), "Training"):
        steps = min(first + every, most)
        for done in range(first, steps):
            step(trainer, min((done + 1) / _WARM_UP, 1), True)
        verdict = judge(trainer)
        lowest = min(verdict.loss, lowest)
        if verdict.loss <= (1 + _TOLERANCE) * lowest:
            best = _Search(copy(trainer), steps, verdict)
        if steps - best.steps >= _PATIENCE * every:
            break
    return best._replace(overfits_later=verdict.loss > _RISEN * lowest)


def _batch(windows: Windows) -> int:
    return _WINDOWS if windows.features.builder.members == 1 else _VECTOR_WINDOWS
