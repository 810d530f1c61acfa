"""Training the poster's network: until held-out data say stop, and then on those data too."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace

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
# The windows of one step, for one series and for a vector.
_WINDOWS = 64
_VECTOR_WINDOWS = 16
# The most windows that the held-out loss is taken on, for each window of a step.
_JUDGED = 16
# The held-out loss is checked every so many steps.
_CHECK_EVERY = 50
# The search stops after this many steps without a gain.
_PATIENCE = 300
# The held-out loss is noisy: a later state this close to the best is taken as no worse.
_TOLERANCE = 0.03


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

    def step(trainer: Descent, share_of_rate: float, hold_out: bool) -> None:
        chosen = rng.integers(len(windows.ends), size=_batch(windows))
        examples, held = windows.examples(chosen, rng)
        if hold_out:
            examples = examples._replace(weights=np.where(held, 0, examples.weights))
        if model.builder.members == 1:
            examples = stretched(examples, rng)
        trainer.step(examples, _RATE * share_of_rate, rng)

    decay = _LARGEST_DECAY * min(_SCARCE_VALUES / values, 1) ** 0.5
    trainer: Descent = training.trainer(
        model.weights, model.sizes, beta, decay, settings.latent_noise, _BIAS_RATE
    )
    most = min(settings.max_steps, int(_STEPS * values**0.5))
    with serial_blas():
        trainer, steps, verdict = _search(
            trainer, step, lambda t: training.judge(model, t.weights, judged), (most + 1) // 2
        )
        more = min(max(steps, most // 4), most - steps)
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
) -> tuple[Descent, int, Verdict]:
    """The trainer as it was when the held-out loss was last near its lowest, with its steps."""
    lowest = np.inf
    best = (copy(trainer), 0, judge(trainer))
    for first in track(range(0, most, _CHECK_EVERY), "Training"):
        steps = min(first + _CHECK_EVERY, most)
        for done in range(first, steps):
            step(trainer, min((done + 1) / _WARM_UP, 1), True)
        verdict = judge(trainer)
        lowest = min(verdict.loss, lowest)
        if verdict.loss <= (1 + _TOLERANCE) * lowest:
            best = (copy(trainer), steps, verdict)
        _, best_steps, _ = best
        if steps - best_steps >= _PATIENCE:
            break
    return best


def _batch(windows: Windows) -> int:
    return _WINDOWS if windows.features.builder.members == 1 else _VECTOR_WINDOWS
