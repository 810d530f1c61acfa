"""Seeded random families of series whose changes are known.

Each takes a generator and returns the values, the true cuts, and a frequency or None.
"""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import narrows


def _length(rng, low=40, high=1_200):
    return int(np.exp(rng.uniform(np.log(low), np.log(high))))


def _autoregressive(rng, n, memory):
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.standard_normal(n + 100))[100:]


def _season(rng, n, period):
    """A random shape with a spread of 1: smooth, or different at each phase."""
    shape = np.sin(2 * np.pi * (np.arange(period) / period + rng.random()))
    shape += rng.choice([0, 0.7 if period < 60 else 0]) * rng.standard_normal(period)
    return np.resize((shape - shape.mean()) / shape.std(), n)


def _with_outliers(rng, y):
    odd = rng.random(len(y)) < 0.02
    return y + odd * rng.choice([-1, 1], len(y)) * rng.uniform(6, 50, len(y))


def _with_gaps(rng, y):
    y = np.where(rng.random(len(y)) < 0.1, np.nan, y)
    first = rng.integers(len(y) // 10 + 1)
    y[first : first + len(y) // 12] = np.nan
    return y


def _monthly(rng):
    n = _length(rng, 36, 240)
    growth = rng.uniform(0, 0.15) * np.arange(n) / 12
    season = rng.uniform(0.03, 0.25) * _season(rng, n, 12)
    return 100 * np.exp(growth + season + 0.025 * rng.standard_normal(n))


def _daily(rng, holidays=False):
    n = _length(rng, 200, 1_500)
    seasons = 0.15 * _season(rng, n, 7) + rng.uniform(0, 0.2) * _season(rng, n, 365)
    y = 500 * np.exp(seasons + 2e-4 * np.arange(n) + 0.04 * rng.standard_normal(n))
    if holidays:
        day = (np.arange(n) + rng.integers(365)) % 365
        y[np.isin(day, [0, 95, 98, 120, 184, 357, 358, 359, 364])] *= rng.choice([0, 0.4, 1.8])
    return y


def _hourly(rng):
    n = 24 * rng.integers(10, 50)
    weekend = np.where(np.arange(n) // 24 % 7 > 4, rng.choice([0.7, 1]), 1)
    return (100 + 20 * _season(rng, n, 24)) * weekend + 3 * rng.standard_normal(n)


def _exponential(rng):
    n = _length(rng)
    return 100 * np.exp(rng.uniform(0.5, 3) * np.arange(n) / n) + 4 * rng.standard_normal(n)


def _line(rng):
    n = _length(rng)
    return rng.uniform(-30, 30) * np.arange(n) / n + rng.standard_normal(n)


def _plain_season(rng):
    period = rng.choice([4, 7, 12, 24, 17, 30, 52])
    n = period * rng.integers(6, 25)
    return rng.uniform(1, 8) * _season(rng, n, period) + rng.standard_normal(n)


def _walk_in_noise(rng):
    n = _length(rng)
    return rng.standard_normal(n).cumsum() + rng.uniform(1, 5) * rng.standard_normal(n)


def _slow_seller(rng):
    n = _length(rng, 200)
    return (rng.random(n) < rng.uniform(0.03, 0.3)) * (1.0 + rng.poisson(rng.uniform(0, 4), n))


def _noiseless(rng):
    n = _length(rng)
    t = np.arange(n)
    shapes = [0 * t, 0.3 * t, np.exp(3 * t / n), _season(rng, n, 7), t / 9 + _season(rng, n, 12)]
    return 5 + shapes[rng.integers(len(shapes))]


#: Series without a change: how to draw one, its frequency, and a step that plainly shows in it.
#: A step is added, or is a factor if it is a tuple of those to choose from.
STEADY = {
    "white noise": (lambda rng: rng.standard_normal(_length(rng)), None, 3),
    "20 to 40 values": (lambda rng: rng.standard_normal(rng.integers(20, 40)), None, 6),
    "AR(1)": (lambda rng: _autoregressive(rng, _length(rng), rng.uniform(0.3, 0.9)), None, 6),
    "heavy tails": (lambda rng: rng.standard_t(3, _length(rng)), None, 6),
    "skewed": (lambda rng: rng.lognormal(0, 0.7, _length(rng, 80)), None, (0.2, 5)),
    "outliers": (lambda rng: _with_outliers(rng, rng.standard_normal(_length(rng))), None, 4),
    "gaps": (lambda rng: _with_gaps(rng, _line(rng)), None, 6),
    "random walk": (lambda rng: rng.standard_normal(_length(rng)).cumsum(), None, 12),
    "heavy-tailed walk": (lambda rng: rng.standard_t(4, _length(rng)).cumsum(), None, 40),
    "walk in noise": (_walk_in_noise, None, 30),
    "line": (_line, None, 5),
    "exponential": (_exponential, None, (0.6, 1.6)),
    "counts": (lambda rng: 1.0 * rng.poisson(rng.uniform(0.5, 9), _length(rng, 100)), None, (0, 3)),
    "slow seller": (_slow_seller, "D", None),
    "season, no dates": (_plain_season, None, 5),
    "monthly, growing": (_monthly, "MS", (0.7, 1.4)),
    "monthly, no dates": (_monthly, None, (0.7, 1.4)),
    "weekly and yearly": (_daily, "D", (0.7, 1.4)),
    "holidays": (lambda rng: _daily(rng, holidays=True), "D", (0.7, 1.4)),
    "hourly": (_hourly, "h", (0.7, 1.4)),
    "noiseless": (_noiseless, None, 3),
}


def steady_family(name):
    draw, freq, _ = STEADY[name]
    return lambda rng: (draw(rng), [], freq)


def _stepped(name):
    draw, freq, size = STEADY[name]

    def family(rng):
        y = draw(rng)
        cut = int(rng.uniform(0.25, 0.8) * len(y))
        if isinstance(size, tuple):
            y[cut:] *= rng.choice(size)
        else:
            y[cut:] += rng.choice([-size, size])
        return y, [cut], freq

    return family


def _faint_step(rng):
    cut = rng.integers(120, 280)
    return rng.standard_normal(400) + (np.arange(400) >= cut), [cut], None


def _many_steps(rng):
    lengths = rng.integers(15, 150, rng.integers(3, 10))
    levels = np.cumsum(rng.choice([-1, 1], len(lengths)) * rng.uniform(3, 8, len(lengths)))
    y = np.repeat(levels, lengths) + rng.standard_normal(lengths.sum())
    return y, lengths.cumsum()[:-1].tolist(), None


def _near_an_end(rng):
    n = _length(rng)
    cut = rng.choice([rng.integers(4, 10), n - rng.integers(4, 10)])
    return rng.standard_normal(n) + 8 * (np.arange(n) >= cut), [cut], None


def _bend(rng):
    n = _length(rng, 60)
    cut = int(rng.uniform(0.3, 0.7) * n)
    t = np.arange(n)
    line = rng.choice([0, 10]) * t + rng.choice([-30, 30]) * np.maximum(t - cut, 0)
    return line / n + rng.standard_normal(n), [cut], None


def _variance(rng):
    n = _length(rng, 120)
    cut = int(rng.uniform(0.3, 0.7) * n)
    return (
        rng.standard_normal(n) * np.where(np.arange(n) < cut, 1, rng.choice([1 / 3, 3])),
        [cut],
        None,
    )


def _memory(rng):
    lengths = rng.integers(300, 600, 2)
    parts = [
        _autoregressive(rng, n, m) for n, m in zip(lengths, rng.permutation([0, 0.85]), strict=True)
    ]
    return np.concatenate(parts), [lengths[0]], None


def _discontinued(rng):
    cut = rng.integers(200, 400)
    return np.r_[rng.poisson(rng.uniform(0.4, 2), cut), np.zeros(120)], [cut], "D"


CHANGING = {
    **{name: _stepped(name) for name, (_, _, size) in STEADY.items() if size},
    "step of one deviation": _faint_step,
    "many steps": _many_steps,
    "near an end": _near_an_end,
    "bend": _bend,
    "variance": _variance,
    "memory": _memory,
    "discontinued": _discontinued,
}


def cuts_in_draws(family, count, seed=0, **options):
    """For each of `count` draws: the cuts found, the true ones, and the length."""
    draws = [family(np.random.default_rng([seed, number])) for number in range(count)]
    longest = max(len(y) for y, *_ in draws)
    freq = draws[0][2]
    times = pd.date_range("2001", periods=longest, freq=freq) if freq else pd.RangeIndex(longest)
    frames = [
        pd.DataFrame({"unique_id": number, "ds": times[: len(y)], "y": y})
        for number, (y, *_) in enumerate(draws)
    ]
    starts = narrows.segment(pd.concat(frames), **options).groupby("unique_id")["start"]
    return [
        (times.get_indexer(found)[1:].tolist(), list(true), len(y))
        for (_, found), (y, true, _) in zip(starts, draws, strict=True)
    ]


def is_right(found, true, length):
    """Whether the cuts are the true ones, each within 3% of the length or 2 steps."""
    return len(found) == len(true) and np.allclose(found, true, 0, max(2, 0.03 * length))
