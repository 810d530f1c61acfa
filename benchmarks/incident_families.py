"""Seeded families of clean series, and the faults that are planted in them."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import narrows


class Family(NamedTuple):
    """`draw(rng, t)` gives the values at steps `t`, and the size of their noise."""

    freq: str
    steps: int
    draw: object


def cycle(rng, t, period):
    """A smooth random shape between −1 and 1."""
    waves = [np.sin(2 * np.pi * (k * t / period + rng.random())) / k**2 for k in (1, 2, 3)]
    return sum(waves) / abs(sum(waves)).max()


def red(rng, t, most=0.8):
    memory = rng.uniform(0, most)
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.standard_normal(len(t)))


def added(mean, noise, size):
    return mean + size * noise, np.broadcast_to(size, noise.shape)


def counted(rng, mean):
    return rng.poisson(mean).astype(float), np.sqrt(mean + 1)


def load(rng, t, period=24):
    return added(100 + 40 * cycle(rng, t, period), red(rng, t), rng.uniform(1, 4))


def office(rng, t):
    is_open = (abs(t % 24 - 13) < 6) & ((t // 24 + rng.integers(7)) % 7 < 5)
    mean = np.where(is_open, 1000.0, 110.0)
    return added(mean, red(rng, t), 0.04 * mean)


def batch(rng, t):
    runs = (t + rng.integers(288)) % 288 < 2
    return added(20 + 60 * runs, rng.standard_normal(len(t)), 1 + 6 * runs)


def growing(rng, t, period, rate):
    mean = 200 * np.exp(rate * t) * (1 + 0.3 * cycle(rng, t, period))
    return added(mean, red(rng, t, 0.5), 0.03 * mean)


def solar(rng, t):
    sun = 100 * np.maximum(np.sin(2 * np.pi * (t % 24 - 6) / 24), 0).round(6)
    return sun * (1 + 0.06 * red(rng, t)), np.full(len(t), 6.0)


def slow_seller(rng, t):
    sizes = rng.geometric(rng.uniform(0.3, 0.9), len(t))
    return 1.0 * sizes * (rng.random(len(t)) < rng.uniform(0.03, 0.4)), np.full(len(t), 4.0)


def gappy(rng, t):
    y, size = load(rng, t)
    return np.where(rng.random(len(t)) < 0.15, np.nan, y), size


def walk(rng, t):
    return 500 + rng.standard_normal(len(t)).cumsum(), np.full(len(t), 2.0)


def spiky(rng, t):
    """A spike a day, at no fixed time."""
    y, size = load(rng, t)
    return y + 20 * size * (rng.random(len(t)) < 1 / 24), 6 * size


def weekly_job(rng, t):
    y, size = load(rng, t)
    return y + 200 * (t % 168 == rng.integers(168)), size


def december(rng, t):
    mean = 100 * 1.005**t * np.where(t % 12 == 11, 2, 1)
    return added(mean, red(rng, t, 0), 0.03 * mean)


def shop(rng, t):
    week = rng.uniform(0.6, 1.4, 7)[t % 7]
    return counted(rng, rng.uniform(50, 400) * week * (1 + 0.25 * cycle(rng, t, 365.25)))


FAMILIES = {
    "hourly load": Family("h", 1000, load),
    "five minutes": Family("5min", 4000, lambda rng, t: load(rng, t, 288)),
    "office, three weeks": Family("h", 480, office),
    "office, ten weeks": Family("h", 1680, office),
    "daily batch": Family("5min", 4000, batch),
    "daily spikes": Family("h", 1000, spiky),
    "weekly job": Family("h", 840, weekly_job),
    "solar": Family("h", 1000, solar),
    "gaps": Family("h", 1000, gappy),
    "white noise": Family("min", 2000, lambda rng, t: added(50, red(rng, t, 0), 1.0)),
    "random walk": Family("D", 700, walk),
    "coarse sensor": Family("min", 2000, lambda rng, t: ((walk(rng, t)[0] / 5).round(), 1 + 0 * t)),
    "heavy tails": Family("h", 1000, lambda rng, t: (100 + rng.standard_t(4, len(t)), 2.5 + 0 * t)),
    "skewed": Family("h", 1000, lambda rng, t: (rng.lognormal(3, 0.5, len(t)), 20 + 0 * t)),
    "counts": Family("h", 1000, lambda rng, t: counted(rng, 12 + 10 * cycle(rng, t, 24))),
    "slow seller": Family("D", 400, slow_seller),
    "shop": Family("D", 900, shop),
    "daily growth": Family("D", 400, lambda rng, t: growing(rng, t, 7, rng.uniform(0.002, 0.012))),
    "weekly": Family("W", 160, lambda rng, t: growing(rng, t, 52, 0.002)),
    "monthly": Family("MS", 72, lambda rng, t: growing(rng, t, 12, 0.01)),
    "December peak": Family("MS", 48, december),
    "short": Family("D", 35, lambda rng, t: load(rng, t, 7)),
}
#: The families in which zeros, repeats or drops are ordinary, so that only rises are planted.
RISES_ONLY = [FAMILIES[name] for name in ("slow seller", "coarse sensor", "skewed")]


def _anywhere(rng, steps, length):
    start = rng.integers(steps // 5, steps - length)
    return slice(start, start + length)


def plant(fault, y, size, rng):
    """The values with a fault of this `size` (steps,), and the stretches that hold it."""
    steps = len(y)
    length = int(np.clip(steps // 25, 6, 48))
    third = steps // 3
    stretches = {
        "first value": [slice(0, 1)],
        "last value": [slice(steps - 1, steps)],
        "spike": [_anywhere(rng, steps, 1)],
        "two spikes": [_anywhere(rng, steps // 2, 1), _anywhere(rng, steps, 1)],
        "shift": [slice(_anywhere(rng, steps, length).start, steps)],
        "a third": [_anywhere(rng, steps, third)],
        "final outage": [slice(steps - steps // 5, steps)],
    }.get(fault, [_anywhere(rng, steps, length)])
    y = y.copy()
    for at in stretches:
        known = np.nan_to_num(y[at], nan=np.nanmedian(y))
        y[at] = {
            "outage": 0,
            "final outage": 0,
            "missing": np.nan,
            "stuck": known[0],
            "drop": 0.2 * y[at],
        }.get(fault, known + size[at].mean())
    return y, stretches


RISES = ("spike", "two spikes", "first value", "last value", "plateau", "shift", "a third")
OTHERS = ("drop", "outage", "final outage", "stuck", "missing")
#: A gross rise is this many times the size of the noise.
GROSS = 12


def fitted_on_the_same(df, sensitivity=1.0):
    """As the command does."""
    return narrows.Forecaster(max_steps=0).fit(df, h=1).anomalies(df, sensitivity)


def score(family, detect, rng, draws, clean_draws, size=GROSS, faults=None):
    """The share of each fault that is found in a family, and the incidents in its clean series.

    A fault is found if an incident overlaps each of its stretches.
    """
    faults = faults or RISES + (() if family in RISES_ONLY else OTHERS)
    steps = np.arange(family.steps)
    times = pd.date_range("2019-01-07", periods=family.steps, freq=family.freq)
    cases = []
    for fault in faults * draws:
        y, noise = family.draw(rng, steps)
        cases.append((fault, *plant(fault, y, size * noise, rng)))
    series = [y for _, y, _ in cases] + [family.draw(rng, steps)[0] for _ in range(clean_draws)]
    keys = pd.MultiIndex.from_product([range(len(series)), times], names=["unique_id", "ds"])
    found = detect(keys.to_frame(index=False).assign(y=np.concatenate(series)))
    ids = found.unique_id.to_numpy()
    starts = times.searchsorted(found.start)
    ends = times.searchsorted(found.end)
    hits = dict.fromkeys(faults, 0.0)
    for k, (fault, _, stretches) in enumerate(cases):
        overlaps = [
            ((ids == k) & (starts < at.stop) & (ends >= at.start)).any() for at in stretches
        ]
        hits[fault] += all(overlaps) / draws
    return hits, int((ids >= len(cases)).sum())
