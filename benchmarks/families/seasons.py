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


def _yearly_stretch(rng, step, year, days):
    """Two to four years and a half year to come, which holds so many `days` of each year."""
    n = round(rng.uniform(2.2, 4.2) * year)
    h = round(year / 2)
    scene = random_scene(rng, [step._replace(lengths=(n, n), horizons=(h, h))], noise=(0.03, 0.08))
    first = scene.dates[n + h // 4].day_of_year
    into = (scene.dates.day_of_year.to_numpy() - first) % 365
    # A date moves within its week from year to year, so a week at either end is not judged.
    at_edge = (np.minimum(into, 365 - into) <= 7) | (abs(into - days) <= 7)
    return scene, into < days, at_edge


def yearly_rush(rng):
    """Days that sell two to three times as much, for four to six weeks of each year."""
    scene, inside, at_edge = _yearly_stretch(rng, DAYS, 365.25, between(rng, 28, 42))
    rush = rng.uniform(1, 2) * scene.usual
    slack = np.where(at_edge, 1, SWING_SLACK * inside + ZERO_SLACK) * rush
    return scene.draw(scene.usual + inside * rush, scene.usual, slack=slack)


def selling_season(rng):
    """Days or weeks that sell for two to four months of each year, and are 0 otherwise."""
    step, year = [(DAYS, 365.25), (WEEKS, 365.25 / 7)][rng.integers(2)]
    scene, inside, at_edge = _yearly_stretch(rng, step, year, between(rng, 60, 120))
    slack = np.where(at_edge, 1, SWING_SLACK * inside + ZERO_SLACK) * scene.usual
    return scene.draw(inside * scene.usual, 0 * scene.usual, slack=slack, floor=0)


def young_among_seasonal(rng):
    """One item has under a year of months, and the season that all the others have."""
    scene = random_scene(rng, [MONTHS], seasonal=0, noise=(0.02, 0.06))
    season = np.exp(rng.uniform(0.3, 0.5) * wave(rng, scene.time / 12))
    expected = rng.uniform(0.5, 2, (between(rng, 5, 8), 1)) * season * scene.usual
    recorded = expected.copy()
    recorded[0, scene.time <= -between(rng, 3, 9)] = np.nan
    fooled = expected.copy()
    fooled[0] = expected[0, scene.n - 1]
    return scene.draw(expected, fooled, recorded=recorded, slack=scene.noise * expected)


FAMILIES = [
    closed_days,
    changed_week,
    yearly_in_days,
    yearly_in_weeks,
    yearly_in_few_months,
    yearly_rush,
    selling_season,
    young_among_seasonal,
]
