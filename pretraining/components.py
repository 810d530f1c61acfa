"""The parts of a synthetic series, in units of its noise: seasons, levels, spikes and the like.

`n` is the length and `m` the season. A slow series is one of months, quarters or years.
"""

import numpy as np
from scipy.ndimage import gaussian_filter, gaussian_filter1d
from scipy.signal import lfilter
from scipy.special import expit

from pretraining.draws import Draws, Floats, decay, remember


def shape(d: Draws, m: int) -> Floats:
    """One standardised cycle: harmonics, bumps, opening hours, or a single peak."""
    phase = np.arange(m) / m
    kind = d.uniform()
    if kind < 0.4 or m < 4:
        k = np.arange(1, m // 2 + 1)
        fall = k ** d.uniform(0.5 if m > 12 else 0, 2.6)
        cycle = np.fft.irfft(np.append(0, (d.normal(len(k)) + 1j * d.normal(len(k))) / fall), m)
    elif kind < 0.7:
        cycle = d.sign(0.8) * sum(
            d.log(0.3, 1) * np.exp((np.cos(2 * np.pi * (phase - d.uniform())) - 1) / d.log(0.02, 1))
            for _ in range(d.rng.integers(1, 4))
        )
    elif kind < 0.9:
        hours = 1.0 * ((phase - d.uniform()) % 1 < d.uniform(0.3, 0.8))
        ripple = gaussian_filter1d(d.normal(m), m / 24, mode="wrap") * np.sqrt(max(m / 8, 1))
        cycle = gaussian_filter1d(hours, m * d.log(0.005, 0.06), mode="wrap")
        cycle *= 1 + d.log(0.03, 0.4) * ripple
    else:
        cycle = d.normal(m) * d.log(0.03, 0.5)
        cycle[d.rng.integers(m)] += 2
    return (cycle - cycle.mean()) / (cycle.std() + 1e-9)


def _cycles(d: Draws, count: int, base: Floats, days: bool) -> Floats:
    """Cycles (count, m) whose shape drifts. If they are days, there are weekends and holidays."""
    m = len(base)
    table = np.tile(base, (count, 1))
    if days and d.chance(0.65):
        off = d.uniform(0.1, 1) * base + d.log(0.05, 0.8) * shape(d, m)
        off += (base.min() - off.min()) * d.uniform(0.3, 1.1) * d.chance(0.7)
        weekdays = (np.arange(count) + d.rng.integers(7)) % 7
        rest = np.array([0, 0, 0, 0, 0, d.uniform(0.3, 1.1), 1])[weekdays]
        rest[d.events(count, d.log(15, 200))] = 1
        table += rest[:, None] * (off - base)
        table += d.log(0.01, 0.25) * np.array([shape(d, m) for _ in range(7)])[weekdays]
    if d.chance(0.8):
        bends = gaussian_filter1d(d.normal((count, m)), m * d.log(0.01, 0.12), axis=1, mode="wrap")
        table += d.log(0.05, 0.7) * remember(bends / bends.std(), d.log(2, 100))
    if d.chance(0.15):
        widths = d.log(1.5, 10), m * d.log(0.02, 0.15)
        bends = gaussian_filter(d.normal((count, m)), widths, mode=("reflect", "wrap"))
        table += d.log(0.03, 0.5) * bends / bends.std()
    if days and d.chance(0.3):
        shut = d.events(count, d.log(6, 40))
        bottom = base.min() - d.chance(0.3) * d.uniform(0, 2)
        table[shut] += (bottom - table[shut]) * d.uniform(0.4, 1, (shut.sum(), 1))
    return table


def season(d: Draws, n: int, m: int, days: bool) -> Floats:
    """A season whose shape, size and timing all move."""
    base = shape(d, m)
    table = _cycles(d, n // m + 3, base, days)
    time = np.arange(n) + m + d.rng.integers(m)
    if m > 12 and d.chance(0.4):
        time = time + m * d.log(0.004, 0.06) * d.wander(n, m * d.log(0.5, 5))
    if 4 < m != 12 and d.chance(0.1 if m < 12 else 0.03):
        time = time + np.cumsum(d.events(n, m * d.log(3, 20))) * max(m // 24, 1)
    wave = np.interp(time % table.size, np.arange(table.size), table.ravel())
    size = d.log(0.03, 0.5) * d.wander(n, m * d.log(1.5, 60))
    if m > 12:
        size += d.log(0.01, 0.3) * d.wander(n, m * d.log(0.2, 1.5))
    if d.chance(0.08):
        wave[d.rng.integers(n) :] *= d.log(0.3, 2.5)
    low = base.min() * d.chance(0.5)
    return (wave - low) * np.exp(size) + low


def year(d: Draws, weekly: Floats, m: int) -> Floats:
    """`weekly`, on days, with a yearly wave that may also stretch it, and with special days."""
    n = len(weekly)
    day = (np.arange(n) * 7 / m + d.uniform(0, 365)) % (365.25 if d.chance(0.4) else 364)
    wave = np.interp(day, np.arange(365), shape(d, 365)) * np.exp(
        d.log(0.05, 0.4) * d.wander(n, 500)
    )
    special = (d.events(366, d.log(20, 150)) * d.normal(366) * d.log(0.5, 5))[day.astype(int)]
    special = decay(special * np.exp(0.5 * d.normal(n)), d.uniform(0, 0.6))
    stretch = np.exp(d.uniform(0, 0.7) * d.chance(0.5) * wave.clip(-2, 2))
    return d.log(0.3, 4) * wave + special + weekly * stretch


def level(d: Draws, n: int, m: int, slow: bool) -> Floats:
    """Random walks, mean reversion, trends that drift, and shifts."""
    cycle = max(m, 1 if slow else 4)
    x = np.zeros(n)

    def shocks() -> Floats:
        unrest = d.uniform(0, 0.6) * d.wander(n, d.log(5, 200)) if d.chance(0.5) else 0
        return d.heavy(n) * np.exp(unrest)

    if d.chance(0.75 if slow else 0.5):
        x += d.log(0.15, 6 if slow else 3) * np.cumsum(shocks()) / np.sqrt(cycle)
    if d.chance(0.4 if slow else 0.65):
        x += d.log(0.3, 5) * remember(shocks(), d.log(1, 5 * cycle))
    if d.chance(0.15 if slow else 0.3):
        x += d.log(0.3, 5) * d.wander(n, cycle * d.log(2, 40))
    step = np.sqrt(1 + np.var(x[cycle:] - x[:-cycle])) if n > cycle + 1 else 1
    slope = np.zeros(n)
    if d.chance(0.75 if slow else 0.2):
        size = d.log(0.01, 0.6) if not slow else d.log(0.15, 3) if m == 1 else d.log(0.1, 2)
        slope += d.sign(0.83) * size * (1 + d.uniform(0.1, 1.1) * d.wander(n, cycle * d.log(2, 25)))
    if d.chance(0.35 if slow else 0.15):
        slope += d.log(0.1, 1.5) * remember(d.heavy(n), cycle * d.log(0.3, 6))
    x += np.cumsum(slope) * step / cycle
    if d.chance(0.4):
        gap = d.log(max(n / 12, 8), 2 * n + 8)
        jumps = d.events(n, gap) * d.normal(n) * step * d.log(1, 12)
        x += decay(jumps, 1 if d.chance(0.7) else np.exp(-1 / (cycle * d.log(0.3, 12))))
    if slow and d.chance(0.2):
        slumps = d.events(n, m * d.log(6, 30)) * d.rng.exponential(d.log(2, 12), n)
        x -= decay(slumps, np.exp(-1 / (m * d.log(0.2, 2))))
    return x


def noise(d: Draws, wave: Floats, m: int, slow: bool) -> Floats:
    """Skewed or heavy-tailed, correlated, and of a size that varies, also with the season."""
    n = len(wave)
    errors = d.heavy(len(wave))
    if d.chance(0.12):
        skew = d.uniform(0.3, 1)
        errors = d.sign(0.75) * np.expm1(skew * d.normal(n)) / skew / 1.5
    if d.chance(0.55):
        errors *= np.exp(d.uniform(0.1, 0.45 if slow else 0.8) * d.wander(n, d.log(4, 300)))
    if d.chance(0.2 if slow else 0.6):
        errors *= np.exp(d.sign(0.75) * d.uniform(0.1, 0.8) * wave.clip(-2, 2))
    if d.chance(0.6):
        kept = d.uniform(-0.3, 0.7) if m <= 12 else d.uniform(0, 0.95)
        errors = 0.7 * lfilter([1, d.uniform(-0.3, 0.8) * d.chance(0.3)], [1, -kept], errors)
    return errors


def spikes(d: Draws, wave: Floats, m: int) -> Floats:
    """Spikes that cluster, favour a part of the season, and last or die away."""
    n = len(wave)
    side = d.sign(0.7)
    rate = d.uniform(0, 1.5) * (side * wave).clip(-2, 2) + d.uniform(0, 1.2) * d.wander(n, 50)
    hits = d.rng.random(n) < np.exp(rate - 0.7) / d.log(12, 500)
    sizes = hits * np.exp(d.uniform(0.1, 0.9) * d.normal(n))
    sizes *= side if d.chance(0.8) else np.sign(d.normal(n))
    if d.chance(0.2):
        return lfilter(np.ones(d.rng.integers(2, 4 + m // 4)), [1], sizes)
    return decay(sizes, d.uniform(0, 0.9) * d.chance(0.5))


def oscillation(d: Draws, n: int) -> Floats:
    """Resonances, and cycles of no fixed length or size."""
    x = np.zeros(n)
    for _ in range(d.rng.integers(1, 4)):
        period = d.log(2.2, 200)
        if d.chance(0.35):
            turns = (
                np.cumsum(1 + d.log(0.003, 0.2) * d.wander(n, 2 * period)) / period + d.uniform()
            )
            cycle = gaussian_filter1d(shape(d, 64), 3, mode="wrap")
            part = np.interp(turns % 1 * 64, np.arange(64), cycle - cycle.min() * d.chance(0.5))
            part *= np.exp(d.log(0.02, 0.5) * d.wander(n, 2 * period))
        else:
            radius = np.exp(-1 / (period * d.log(0.2, 10)))
            poles = [1, -2 * radius * np.cos(2 * np.pi / period), radius**2]
            part = lfilter([1], poles, d.heavy(n + 300))[300:]
        x += d.log(0.3, 1) * part / (part.std() + 1e-9)
    return x


def states(d: Draws, n: int) -> Floats:
    """A level that switches among a few."""
    count = d.rng.integers(2, 5)
    runs = np.cumsum(d.events(n, d.log(3, 300)))
    return d.normal(count)[d.rng.choice(count, runs[-1] + 1, p=d.rng.dirichlet([1] * count))][runs]


def outbreaks(d: Draws, n: int, m: int) -> Floats:
    """A peak each cycle, whose time, width and height vary, over a base that wanders."""
    centres = d.uniform(0, m) + m * np.arange(-1, n // m + 1)
    centres += m * d.log(0.02, 0.1) * d.normal(len(centres))
    widths = m * d.log(0.04, 0.14) * np.exp(0.25 * d.normal(len(centres)))
    heights = np.exp(d.uniform(0.2, 0.6) * d.normal(len(centres)))
    peaks = np.exp(-(np.abs((np.arange(n)[:, None] - centres) / widths) ** 1.6) / 2) @ heights
    drift = d.log(0.005, 0.05) * np.cumsum(d.heavy(n)) + d.normal() * np.arange(n) / m / 10
    ripple = d.log(0.03, 0.2) * d.wander(n, d.log(1, 8)) + d.log(0.01, 0.15) * np.resize(
        d.normal(m), n
    )
    return (d.log(0.03, 0.6) + peaks) * np.exp(drift + ripple)


def booms(d: Draws, n: int) -> Floats:
    """Booms and busts of no fixed length or height, as of a population, with a count's noise."""
    period = d.log(8, 180)
    turns = np.cumsum(np.exp(d.log(0.03, 0.3) * d.wander(n, period / 2))) / period + d.uniform()
    cycle = np.sin(np.pi * (turns % 1) ** d.uniform(0.55, 1.3)) ** d.uniform(1.2, 3)
    mean = (cycle + d.log(0.02, 0.5)) * np.exp(
        d.log(0.1, 0.5) * d.wander(n, period * d.log(0.5, 3))
    )
    errors = d.log(0.03, 0.25) * (
        d.wander(n, d.log(0.3, 2)) + d.uniform(0, 0.6) * d.wander(n, period / 10)
    )
    return np.maximum(mean + np.sqrt(mean) * errors, 0)


def congestion(d: Draws, n: int, m: int) -> Floats:
    """A free-flowing level that breaks down when a load passes a threshold."""
    load = d.uniform(0.3, 1.2) * season(d, n, m, days=True)
    load += d.log(0.3, 1) * d.wander(n, d.log(3, 40) * max(m / 100, 0.3))
    jam = expit(d.log(2, 12) * (load - np.quantile(load, d.uniform(0.7, 0.97))))
    calm = d.log(0.01, 0.06) * np.resize(np.exp(d.uniform(0, 0.6) * shape(d, m)), n)
    jitter = remember(d.heavy(n), d.log(0.3, 3)) * (calm + d.uniform(0, 0.35) * jam * (1.15 - jam))
    dip = d.uniform(0.4, 0.85) * jam + d.log(0.005, 0.05) * (load + d.wander(n, m / 8)) + jitter
    return np.abs(1 - dip) if d.chance(0.65) else np.abs(0.2 + dip)
