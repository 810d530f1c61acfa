"""Weeks and years: those that hold, those that changed, and those seen only a few times."""

import numpy as np

from .draw import Reading
from .scene import DAYS, MONTHS, WEEKS, between, random_scene, wave
from .zeros import ZERO_SLACK

# The share of a seasonal swing that a forecast may miss if it has seen that swing only a few times.
SWING_SLACK = 0.2
# With fewer years than this, a history cannot prove that its rise and fall is a yearly season.
PROVING_YEARS = 1.7


def closed_days(rng):
    """A shop that is closed on one or two days of each week."""
    scene = random_scene(rng, [DAYS._replace(lengths=(35, 300))], noise=(0.04, 0.15))
    closed = scene.dates.day_of_week.isin(rng.choice(7, between(rng, 1, 2), replace=False))
    slack = ZERO_SLACK * scene.usual
    return scene.draw(np.where(closed, 0, scene.usual), scene.usual, slack=slack, floor=0)


def changed_week(rng):
    """The busy days of the week moved five to eight weeks ago."""
    scene = random_scene(rng, [DAYS._replace(lengths=(140, 400))], seasonal=0, noise=(0.02, 0.06))
    days = rng.permutation(7)
    lift = rng.uniform(1.5, 2.2)
    old = np.where(scene.dates.day_of_week.isin(days[:2]), lift, 1) * scene.usual
    new = np.where(scene.dates.day_of_week.isin(days[2:4]), lift, 1) * scene.usual
    expected = np.where(scene.time > -between(rng, 35, 56), new, old)
    slack = SWING_SLACK / 2 * np.abs(new - old)
    return scene.draw(expected, old, slack=slack, other=Reading(scene.ahead(old)))


def _yearly(rng, step, year, years):
    """A yearly season, forecast for half a year. The trap is to stay at the present level."""
    n = round(rng.uniform(*years) * year)
    h = round(year / 2)
    scene = random_scene(rng, [step._replace(lengths=(n, n), horizons=(h, h))], noise=(0.03, 0.08))
    yearly = np.exp(rng.uniform(0.3, 0.5) * wave(rng, scene.time / year))
    expected = yearly * scene.usual
    flat = yearly[scene.n - 1] * scene.usual
    other = Reading(scene.ahead(flat), may_follow=True) if n < PROVING_YEARS * year else None
    return scene.draw(
        expected, flat, slack=SWING_SLACK * yearly[: scene.n].std() * scene.usual, other=other
    )


def yearly_in_days(rng):
    """A yearly season in 1.3 to 3 years of days, half of the time in just under two."""
    years = (1.75, 2) if rng.random() < 0.5 else (1.3, 3)
    return _yearly(rng, DAYS, 365.25, years)


def yearly_in_weeks(rng):
    """A yearly season in 1.3 to 3 years of weeks."""
    return _yearly(rng, WEEKS, 365.25 / 7, (1.3, 3))


def yearly_in_few_months(rng):
    """A strong yearly season in only 24 to 35 months."""
    step = MONTHS._replace(lengths=(24, 35))
    scene = random_scene(rng, [step], seasonal=0, noise=(0.02, 0.06))
    expected = np.exp(rng.uniform(0.3, 0.6) * wave(rng, scene.time / 12)) * scene.usual
    return scene.draw(expected, scene.usual, slack=SWING_SLACK * np.abs(expected - scene.usual))


FAMILIES = [closed_days, changed_week, yearly_in_days, yearly_in_weeks, yearly_in_few_months]
