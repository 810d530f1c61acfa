"""Zeros that last, zeros that end, and sellers so slow that most steps are zeros."""

from dataclasses import replace

import numpy as np

from .draw import Reading
from .scene import DAYS, MONTHS, SLOW_STEPS, WEEKS, between, log_uniform, poisson, random_scene

# What a forecast of a step that is surely 0 may be, as a share of the sales at other times.
ZERO_SLACK = 0.03
# A total of means may miss by this share, besides the error of sampling.
TOTAL_SLACK = 0.1
# It may miss by this many standard errors of the history's own total.
TOTAL_ERRORS = 2.5


def dead_product(rng):
    """Steady sales, then only zeros for a fifth to a third of the history."""
    steps = (DAYS._replace(lengths=(270, 450), horizons=(28, 56)), WEEKS, MONTHS)
    scene = random_scene(rng, steps, noise=(0.05, 0.2))
    alive = scene.time <= -between(rng, scene.n // 5, scene.n // 3)
    slack = ZERO_SLACK * scene.usual
    return scene.draw(np.where(alive, scene.usual, 0), 0.16 * scene.usual, slack=slack, floor=0)


def off_season(rng):
    """A product that has sold for part of each of three or more years, and is about to again."""
    steps = (WEEKS._replace(lengths=(170, 260), horizons=(26, 26)), MONTHS)
    scene = random_scene(rng, steps, seasonal=0, noise=(0.05, 0.12))
    year = 12 if scene.step is MONTHS else 365.25 / 7
    opening = rng.uniform(0.1, 0.25)
    duration = rng.uniform(0.3, 0.5)
    progress = (scene.time / year - opening) % 1 / duration
    expected = scene.level * np.where(progress < 1, np.sin(np.pi * progress), 0)
    slack = 0.1 * expected + ZERO_SLACK * scene.usual
    return scene.draw(expected, 0 * expected, slack=slack, floor=0)


def zeros_before_launch(rng):
    """Steady sales for 6 to 20 steps, in a table that holds 0 for all the time before them."""
    scene = random_scene(rng, SLOW_STEPS, seasonal=0)
    launched = scene.time > -between(rng, 6, 20)
    slack = scene.noise * scene.usual
    return scene.draw(scene.usual, 1.5 * scene.usual, recorded=launched * scene.usual, slack=slack)


def _out_of_stock(scene, spells):
    """Nothing sold in each spell, which is its last time and its length. Stock is back."""
    recorded = scene.usual
    for last, length in spells:
        recorded[(last - length < scene.time) & (scene.time <= last)] = 0
    # Stock may run out again, so the interval may reach 0 and the mean may be lower.
    other = Reading(scene.ahead(0.4 * scene.usual))
    return scene.draw(scene.usual, 0.6 * scene.usual, recorded=recorded, other=other, floor=0)


def past_stockouts(rng):
    """Two to four short stock-outs, the last over for ten steps or more."""
    scene = random_scene(rng, (DAYS, WEEKS), noise=(0.04, 0.12))
    ends = -rng.integers(10, scene.n - 10, between(rng, 2, 4))
    return _out_of_stock(scene, [(end, between(rng, 2, scene.n // 20)) for end in ends])


def stockout_just_ended(rng):
    """A stock-out of 3 to 14 steps, and then two to five steps of usual sales."""
    scene = random_scene(rng, (DAYS, WEEKS), noise=(0.04, 0.12))
    length = between(rng, 3, min(14, scene.n // 10))
    return _out_of_stock(scene, [(-between(rng, 2, 5), length)])


def long_halt_just_ended(rng):
    """Little or nothing sold for 40 to 120 days, and then 3 to 14 days of usual sales."""
    scene = random_scene(rng, (DAYS._replace(lengths=(300, 600)),), noise=(0.04, 0.12))
    last = -between(rng, 3, 14)
    is_halted = (last - between(rng, 40, 120) < scene.time) & (scene.time <= last)
    recorded = scene.usual * np.where(is_halted, rng.choice([0, 0.005, 0.1]), 1)
    other = Reading(scene.ahead(0.4 * scene.usual))
    return scene.draw(scene.usual, 0.6 * scene.usual, recorded=recorded, other=other, floor=0)


def _sparse_panel(rng, lengths, counts, order_size=1.0):
    """Products with 0.03 to 0.8 orders a step, of this many units on average."""
    steps = [step._replace(lengths=lengths) for step in (DAYS, WEEKS, MONTHS)]
    scene = random_scene(rng, steps, seasonal=0)
    scene.whole = True
    rates = log_uniform(rng, 0.06, 0.4) * log_uniform(rng, 0.5, 2, (between(rng, *counts), 1))
    expected = order_size * rates * scene.season

    def add_noise(rng, expected):
        orders = poisson(rng, expected / order_size)
        return orders + poisson(rng, orders * (order_size - 1))

    n_orders = rates.sum() * scene.n
    return scene.draw(
        expected,
        1.6 * expected,
        add_noise=add_noise,
        # One standard error of each product's own mean.
        slack=order_size * np.sqrt(rates / scene.n) * scene.season,
        floor=0,
        total_tolerance=TOTAL_SLACK + TOTAL_ERRORS / np.sqrt(n_orders),
    )


def slow_sellers(rng):
    """A panel of slow sellers, whose means must add up to what sells."""
    return _sparse_panel(rng, lengths=(60, 100), counts=(15, 20))


def new_slow_sellers(rng):
    """The same with only 15 to 30 steps of history."""
    return _sparse_panel(rng, lengths=(15, 30), counts=(30, 40))


def untrained_slow_sellers(rng):
    """Slow sellers, forecast with no adapting."""
    return replace(slow_sellers(rng), options={"max_steps": 0})


def lumpy_sellers(rng):
    """Rare orders of 5 to 50 units each."""
    size = log_uniform(rng, 5, 50)
    return _sparse_panel(rng, lengths=(50, 80), counts=(10, 15), order_size=size)


FAMILIES = [
    dead_product,
    off_season,
    zeros_before_launch,
    past_stockouts,
    stockout_just_ended,
    long_halt_just_ended,
    slow_sellers,
    new_slow_sellers,
    untrained_slow_sellers,
    lumpy_sellers,
]
