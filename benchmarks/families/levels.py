"""Real changes of level, and histories in which nothing changes."""

from dataclasses import replace

import numpy as np

from .draw import Draw, Reading
from .scene import (
    DAYS,
    HOURS,
    MONTHS,
    QUARTERS,
    SLOW_STEPS,
    WEEKS,
    between,
    log_uniform,
    random_scene,
    up_or_down,
)

# The share of a recent shift that a forecast may give back.
SHIFT_SLACK = 0.15


def _shifted(scene, usual, steps_ago, factor):
    expected = np.where(scene.time > -steps_ago, factor, 1) * usual
    slack = SHIFT_SLACK * np.abs(expected - usual)
    return scene.draw(expected, usual, slack=slack, other=Reading(scene.ahead(usual)))


def level_shift(rng):
    """The level moved 6 to 12 steps ago. Hours are left out, where that may be an odd day."""
    scene = random_scene(rng, SLOW_STEPS, noise=(0.02, 0.06))
    return _shifted(scene, scene.usual, between(rng, 6, 12), up_or_down(rng, 1.35, 3))


def one_shop_shifts(rng):
    """Of three to five shops of different sizes, one moved to a new level 8 to 14 steps ago."""
    steps = [DAYS._replace(lengths=(70, 120)), WEEKS, MONTHS]
    scene = random_scene(rng, steps, noise=(0.02, 0.06))
    sizes = log_uniform(rng, 1, 100, (between(rng, 3, 5), 1))
    factors = np.ones_like(sizes)
    factors[rng.integers(len(sizes))] = up_or_down(rng, 1.5, 3)
    return _shifted(scene, sizes * scene.usual, between(rng, 8, 14), factors)


def fresh_shift(rng):
    """The last two or three values are at a new level, which is as likely to last as not."""
    scene = random_scene(rng, SLOW_STEPS, noise=(0.02, 0.05))
    factor = up_or_down(rng, 1.6, 3)
    shifted = np.where(scene.time > -between(rng, 2, 3), factor, 1) * scene.usual
    truth, other = rng.permutation([shifted, scene.usual])
    reading = Reading(scene.ahead(other), must_cover=True, may_follow=True)
    # The trap is to take the shift for the start of a trend.
    fooled = factor**2 * scene.usual
    # So few values show the new level only to within about their noise.
    slack = scene.noise * np.maximum(shifted, scene.usual)
    return scene.draw(truth, fooled, recorded=shifted, slack=slack, other=reading)


def changed_units(rng):
    """The units changed for good, by 10 to 1,000 either way, in the middle third of the history."""
    scene = random_scene(rng, SLOW_STEPS)
    scene.whole = False
    before = scene.time <= -between(rng, scene.n // 3, 2 * scene.n // 3)
    factor = rng.choice([1e-3, 1e-2, 0.1, 10, 100, 1e3])
    recorded = np.where(before, factor, 1) * scene.usual
    return scene.draw(scene.usual, (1 + factor) / 2 * scene.usual, recorded=recorded)


def pure_noise(rng):
    """Independent values around a level, which may be 0. The trap is to find a pattern."""
    scene = random_scene(rng, seasonal=0, noise=(0.05, 0.25))
    spread = scene.noise * scene.level
    expected = scene.usual * rng.choice([0, 1, 1])

    def add_noise(rng, expected):
        return rng.normal(expected, spread)

    fooled = expected + 2 * spread * rng.choice([-1, 1], len(expected))
    return scene.draw(expected, fooled, add_noise=add_noise)


def random_walk(rng):
    """A price that wanders. The trap is to carry a run of its steps on."""
    scene = random_scene(rng, (DAYS._replace(freq="B"), WEEKS, MONTHS), noise=(0.005, 0.03))
    walk = scene.level * np.exp(rng.normal(0, scene.noise, (1, scene.n)).cumsum(axis=1))

    def process(rng, shape):
        return walk[0, -1] * np.exp(rng.normal(0, scene.noise, shape).cumsum(axis=-1))

    drift = rng.choice([-1.5, 1.5]) * scene.noise
    fooled = walk[0, -1] * np.exp(drift * scene.ahead(scene.time))
    return Draw(scene.dates[: scene.n], walk, process, fooled)


def short_history(rng):
    """Only 6 to 14 values around a level."""
    short = {"lengths": (6, 14), "horizons": (3, 6)}
    steps = [step._replace(**short) for step in (*SLOW_STEPS, QUARTERS)]
    scene = random_scene(rng, steps, seasonal=0, noise=(0.03, 0.12))
    # Two standard errors of a mean of so few.
    slack = 2 * scene.noise / np.sqrt(scene.n) * scene.usual
    return scene.draw(scene.usual, scene.usual * (1 + 0.2 * scene.time), slack=slack)


def gaps(rng):
    """A seasonal series that lacks a fifth of its rows, and a whole stretch not long ago."""
    steps = (HOURS, DAYS, MONTHS._replace(lengths=(72, 120)))
    scene = random_scene(rng, steps, seasonal=1, noise=(0.02, 0.06))
    absent = rng.random(scene.n) < 0.2
    end = scene.n - between(rng, 2, 10)
    absent[end - between(rng, scene.n // 15, scene.n // 6) : end] = True
    absent[[0, -1]] = False
    # The trap is to read absent rows as zeros.
    draw = scene.draw(scene.usual, 0.7 * scene.usual)
    return replace(draw, values=np.where(absent, np.nan, draw.values))


FAMILIES = [
    level_shift,
    one_shop_shifts,
    fresh_shift,
    changed_units,
    pure_noise,
    random_walk,
    short_history,
    gaps,
]
