"""Pairs of kinds of series that differ in one known way, and the words that should name it."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter


def frame(values, times=None):
    """A long frame of `values` (series, steps), or of a mapping of such channels."""
    channels = values if isinstance(values, dict) else {"y": values}
    count, steps = next(iter(channels.values())).shape
    times = pd.RangeIndex(steps) if times is None else times
    ids = np.repeat([f"s{i}" for i in range(count)], steps)
    columns = {name: block.ravel() for name, block in channels.items()}
    return pd.DataFrame(
        {"unique_id": ids, "ds": times[np.tile(np.arange(steps), count)], **columns}
    )


class Draw:
    """Each public method gives a frame whose first half is planted, and a pattern for its words."""

    def __init__(self, seed, count=24):
        self.rng = np.random.default_rng(seed)
        self.count = count
        self.planted = (np.arange(count) < count // 2)[:, None]
        self._noise_size = self.rng.uniform(0.02, 0.12)
        spread = self.rng.choice([0.05, 0.8])
        self._sizes = 10 ** self.rng.uniform(0, 4) * self.rng.lognormal(0, spread, (count, 1))

    def _noise(self, steps, memory=0.0):
        white = self.rng.standard_normal((self.count, steps))
        return lfilter([np.sqrt(1 - memory**2)], [1, -memory], white)

    def _amounts(self, ours, theirs, times):
        shape = np.where(self.planted, ours, theirs)
        return frame(self._sizes * shape * (1 + self._noise_size * self._noise(len(times))), times)

    def _times(self, freq, fewest, most):
        start = pd.Timestamp("2021-01-01") + pd.Timedelta(days=self.rng.integers(365))
        return pd.date_range(start, periods=self.rng.integers(fewest, most), freq=freq)

    def _wave(self, steps, period):
        return np.sin(2 * np.pi * (np.arange(steps) / period + self.rng.random((self.count, 1))))

    def _load(self):
        times = self._times("h", 24 * 8, 24 * 28)
        return times, _bump(times.hour, 13, 24)

    def growth(self):
        times = self._times("MS", 36, 96)
        years = np.arange(len(times)) / 12
        season = 1 + self.rng.uniform(0, 0.25) * np.sin(2 * np.pi * years)
        rate = self.rng.uniform(0.1, 0.3)
        other = self.rng.choice([-rate, 0])
        return self._amounts(
            season * (1 + rate) ** years, season * (1 + other) ** years, times
        ), "grows"

    def decline(self):
        times = self._times("D", 200, 800)
        return self._amounts(
            np.linspace(1, self.rng.uniform(0.2, 0.6), len(times)), 1, times
        ), "shrinks"

    def closed(self):
        times, load = self._load() if self.rng.random() < 0.5 else (self._times("D", 28, 200), 1)
        days, words = [([5, 6], "at weekends"), ([0], "on Mondays")][self.rng.integers(2)]
        return self._amounts(load * ~times.day_of_week.isin(days), load, times), f"closed {words}"

    def quiet_weekends(self):
        times, load = self._load()
        quiet = np.where(times.day_of_week > 4, self.rng.uniform(0.25, 0.6), 1)
        return self._amounts(load * quiet, load, times), "below its mean (at weekends|on S)"

    def hour(self):
        times, load = self._load()
        ours = _bump(times.hour, 20, 24)
        return self._amounts(ours, load, times), "above .* (19|20|21|22):00|below .* 1[1-4]:00"

    def month(self):
        times = self._times("MS", 24, 72)
        ours, theirs = (_bump(times.month, peak, 12) for peak in (12, 7))
        return self._amounts(ours, theirs, times), "above .* (Nov|Dec|Jan)|below .* (Ju|Aug)"

    def flat(self):
        times, load = self._load()
        self._noise_size /= 3
        return self._amounts(load.mean(), load, times), "flat"

    def zeros(self):
        times = self._times("D", 100, 300)
        sold = self.rng.random((self.count, len(times))) > self.rng.uniform(0.2, 0.8)
        return self._amounts(sold, 1, times), "zero"

    def spikes(self):
        y = self._noise(self.rng.integers(300, 2_000), self.rng.uniform(0, 0.9))
        for row in y[: self.count // 2]:
            row[self.rng.integers(len(row), size=4)] += self.rng.uniform(10, 30)
        return frame(y), "spikes"

    def period(self):
        period = self.rng.uniform(6, 30)
        y = self._wave(500, np.where(self.planted, period, period * self.rng.uniform(1.3, 2.5)))
        return frame(y + 3 * self._noise_size * self._noise(500)), "period"

    def line(self):
        shaft = self._wave(2_048, 2_000 / 27) * np.where(self.planted, 3, 1)
        y = self.rng.uniform(0.3, 1) * shaft + self._wave(2_048, 4.7) + 0.5 * self._noise(2_048)
        times = pd.to_timedelta(np.arange(2_048) * 500, unit="us")
        return frame(y, times), "times the amplitude at 27 Hz"

    def level(self):
        times, load = self._load()
        self._sizes = np.full_like(self._sizes, self._sizes[0])
        return self._amounts(load + self.rng.uniform(1, 3), load, times), "higher level"

    def amplitude(self):
        y = self._noise(self.rng.integers(200, 2_000), self.rng.uniform(0, 0.8))
        return frame(y * np.where(self.planted, self.rng.uniform(2, 10), 1)), r"the amplitude \("

    def peak(self):
        centre = np.where(self.planted, 50, self.rng.choice([20, 80]))
        y = np.exp(-0.5 * ((np.arange(100) - centre) / 5) ** 2)
        return frame(y + self._noise_size * self._noise(100)), "above its mean at steps [45]"

    def together(self):
        x, y, z = (self._noise(400, 0.5) for _ in range(3))
        z = np.where(self.planted, 0.9 * x + 0.44 * z, z)
        return frame({"x": x, "y": y, "z": z}), "x and z move together"


def _bump(phase, peak, period):
    return 0.4 + np.exp(2 * np.cos(2 * np.pi * (np.asarray(phase) - peak) / period) - 2)


KINDS = [name for name in vars(Draw) if not name.startswith("_")]


def pumps(count, seed, heat=0, shake=1):
    """Each runs at a load of its own, which its temperature and its vibration follow."""
    rng = np.random.default_rng(seed)
    wander, warmth, rattle = rng.standard_normal((3, count, 200))
    load = rng.uniform(0.15, 1, (count, 1)) * (1 + lfilter([0.03], [1, -0.9], wander))
    temperature = 30 + 60 * load + rng.normal(0, 1.5, (count, 1)) + warmth + heat
    vibration = shake * (0.1 + load**2) * rng.lognormal(0, 0.05, (count, 1)) * rattle
    table = frame({"load": load, "temperature": temperature, "vibration": vibration})
    return table.assign(unique_id=f"{seed} " + table["unique_id"])
