"""Planted light curves whose right answers are known, as a ground-based survey would see them."""

import numpy as np
import pandas as pd

NOISE = 0.02


def nights(rng, count, span):
    """Random nights of an eight-month season, within a few hours of midnight."""
    days = np.flatnonzero(np.arange(span) % 365 < 240)
    return np.sort(58_000 + rng.choice(days, count) + rng.uniform(-0.15, 0.15, count))


def binary(rng, t):
    """Detached: two unequal eclipses, each 4% to 12% of the orbit, a third of them off centre."""
    period = np.exp(rng.uniform(np.log(0.7), np.log(10)))
    width = rng.uniform(0.01, 0.03)
    depth = rng.uniform(0.3, 0.8)
    phase = t / period + rng.random()
    second = rng.uniform(0.35, 0.65) if rng.random() < 1 / 3 else 0.5
    dips = [np.exp(-0.5 * (((phase - at + 0.5) % 1 - 0.5) / width) ** 2) for at in (0, second)]
    return depth * (dips[0] + rng.uniform(0.2, 0.8) * dips[1]), period


def sinusoid(rng, t):
    """As weak as the noise, among bad points."""
    period = np.exp(rng.uniform(np.log(0.05), np.log(100)))
    return 1.5 * NOISE * np.sin(2 * np.pi * t / period) + outliers(rng, t)[0], period


def outliers(rng, t):
    """A constant star with one to eight bad points."""
    y = np.zeros(len(t))
    count = rng.integers(1, 9)
    signs = rng.choice([-1, 1], count) if rng.random() < 0.5 else 1
    y[rng.choice(len(t), count, replace=False)] = signs * NOISE * rng.uniform(5, 50, count)
    return y, np.nan


def wanderer(rng, t):
    """A damped random walk, as quasars and irregular variables show."""
    y = rng.normal(size=len(t))
    decays = np.exp(-np.diff(t) / 10 ** rng.uniform(0.5, 3.5))
    for i, decay in enumerate(decays, 1):
        y[i] = decay * y[i - 1] + np.sqrt(1 - decay**2) * y[i]
    return 0.2 * y, np.nan


def wandering_pulsator(rng, t):
    """A short period under a walk five times as large."""
    period = rng.uniform(0.1, 3)
    return wanderer(rng, t)[0] + 0.04 * np.sqrt(2) * np.sin(2 * np.pi * t / period), period


def transit(rng, t):
    """A flat dip, 1% to 5% of the period wide, and 2 to 15 times as deep as the noise."""
    period = np.exp(rng.uniform(np.log(0.8), np.log(9)))
    width = rng.uniform(0.02, 0.045) * period ** (-2 / 3)
    depth = NOISE * np.exp(rng.uniform(np.log(2), np.log(15)))
    return depth * ((t / period + rng.random()) % 1 < width), period


def dipper(rng, t):
    """Such dips at random times."""
    starts = rng.uniform(t[0], t[-1], max(int(np.ptp(t) / rng.uniform(2, 15)), 1))
    since = t[:, None] - starts
    return NOISE * rng.uniform(4, 15) * np.any((since > 0) & (since < 0.1), axis=1), np.nan


def unlike_bands(rng, t):
    """Each of three bands has its own phase, amplitude and first three harmonics."""
    period = np.exp(rng.uniform(np.log(0.2), np.log(20)))
    sizes = rng.uniform(0.05, 0.3, (3, 1)) * rng.uniform([1, 0, 0], [1, 0.6, 0.3], (3, 3))
    angles = 2 * np.pi * (np.outer(t / period, [1, 2, 3]) + rng.random((3, 1, 3)))
    return np.sum(sizes[:, None] * np.sin(angles), axis=2), period


def opposed_bands(rng, t):
    """Two bands in opposite phase, whose sum is constant."""
    period = np.exp(rng.uniform(np.log(0.2), np.log(20)))
    return np.outer([0.2, -0.2], np.sin(2 * np.pi * t / period)), period


def wandering_bands(rng, t):
    """Three bands that each wander in their own way."""
    return np.array([wanderer(rng, t)[0] for _ in range(3)]), np.nan


def cadence(rng, count, span):
    """Even times, as a space telescope takes them."""
    return 58_000 + np.linspace(0, span, count)


def survey(kind, stars, visits, seed=0, span=1_000, times=nights):
    """A long frame of one kind of star, with the true `period` beside each row.

    Of a kind with several bands, each visit sees one.
    """
    rng = np.random.default_rng(seed)
    frames = []
    for star in range(stars):
        t = times(rng, visits, span)
        y, period = kind(rng, t)
        columns = {"ds": t}
        if y.ndim == 2:
            columns["band"] = rng.integers(len(y), size=visits)
            y = y[columns["band"], np.arange(visits)]
        errors = NOISE * rng.uniform(0.7, 1.4, visits)
        columns |= {"y": 15 + y + errors * rng.normal(size=visits), "y_err": errors}
        frames.append(pd.DataFrame({"unique_id": f"{kind.__name__} {star}", **columns}))
        frames[-1]["period"] = period
    return pd.concat(frames, ignore_index=True)
