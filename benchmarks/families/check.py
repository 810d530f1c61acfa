"""Whether a forecast of a draw is right.

A forecast is compared with the distribution of the true process, not with one future, so luck
plays no part. Each step has a tolerance: 1.5 standard deviations of the true noise, 2% of the true
value, and the draw's slack.
"""

import numpy as np

# The tolerance holds this many standard deviations of the true noise.
NOISE_ALLOWED = 1.5
# It also holds this share of the true value, which no planner would call an error.
SHARE_ALLOWED = 0.02
# The noise of counts is taken to be at least what rounding can do.
ROUNDING = 0.5
# The median must be within the tolerance over each third of the horizon, and this many at any step.
STEP_TOLERANCES = 2
# An 80% interval may be this many tolerances wide, which is about three times the true one.
WIDTH_TOLERANCES = 5
# With a second reading it may be wider by this many times the gap between the two.
WIDTH_GAPS = 1.5
# A 95% interval must hold at least this share of the true futures.
LEAST_COVERAGE = 0.65
# Where it must allow two readings, it must span this share of the gap between them at first.
LEAST_SPAN = 0.5
# A bound within this many tolerances of a value counts as on it.
NEAR = 0.1


def faults(draw, forecast):
    """The names of the checks that a forecast fails. A right forecast has none."""
    if not np.isfinite(forecast).all():
        return ["not finite"]
    futures = draw.futures()
    truth = np.median(futures, axis=0)
    noise = futures.std(axis=0)
    if draw.whole:
        noise = np.maximum(noise, ROUNDING)
    tolerance = NOISE_ALLOWED * noise + SHARE_ALLOWED * np.abs(truth) + draw.slack
    other = draw.other.expected if draw.other else truth
    allowed_width = WIDTH_TOLERANCES * tolerance + WIDTH_GAPS * np.abs(other - truth)
    passed = {
        "median": _median_is_near(draw, forecast, truth, tolerance),
        "mean": _mean_is_near(draw, forecast, futures.mean(axis=0), tolerance),
        "too wide": _within(forecast.high80 - forecast.low80, allowed_width),
        "too sure": _covers_the_truth(draw, forecast, futures, NEAR * tolerance),
        "one reading": _allows_both_readings(draw, forecast, truth),
        "limits": _respects_limits(draw, forecast, NEAR * tolerance),
    }
    return [name for name, right in passed.items() if not right]


def _within(amount, allowed):
    """Whether each series keeps to its allowance on average. Both are (series, steps)."""
    return np.all(amount.mean(axis=1) <= allowed.mean(axis=1))


def _outside(values, one_end, other_end):
    """How far values lie outside a range."""
    low = np.minimum(one_end, other_end)
    high = np.maximum(one_end, other_end)
    return np.abs(values - np.clip(values, low, high))


def _thirds(h):
    return np.array_split(np.arange(h), 3)


def _median_is_near(draw, forecast, truth, tolerance):
    may_follow = draw.other and draw.other.may_follow
    error = _outside(forecast.median, truth, draw.other.expected if may_follow else truth)
    if np.any(error > STEP_TOLERANCES * tolerance):
        return False
    return all(_within(error[:, steps], tolerance[:, steps]) for steps in _thirds(draw.h))


def _mean_is_near(draw, forecast, true_mean, tolerance):
    if draw.total_tolerance is not None:
        return abs(forecast.mean.sum() / true_mean.sum() - 1) <= draw.total_tolerance
    other = draw.other.expected if draw.other else true_mean
    return _within(_outside(forecast.mean, true_mean, other), tolerance)


def _covers_the_truth(draw, forecast, futures, margin):
    if draw.other and draw.other.must_cover and draw.other.may_follow:
        # Neither reading has the better claim, so `_allows_both_readings` treats them alike.
        return True
    held = (forecast.low95 - margin <= futures) & (futures <= forecast.high95 + margin)
    return np.all(held.mean(axis=(0, 2)) >= LEAST_COVERAGE)


def _allows_both_readings(draw, forecast, truth):
    if not (draw.other and draw.other.must_cover):
        return True
    first = _thirds(draw.h)[0]
    readings = (truth, draw.other.expected)
    missed = sum(_outside(reading, forecast.low95, forecast.high95) for reading in readings)
    gap = np.abs(draw.other.expected - truth)
    return _within(missed[:, first], (1 - LEAST_SPAN) * gap[:, first])


def _respects_limits(draw, forecast, margin):
    margin = margin.mean(axis=1, keepdims=True)
    return (
        np.all(forecast.low95 >= draw.floor - margin)
        and np.all(forecast.high95 <= draw.ceiling + margin)
        and np.any(forecast.high80 > draw.false_ceiling + margin)
    )
