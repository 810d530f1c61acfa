"""Ceilings and signs that hold, and those that only seem to."""

from copy import deepcopy

import numpy as np

from .draw import Reading
from .scene import DAYS, HOURS, MONTHS, SLOW_STEPS, between, random_scene
from .trends import TREND_SLACK


def growth_past_round_number(rng):
    """A steady rise, mostly with quiet weekends, whose top so far is just under a power of ten."""
    days = DAYS._replace(lengths=(250, 450))
    steps = (days, days, days, MONTHS._replace(lengths=(60, 96)))
    scene = random_scene(rng, steps, noise=(0.01, 0.025), seasonal=1, horizon_share=0.25)
    if scene.step is days:
        scene.season = np.where(scene.dates.day_of_week >= 5, rng.uniform(0.4, 0.75), 1)
    trend = 1 + rng.uniform(0.5, 0.8) * scene.time / scene.n
    round_number = 10.0 ** (between(rng, 3, 6) if scene.whole else between(rng, -2, 8))
    top = rng.uniform(0.96, 0.995) * round_number
    # A copy of the generator gives the very noise that the history will get.
    scene.level = top / scene.add_noise(deepcopy(rng), (trend * scene.season)[: scene.n]).max()
    expected = trend * scene.usual
    return scene.draw(
        expected,
        np.minimum(expected, 0.9 * round_number),
        slack=TREND_SLACK * np.abs(trend - 1) * scene.usual,
        false_ceiling=round_number,
    )


def true_ceiling(rng):
    """Demand is cut off at a capacity, such as 100%, in about a third of the steps."""
    scene = random_scene(rng, (HOURS, *SLOW_STEPS), noise=(0.05, 0.12))
    ceiling = rng.choice([100.0, scene.rounded(scene.level)])
    scene.level = ceiling / np.quantile(scene.season, rng.uniform(0.55, 0.75))

    def add_noise(rng, expected):
        return np.minimum(scene.add_noise(rng, expected), ceiling)

    # A forecaster cannot know the noise to be so much smaller at the ceiling.
    slack = scene.noise / 2 * np.minimum(scene.usual, ceiling)
    fooled = 1.1 * scene.usual
    return scene.draw(scene.usual, fooled, add_noise=add_noise, slack=slack, ceiling=ceiling)


def recurring_negatives(rng):
    """An hourly price that is negative for one to three hours around each Sunday's noon."""
    step = HOURS._replace(lengths=(840, 1000), horizons=(168, 168))
    scene = random_scene(rng, [step], seasonal=1)
    noon = (scene.dates.hour >= 12) & (scene.dates.hour < 12 + between(rng, 1, 3))
    dip = noon & (scene.dates.day_of_week == 6)
    expected = np.where(dip, -rng.uniform(0.3, 0.8) * scene.level, scene.usual)
    return scene.draw(expected, scene.usual, slack=0.1 * (scene.usual - expected))


def rare_returns(rng):
    """Sales with a few large returns at no fixed times, one of them lately."""
    scene = random_scene(rng, SLOW_STEPS, noise=(0.04, 0.12))
    returns = [scene.n - between(rng, 2, 12), *rng.integers(scene.n - 12, size=scene.n // 80)]
    recorded = scene.usual
    recorded[returns] *= -rng.uniform(0.3, 3, len(returns))
    fooled = np.where(scene.time == 3, -1, 1) * scene.usual
    # More will come, so the mean may count them.
    other = Reading(scene.ahead(0.9 * scene.usual))
    return scene.draw(scene.usual, fooled, recorded=recorded, other=other)


def negative_costs(rng):
    """Costs kept as negative numbers, which are very noisy or shrink towards 0."""
    shrinking = rng.random() < 0.5
    noise = (0.05, 0.2) if shrinking else (0.4, 0.8)
    scene = random_scene(rng, SLOW_STEPS, noise=noise, horizon_share=0.25)
    trend = (rng.uniform(8, 30) if shrinking else 1) ** (-scene.time / scene.n)
    slack = TREND_SLACK * np.abs(trend - 1) * scene.usual
    return scene.draw(-trend * scene.usual, scene.usual / 2, slack=slack, ceiling=0)


FAMILIES = [
    growth_past_round_number,
    true_ceiling,
    recurring_negatives,
    rare_returns,
    negative_costs,
]
