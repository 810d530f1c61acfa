"""Synthetic series of the kinds that people bring. The numbers here are the forecaster's prior."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter
from scipy.special import expit

from pretraining import components
from pretraining.draws import Draws, Floats


class Kind(NamedTuple):
    """Series of one time step: their share of the batches, seasons, lengths and usual horizon."""

    name: str
    share: float
    seasons: tuple[int, ...]
    long_cycles: int
    lengths: tuple[int, int]
    horizon: int

    @property
    def slow(self) -> bool:
        return self.name in ("yearly", "quarterly", "monthly")


KINDS = (
    Kind("yearly", 0.08, (1,), 0, (4, 90), 10),
    Kind("quarterly", 0.08, (4,), 0, (10, 160), 12),
    Kind("monthly", 0.22, (12,), 0, (22, 800), 24),
    Kind("weekly", 0.08, (52,), 0, (70, 1200), 26),
    Kind("daily", 0.17, (7, 7, 7, 7, 7, 7, 5, 6), 52, (40, 2600), 35),
    Kind("hourly", 0.14, (24, 24, 24, 24, 24, 24, 10, 13), 7, (120, 2000), 56),
    Kind("minutes", 0.09, (48, 96, 144, 288, 288), 7, (400, 4000), 72),
    Kind("other", 0.04, tuple(range(2, 130)), 0, (60, 1500), 32),
    Kind("plain", 0.10, (1,), 0, (30, 1500), 24),
)


def series(d: Draws, kind: Kind, m: int, h: int) -> Floats:
    """One series with season `m`, long enough to be forecast `h` steps. It starts with a value."""
    n = int(d.log(*kind.lengths)) + (min(h, 3 * kind.horizon) if kind.slow else h)
    if kind.name == "minutes":
        n = max(n, int(m * d.uniform(2, 14)))
    if d.chance(0.05):
        y = _textbook(d, n, m)
    elif kind.name == "weekly" and d.chance(0.25):
        y = components.outbreaks(d, n, m)
    elif d.chance({"plain": 0.1, "monthly": 0.05, "yearly": 0.03}.get(kind.name, 0.005)):
        y = components.booms(d, int(d.log(n, max(n, 2_000 * (kind.name != "yearly")))))
    elif d.chance({"minutes": 0.25, "hourly": 0.05}.get(kind.name, 0)):
        y = components.congestion(d, n, m)
    else:
        y = _observe(d, _latent(d, kind, n, m), kind.slow)
    return _mishaps(d, y, m)


def _latent(d: Draws, kind: Kind, n: int, m: int) -> Floats:
    days, slow = kind.name in ("hourly", "minutes"), kind.slow
    seasonal = m > 1 and d.chance(0.7 if kind.name in ("daily", "minutes") else 0.87)
    wave = components.season(d, n, m, days) if seasonal else np.zeros(n)
    x = wave * (
        d.log(0.4, 25) if d.chance(0.7 if kind.name == "hourly" else 0.88) else d.log(10, 200)
    )
    if kind.name == "daily" and n > 300 and d.chance(0.6):
        x = components.year(d, x, m)
    quiet = d.log(0.02, 1) if d.chance(0.15 if seasonal else 0.5) else 1
    rough = components.level(d, n, m, slow) * d.chance(0.93) + quiet * components.noise(
        d, wave, m, slow
    )
    x += gaussian_filter1d(rough, d.log(0.6, 4)) if m > 12 and d.chance(0.2) else rough
    if d.chance(0.2 if slow else 0.45):
        x += d.log(2, 8 if slow else 25) * components.spikes(d, wave, m)
    if d.chance(0.5 if kind.name == "plain" else 0.06):
        x += d.log(0.5, 40) * components.oscillation(d, n)
    if not slow and d.chance(0.08):
        x += d.log(2, 30) * components.states(d, n)
    if kind.name == "minutes" and d.chance(0.25):
        period = d.rng.choice([2, 3, 4, 6, 12, 12, 24])
        x += d.log(1, 15) * np.resize(components.shape(d, period), n)
    return x


def _textbook(d: Draws, n: int, m: int) -> Floats:
    """A line or an exponential, with a fixed season and little or no noise."""
    time = np.arange(n) / max(n, 24)
    trends = np.ones(n), 1 + d.uniform(-0.6, 5) * time, np.exp(d.uniform(-1, 4) * time)
    trend, wave = trends[d.rng.integers(3)], np.zeros(n)
    if m > 1 and d.chance(0.75):
        wave = np.resize(components.shape(d, m), n) * d.log(0.03, 0.4)
    y = trend * np.exp(wave) if d.chance(0.6) else trend + wave
    return y + d.log(1e-3, 0.1) * d.chance(0.7) * d.normal(n) * (y if d.chance(0.5) else 1)


def _observe(d: Draws, x: Floats, slow: bool) -> Floats:
    """`x` as it is, or exponential, clipped, saturating, counted or intermittent."""
    x = x - np.median(x)
    spread = np.abs(x).mean() + 1e-9
    z, kind = x / spread, d.uniform()
    if kind < 0.1:
        return z + 2 * d.normal()
    if kind < 0.33:
        return z - z.min() + d.log(0.1, 30)
    if kind < 0.74:
        return np.exp((min(d.log(0.015, 0.15) * spread, d.log(0.5, 1.3)) * z).clip(-7, 7))
    if kind < 0.78:
        return np.maximum(z + d.uniform(-0.7, 1.5), 0)
    if kind < 0.83 and not slow:
        y = expit(d.log(0.5, 2.5) * z + d.uniform(-1, 4)) + d.log(0.002, 0.04) * d.normal(len(z))
        return y.clip(0, 1) if d.chance(0.4) else np.abs(y)
    rate = np.exp((d.log(0.05, 0.9) * d.chance(0.72) * z).clip(-6, 4))
    if kind < 0.92:
        return _counts(d, rate * d.log(2, 300))
    y = _counts(d, rate * d.log(0.015, 2))
    sizes = np.ceil(d.log(1, 60) * np.exp(d.uniform(0.2, 1) * d.normal(len(y))))
    return y if d.chance(0.7) else (y > 0) * sizes


def _counts(d: Draws, rate: Floats) -> Floats:
    if d.chance(0.55):
        steadiness = d.log(0.4, 30) * max(1, np.sqrt(rate.mean()) / 2)
        rate = rate * d.rng.gamma(steadiness, 1 / steadiness, len(rate))
    return d.rng.poisson(rate).astype(float)


def _mishaps(d: Draws, y: Floats, m: int) -> Floats:
    """Stock-outs, late launches, coarse or stuck readings, and blanks."""
    n = len(y)
    if y.min() >= 0 and d.chance(0.15 if (y % 1 == 0).all() else 0.025):
        for start in np.flatnonzero(d.events(n, d.log(n / 4, n))):
            y[start : start + (int(d.log(1, 45)) if d.chance(0.85) else int(d.log(30, 300)))] = 0
    if y.min() >= 0 and d.chance(0.15 if (y == 0).mean() > 0.4 else 0.015):
        y[: d.rng.integers(n)] = 0
    if d.chance(0.03):
        step = y.std() * d.log(0.05, 0.7) + 1e-12
        y = np.round(y / step) * step
    if d.chance(0.015):
        y = y[np.maximum.accumulate(np.arange(n) * d.events(n, d.log(1.5, 40)))]
    if d.chance(0.07):
        gaps = d.events(n, d.log(4, 100) * (1 + m * d.chance(0.7)))
        y[1:][lfilter(np.ones(int(d.log(1, 2 * m + 2))), [1], gaps)[1:] > 0] = np.nan
    return y
