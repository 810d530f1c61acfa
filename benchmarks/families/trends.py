"""Trends that go on, turn or end. A forecast may damp a trend, but must follow most of it."""

import numpy as np

from .draw import Reading
from .scene import DAYS, MONTHS, QUARTERS, SLOW_STEPS, WEEKS, between, random_scene

# The share of a long trend's change over the horizon that a forecast may miss.
TREND_SLACK = 0.35
# The same for a trend that is young.
YOUNG_TREND_SLACK = 0.5


def _trending_scene(rng, steps=(*SLOW_STEPS, QUARTERS), horizon_share=0.25):
    return random_scene(rng, steps, noise=(0.01, 0.035), horizon_share=horizon_share)


def _following(scene, trend, share=TREND_SLACK, fooled=None, **demands):
    """A draw whose trend is 1 at the end of the history. Unless given, the trap is to stay flat."""
    slack = share * np.abs(trend - 1) * scene.usual
    fooled = scene.usual if fooled is None else fooled * scene.usual
    return scene.draw(trend * scene.usual, fooled, slack=slack, **demands)


def steady_growth(rng):
    """A straight rise, with any season growing in step."""
    scene = _trending_scene(rng)
    return _following(scene, 1 + rng.uniform(0.7, 0.9) * scene.time / scene.n)


def growth_for_a_year(rng):
    """Just over a year of rising days, which must not be taken for a yearly season."""
    scene = _trending_scene(rng, [DAYS._replace(lengths=(365, 460))])
    return _following(scene, 1 + rng.uniform(0.4, 0.7) * scene.time / scene.n)


def exponential_growth(rng):
    """Growth at a steady rate, by 4 to 30 times over the history."""
    scene = _trending_scene(rng, horizon_share=0.15)
    return _following(scene, rng.uniform(4, 30) ** (scene.time / scene.n))


def steady_decay(rng):
    """Decay at a steady rate, by 4 to 20 times over the history. It never passes 0."""
    scene = _trending_scene(rng)
    return _following(scene, rng.uniform(4, 20) ** (-scene.time / scene.n), floor=0)


def _turning(rng, earlier, later):
    """A slope for four fifths of the history, then another. Both are shares a fifth."""
    steps = (DAYS, WEEKS, MONTHS._replace(lengths=(60, 84)))
    scene = _trending_scene(rng, steps, horizon_share=0.2)
    fifths = scene.time / scene.h
    at_turn = 1 - later
    trend = np.where(fifths > -1, 1 + later * fifths, at_turn * (1 + earlier * (fifths + 1)))
    return _following(scene, trend, YOUNG_TREND_SLACK, fooled=1 + earlier * fifths)


def rise_then_fall(rng):
    """A long rise, then a steady fall for the last fifth of the history, which goes on."""
    return _turning(rng, rng.uniform(0.08, 0.17), -rng.uniform(0.2, 0.4))


def fall_then_rise(rng):
    """A long fall, then a steady rise for the last fifth of the history, which goes on."""
    return _turning(rng, -rng.uniform(0.1, 0.3), rng.uniform(0.25, 0.4))


def saturation(rng):
    """An S-shaped rise that has been level for the last quarter of the history or more."""
    scene = _trending_scene(rng, SLOW_STEPS)
    elapsed = 1 + scene.time / scene.n
    trend = 0.1 + 0.9 / (1 + np.exp(-(elapsed - rng.uniform(0.3, 0.45)) / 0.07))
    # What has grown once may grow again.
    other = Reading(scene.ahead(elapsed * scene.usual))
    slack = TREND_SLACK / 2 * (elapsed - 1) * scene.usual
    return scene.draw(trend * scene.usual, elapsed**1.5 * scene.usual, slack=slack, other=other)


def launch(rng):
    """Sales that have climbed from nothing for 12 to 30 steps, perhaps after zeros, and go on."""
    age = between(rng, 12, 30)
    length = age + rng.choice([0, between(rng, 5, 40)])
    young = {"lengths": (length, length), "horizons": (age // 2, age // 2)}
    steps = [step._replace(**young) for step in SLOW_STEPS]
    scene = random_scene(rng, steps, seasonal=0, noise=(0.02, 0.06))
    return _following(scene, np.maximum(1 + scene.time / age, 0), YOUNG_TREND_SLACK, floor=0)


FAMILIES = [
    steady_growth,
    growth_for_a_year,
    exponential_growth,
    steady_decay,
    rise_then_fall,
    fall_then_rise,
    saturation,
    launch,
]
