"""An ordinary series with a random step, length, season, units and noise, for a family to alter."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from .draw import Draw


class Step(NamedTuple):
    freq: str
    season: int
    lengths: tuple[int, int]
    horizons: tuple[int, int]


HOURS = Step("h", 24, (240, 480), (24, 48))
DAYS = Step("D", 7, (70, 300), (14, 35))
WEEKS = Step("W-MON", 1, (60, 150), (8, 16))
MONTHS = Step("MS", 12, (48, 96), (12, 18))
QUARTERS = Step("QS", 4, (24, 48), (4, 8))
SLOW_STEPS = (DAYS, WEEKS, MONTHS)
ALL_STEPS = (HOURS, *SLOW_STEPS, QUARTERS)


def between(rng, low, high):
    """A whole number from low to high, both included."""
    return int(rng.integers(low, high + 1))


def log_uniform(rng, low, high, size=None):
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def up_or_down(rng, low, high):
    """A factor from low to high, or its inverse."""
    return log_uniform(rng, low, high) ** rng.choice([-1, 1])


def poisson(rng, expected):
    return rng.poisson(expected).astype(float)


def wave(rng, phase):
    """A smooth cycle of two harmonics, from about -1 to 1. The phase is in cycles."""
    first = np.sin(2 * np.pi * (phase + rng.random()))
    second = np.sin(4 * np.pi * (phase + rng.random()))
    return first + rng.uniform(0, 0.4) * second


@dataclass
class Scene:
    """Arrays over time run through the history and on through the horizon."""

    rng: np.random.Generator
    step: Step
    dates: pd.DatetimeIndex
    n: int  # steps of history
    level: float
    season: np.ndarray  # factors near 1
    noise: float  # the standard deviation, as a share of the expected value
    whole: bool

    @property
    def h(self):
        return len(self.dates) - self.n

    @property
    def time(self):
        """Steps since the last of the history, which is 0."""
        return np.arange(1 - self.n, self.h + 1)

    @property
    def usual(self):
        """The expected values if nothing happens."""
        return self.level * self.season

    def ahead(self, values):
        """The part (series, h) of an array over time that lies in the horizon."""
        return np.atleast_2d(values)[:, self.n :]

    def rounded(self, values):
        return np.round(values) if self.whole else values

    def add_noise(self, rng, expected):
        return expected * np.exp(self.noise * rng.standard_normal(expected.shape))

    def draw(self, expected, fooled, *, recorded=None, add_noise=None, slack=None, **demands):
        """Draw a history around `expected`, or around `recorded` where the past was disturbed.

        These two, `fooled` and `slack` are arrays over time, or (series, time).
        """
        add_noise = add_noise or self.add_noise
        past = np.atleast_2d(expected if recorded is None else recorded)[:, : self.n]

        def process(rng, shape):
            return self.rounded(add_noise(rng, np.broadcast_to(self.ahead(expected), shape)))

        return Draw(
            dates=self.dates[: self.n],
            values=self.rounded(add_noise(self.rng, past)),
            process=process,
            fooled=self.ahead(fooled),
            slack=0.0 if slack is None else self.ahead(slack),
            **demands,
        )


def random_scene(rng, steps=ALL_STEPS, *, noise=(0.02, 0.08), seasonal=0.7, horizon_share=None):
    """Draw a scene. `seasonal` is the chance of a season, if the step has one.

    With `horizon_share`, the horizon is that share of the history.
    """
    step = steps[rng.integers(len(steps))]
    n = between(rng, *step.lengths)
    h = round(horizon_share * n) if horizon_share else between(rng, *step.horizons)
    end = pd.Timestamp("2021-01-01") + pd.Timedelta(days=between(rng, 0, 1800))
    dates = pd.date_range(end=end, periods=n + h, freq=step.freq)
    season = np.ones(n + h)
    if step.season > 1 and rng.random() < seasonal:
        season = np.exp(rng.uniform(0.1, 0.35) * wave(rng, np.arange(n + h) / step.season))
    whole = rng.random() < 0.4
    level = log_uniform(rng, 100, 1e5) if whole else log_uniform(rng, 1e-3, 1e9)
    return Scene(rng, step, dates, n, level, season, rng.uniform(*noise), whole)
