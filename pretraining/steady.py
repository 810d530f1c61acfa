"""Steady series: a plain trend, a fixed season and simple noise, as sales and loads often are.

They teach the network to trust a clear pattern, and a clear break in one. `n` is the length and
`m` the season.
"""

import numpy as np
from scipy.special import expit

from pretraining import components
from pretraining.draws import Draws, Floats, remember


def steady_series(d: Draws, n: int, m: int, step: str) -> Floats:
    """`step` is the name of the series' kind, such as "daily"."""
    if d.chance(0.04):  # A balance that is drawn down, through 0.
        line = n * d.uniform(0.6, 0.98) - np.arange(n)
        return line + d.log(0.1, 10) * d.normal(n)
    trend = _trend(d, n)
    factors = _seasons(d, n, m, step)
    y = trend * factors if d.chance(0.8) else trend + (factors - 1) * np.median(trend)
    size = abs(y).mean() + 1e-9
    spread = d.log(0.007, 0.2) if d.chance(0.85) else d.log(1e-4, 0.01) * d.chance(0.5)
    if d.chance(0.25):
        y = y * np.exp(spread * d.log(0.2, 1.5) * d.wander(n, max(m, 4) * d.log(0.3, 10)))
    if d.chance(0.15):
        return d.rng.poisson(np.maximum(y / size, 0) * d.log(3, 1_000)).astype(float)
    errors = spread * (d.normal(n) if d.chance(0.7) else remember(d.heavy(n), d.log(0.3, 3)))
    if d.chance(0.75):
        return y * np.exp(errors)
    return y + errors * size


def _trend(d: Draws, n: int) -> Floats:
    """Flat, a line, a turn, growth, decay, saturation or a launch."""
    time = np.arange(n) / max(n, 24)
    kind = d.uniform()
    if kind < 0.3:
        return np.ones(n)
    if kind < 0.43:
        return 1 + d.log(0.1, 10) * time
    if kind < 0.48:
        return 1 - d.uniform(0.1, 0.9 if d.chance(0.75) else 1.5) * time
    if kind < 0.52:  # A phase-out.
        start = time[d.onset(n * d.uniform(0.5, 0.85))]
        return np.exp(-np.maximum(time - start, 0) * d.log(3, 20))
    if kind < 0.78:
        return _turns(d, n)
    if kind < 0.87:
        return np.exp(d.uniform(-3.5, 4) * time)
    if kind < 0.92:
        return d.log(0.02, 1) + expit((time - d.uniform(0.15, 0.5)) * d.log(8, 25))
    launch = time[d.onset(n * d.uniform(0, 0.7) * d.chance(0.3))]
    return np.maximum(time - launch + 1 / n, 0) ** d.uniform(0.85, 1.15)


def _turns(d: Draws, n: int) -> Floats:
    """Lines that meet at one or two turns, more often than not reversals."""
    slopes = np.full(n, d.sign(0.65) * d.log(0.2, 2) * d.chance(0.85) / n)
    for share in np.sort(d.uniform(0.3, 0.75, 1 if d.chance(0.9) else 2)):
        turn = d.onset(share * n)
        reversed_ = -np.sign(slopes[turn]) or d.sign()
        slopes[turn:] = reversed_ * d.sign(0.85) * d.log(0.4, 4) * d.chance(0.9) / n
    line = np.cumsum(slopes)
    if d.chance(0.35):
        return np.exp(line)
    return line - line.min() + d.log(0.1, 1.5)


def _seasons(d: Draws, n: int, m: int, step: str) -> Floats:
    """Factors of about 1. Days have kinds, years have waves, and some phases are closed."""
    if m == 1 or d.chance(0.1 if step in ("hourly", "minutes") else 0.25):
        return np.ones(n)
    size = d.log(0.04, 0.6)
    cycle = np.exp(size * components.shape(d, m))
    if d.chance(0.1):
        cycle = np.maximum(cycle - np.quantile(cycle, d.uniform(0.1, 0.65)), 0)
        cycle /= cycle.mean() + 1e-9
    if step in ("quarterly", "monthly", "weekly") and d.chance(0.12):  # It has a selling season.
        cycle[int(d.uniform(1, 0.7 * m + 1) if d.chance(0.75) else 1) :] = 0
    if d.chance(0.1):
        cycle[d.rng.integers(m)] *= d.log(1.5, 8) if d.chance(0.7) else d.uniform(-0.5, 0.5)
    if step in ("hourly", "minutes") and d.chance(0.75):
        cycle = _week(d, cycle, size)
    factors = np.resize(np.roll(cycle, d.rng.integers(len(cycle))), n)
    if step == "daily" and d.chance(0.12):
        start = d.onset(d.rng.integers(n))
        factors[start:] *= np.resize(np.exp(size * components.shape(d, m)), n - start)
    if step == "daily" and d.chance(0.6):
        factors *= _year(d, (np.arange(n) * 7 / m + d.uniform(0, 365)) % 365.25)
    return factors


def _year(d: Draws, day: Floats) -> Floats:
    """The factor on each `day` of the year."""
    wave = np.sin(2 * np.pi * day / 365.25)
    if d.chance(0.6):
        wave = np.interp(day, np.arange(365), components.shape(d, 365))
    factors = np.exp(d.log(0.04, 0.5) * d.chance(0.85) * wave.clip(-2.5, 2.5))
    kind = d.uniform()
    if kind < 0.12:  # An off-season, which sales fade into.
        return np.maximum(wave - np.quantile(wave, d.uniform(0.3, 0.85)), 0)
    if kind < 0.22:  # One that they stop for.
        return np.where(day < d.uniform(45, 250), factors, 0)
    if kind < 0.36:  # A shutdown.
        return np.where(day < d.log(4, 70), 0, factors)
    if kind < 0.56:  # A rush, or a lull.
        return np.where(day < d.log(7, 60), d.log(1.3, 4) ** d.sign(0.8), 1) * factors
    return factors


def _week(d: Draws, day: Floats, size: float) -> Floats:
    """Seven days, of which two differ in level and shape, and all a little."""
    m = len(day)
    weekend = np.sign(day) * abs(day) ** d.uniform(0.3, 1.1) * d.log(0.4, 1.3)
    weekend *= np.exp(size * d.uniform(0, 0.7) * components.shape(d, m))
    days = np.array([day] * 5 + [weekend] * 2)
    own = np.array([components.shape(d, m) + d.normal() for _ in range(7)])
    week = (days * np.exp(d.log(0.01, 0.3) * size * own)).ravel()
    if d.chance(0.25):  # A brief event each week, such as a delivery or a negative price.
        start = d.rng.integers(len(week))
        event = slice(start, start + int(d.log(1, m / 4 + 1)))
        week[event] *= d.log(1.5, 6) if d.chance(0.5) else d.uniform(-1, 0.5)
    return week


def slow_seller(d: Draws, n: int, m: int) -> Floats:
    """Rare sales, of one unit or of lumps. Rates reach far down, as those of real ranges do."""
    rate = np.full(n, d.log(0.03 / n, 2.5))
    if d.chance(0.25):
        rate *= np.exp(d.log(0.1, 0.8) * d.wander(n, d.log(10, 300)))
    if d.chance(0.4):  # More products fade than catch on.
        rate *= np.exp(d.uniform(-3, 0.4) * (np.arange(n) / n - 0.5))
    if m > 1 and d.chance(0.25):
        rate *= np.exp(d.log(0.1, 0.7) * np.resize(components.shape(d, m), n).clip(-3, 3))
    if d.chance(0.17):
        steadiness = d.log(0.3, 5)
        rate *= d.rng.gamma(steadiness, 1 / steadiness, n)
    sales = d.rng.poisson(rate).astype(float)
    if d.chance(0.72):
        return sales
    return np.where(sales > 0, np.ceil(d.log(1, 60) * np.exp(d.uniform(0.1, 0.8) * d.normal(n))), 0)
