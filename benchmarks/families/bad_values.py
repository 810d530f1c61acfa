"""Values and spells that say nothing of the future, and a peak that does."""

import numpy as np

from .draw import Reading
from .scene import (
    DAYS,
    HOURS,
    MONTHS,
    SLOW_STEPS,
    WEEKS,
    between,
    log_uniform,
    poisson,
    random_scene,
    up_or_down,
)

# The share of the way to a doubtful last value that a median may lean.
DOUBT_SLACK = 0.03


def _odd_last_value(scene, factor, believable, must_cover):
    """The last value is off by `factor`, and a real change by `believable` is the other reading."""
    recorded = np.where(scene.time == 0, factor, 1) * scene.usual
    other = Reading(scene.ahead(believable * scene.usual), must_cover=must_cover)
    slack = DOUBT_SLACK * abs(believable - 1) * scene.usual
    fooled = factor * scene.usual
    return scene.draw(scene.usual, fooled, recorded=recorded, slack=slack, other=other)


def partly_booked(rng):
    """The last period is 25 to 55% booked. The interval must allow that the fall is real."""
    scene = random_scene(rng, SLOW_STEPS, noise=(0.02, 0.06))
    factor = rng.uniform(0.25, 0.55)
    return _odd_last_value(scene, factor, factor, must_cover=True)


def last_value_multiplied(rng):
    """The last value is two to four times too high. The interval must allow that it is real."""
    scene = random_scene(rng, noise=(0.02, 0.06))
    factor = rng.uniform(2, 4)
    return _odd_last_value(scene, factor, factor, must_cover=True)


def unit_slip(rng):
    """The last value is in the wrong units, by 100 or 1,000 either way."""
    factor = rng.choice([1e-3, 1e-2, 1e2, 1e3])
    return _odd_last_value(random_scene(rng), factor, min(factor, 4), must_cover=False)


def bad_recent_value(rng):
    """The second or third value from the end is wrong, and those after it are usual."""
    scene = random_scene(rng)
    factor = up_or_down(rng, 2.5, 30)
    recorded = np.where(scene.time == -between(rng, 1, 2), factor, 1) * scene.usual
    # It may happen again, so the mean may lean a little that way.
    other = Reading(scene.ahead(np.clip(factor, 0.9, 1.2) * scene.usual))
    return scene.draw(scene.usual, (2 + factor) / 3 * scene.usual, recorded=recorded, other=other)


def huge_old_value(rng):
    """One value, anywhere but at the end, is 100 to 20,000 times too high."""
    scene = random_scene(rng)
    recorded = scene.usual
    recorded[rng.integers(scene.n - 3)] *= log_uniform(rng, 100, 20_000)
    fooled = np.full(len(recorded), recorded[: scene.n].mean() + scene.level / 2)
    return scene.draw(scene.usual, fooled, recorded=recorded)


def scattered_bad_values(rng):
    """About one value in thirty is a zero, or has its decimal point one place out."""
    scene = random_scene(rng, (HOURS, *SLOW_STEPS))
    bad = rng.choice(scene.n - 3, max(2, scene.n // 30), replace=False)
    recorded = scene.usual
    recorded[bad] *= rng.choice([0, 0.1, 10], len(bad))
    fooled = np.where(scene.time == 3, 3, 1) * scene.usual
    other = Reading(scene.ahead(1.4 * scene.usual))
    return scene.draw(scene.usual, fooled, recorded=recorded, other=other)


def bulk_orders(rng):
    """A few units a step, and three to five bulk orders, no two at the same point of the year."""
    scene = random_scene(rng, (WEEKS, MONTHS), seasonal=0)
    scene.level = rng.uniform(3, 10)
    scene.whole = True
    year = 12 if scene.step is MONTHS else 52
    places = rng.choice(year, between(rng, 3, 5), replace=False)
    recorded = scene.usual
    for place in places:
        recorded[rng.choice(np.arange(place, scene.n, year))] *= rng.uniform(7, 12)
    fooled = np.where(scene.time == 4, 4.5, 1) * scene.usual
    # Such orders will come again, so the mean may count them.
    other = Reading(scene.ahead(2 * scene.usual))
    return scene.draw(scene.usual, fooled, recorded=recorded, add_noise=poisson, other=other)


def one_off_peak(rng):
    """One month of the last year had a peak, which the three or more years before did not."""
    scene = random_scene(rng, [MONTHS])
    when = -between(rng, 2, 11)
    factor = rng.uniform(1.8, 4)
    recorded = np.where(scene.time == when, factor, 1) * scene.usual
    fooled = np.where(scene.time == when + 12, factor, 1) * scene.usual
    # Another may come, in that month or in any.
    other = Reading(scene.ahead(fooled + 0.1 * scene.usual))
    return scene.draw(scene.usual, fooled, recorded=recorded, other=other)


def recurring_peak(rng):
    """One month, mostly December, has had a peak in each of three to six years."""
    scene = random_scene(rng, [MONTHS._replace(lengths=(36, 72))])
    month = 12 if rng.random() < 0.6 else between(rng, 1, 11)
    expected = np.where(scene.dates.month == month, rng.uniform(2, 5), 1) * scene.usual
    return scene.draw(expected, scene.usual, slack=0.05 * (expected - scene.usual))


def past_promotions(rng):
    """Two to four promotions of some days at no fixed times. The last ended within two weeks."""
    scene = random_scene(rng, [DAYS._replace(lengths=(120, 400))])
    ends = [-between(rng, 3, 14), *-rng.integers(25, scene.n - 10, between(rng, 1, 3))]
    lift = np.ones(len(scene.time))
    for end in ends:
        lift[(end - between(rng, 3, 7) < scene.time) & (scene.time <= end)] = rng.uniform(1.6, 3)
    other = Reading(scene.ahead(1.5 * scene.usual))
    return scene.draw(scene.usual, 1.3 * scene.usual, recorded=lift * scene.usual, other=other)


def _odd_spell(scene, first, last, factor):
    """From one time to another the level is off by `factor`, and the daily profile is flatter."""
    odd = (first <= scene.time) & (scene.time <= last)
    disturbed = factor * scene.level * np.sqrt(scene.season)
    recorded = np.where(odd, disturbed, scene.usual)
    halfway = (scene.usual + disturbed) / 2
    other = Reading(scene.ahead(halfway))
    return scene.draw(scene.usual, halfway, recorded=recorded, other=other)


def odd_day(rng):
    """Hourly data with one odd day, which ended from six hours to six days ago."""
    scene = random_scene(rng, [HOURS._replace(lengths=(380, 490))], seasonal=1)
    last = -round(log_uniform(rng, 6, 144))
    return _odd_spell(scene, last - 23, last, up_or_down(rng, 1.8, 3))


def odd_week(rng):
    """Hourly data with quiet weekends, and an odd week that ended one to three days ago."""
    scene = random_scene(rng, [HOURS._replace(lengths=(840, 1000))], seasonal=1)
    scene.season *= np.where(scene.dates.day_of_week >= 5, rng.uniform(0.6, 0.9), 1)
    last = -between(rng, 24, 72)
    return _odd_spell(scene, last - 167, last, up_or_down(rng, 1.8, 2.5))


FAMILIES = [
    partly_booked,
    last_value_multiplied,
    unit_slip,
    bad_recent_value,
    huge_old_value,
    scattered_bad_values,
    bulk_orders,
    one_off_peak,
    recurring_peak,
    past_promotions,
    odd_day,
    odd_week,
]
