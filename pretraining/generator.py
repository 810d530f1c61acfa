"""Synthetic series of the kinds that people bring. The numbers here are the forecaster's prior."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit

from pretraining import components
from pretraining.draws import Draws, Floats
from pretraining.mishaps import Series, with_mishaps
from pretraining.steady import slow_seller, steady_series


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
    Kind("monthly", 0.22, (12,), 0, (12, 800), 24),
    Kind("weekly", 0.08, (52,), 0, (50, 1200), 26),
    Kind("daily", 0.15, (7, 7, 7, 7, 7, 7, 5, 6), 52, (25, 2600), 35),
    Kind("daily", 0.04, (7,), 52, (300, 900), 180),
    Kind("hourly", 0.14, (24, 24, 24, 24, 24, 24, 10, 13), 7, (120, 2000), 56),
    Kind("minutes", 0.09, (48, 96, 144, 288, 288), 7, (400, 4000), 72),
    Kind("other", 0.04, tuple(range(2, 130)), 0, (60, 1500), 32),
    Kind("plain", 0.08, (1,), 0, (30, 1500), 24),
)


def series(d: Draws, kind: Kind, m: int, h: int) -> Series:
    """One series with season `m`, long enough to be forecast `h` steps. It starts with a value."""
    n = int(d.log(*kind.lengths)) + (min(h, 3 * kind.horizon) if kind.slow else h)
    if kind.name == "minutes":
        n = max(n, int(m * d.uniform(2, 14)))
    is_steady = d.chance(0.26)
    if is_steady:
        y = steady_series(d, n, m, kind.name)
    elif d.chance({"daily": 0.16, "weekly": 0.2, "monthly": 0.16}.get(kind.name, 0.03)):
        y = slow_seller(d, min(n, int(d.log(10, 1_000)) + h), m)
    elif kind.name == "weekly" and d.chance(0.25):
        y = components.outbreaks(d, n, m)
    elif d.chance({"plain": 0.1, "monthly": 0.05, "yearly": 0.03}.get(kind.name, 0.005)):
        y = components.booms(d, int(d.log(n, max(n, 2_000 * (kind.name != "yearly")))))
    elif d.chance({"minutes": 0.25, "hourly": 0.05}.get(kind.name, 0)):
        y = components.congestion(d, n, m)
    else:
        y = _observe(d, _latent(d, kind, n, m), kind.slow)
    return with_mishaps(d, y, m, kind.name, is_steady)


def _latent(d: Draws, kind: Kind, n: int, m: int) -> Floats:
    days = kind.name in ("hourly", "minutes")
    slow = kind.slow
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


def _observe(d: Draws, x: Floats, slow: bool) -> Floats:
    """`x` as it is, or exponential, clipped, saturating or counted."""
    x = x - np.median(x)
    spread = np.abs(x).mean() + 1e-9
    z = x / spread
    kind = d.uniform()
    if kind < 0.1:
        return z + 2 * d.normal()
    if kind < 0.33:
        return z - z.min() + d.log(0.1, 30)
    if kind < 0.78:
        return np.exp((min(d.log(0.015, 0.15) * spread, d.log(0.5, 1.3)) * z).clip(-7, 7))
    if kind < 0.82:
        return np.maximum(z + d.uniform(-0.7, 1.5), 0)
    if kind < 0.87 and not slow:
        y = expit(d.log(0.5, 2.5) * z + d.uniform(-1, 4)) + d.log(0.002, 0.04) * d.normal(len(z))
        return y.clip(0, 1) if d.chance(0.4) else np.abs(y)
    rate = np.exp((d.log(0.05, 0.9) * d.chance(0.72) * z).clip(-6, 4))
    return _counts(d, rate * (d.log(2, 300) if d.chance(0.8) else d.log(0.1, 2)))


def _counts(d: Draws, rate: Floats) -> Floats:
    if d.chance(0.55):
        steadiness = d.log(0.4, 30) * max(1, np.sqrt(rate.mean()) / 2)
        rate = rate * d.rng.gamma(steadiness, 1 / steadiness, len(rate))
    return d.rng.poisson(rate).astype(float)
