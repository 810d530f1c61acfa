"""Hourly metrics of healthy hosts of many sizes, from a Monday on."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

HOSTS = ("backup", "long backup", "cpu", "office", "shop", "wandering", "bursty")
_MONDAY = pd.Timestamp("2024-01-01")


def hosts(kind: str, count: int, hours: int, seed: int) -> np.ndarray:
    rng = np.random.default_rng(seed)
    steps = np.arange(hours)
    hour = steps % 24
    weekday = steps // 24 % 7
    is_open = (hour >= 8) & (hour < 18)
    noise = rng.standard_normal((count, hours))
    shapes = {
        "backup": 5 + 0.5 * noise + (hour == 2) * (90 + 4 * noise),
        "long backup": 5 + 0.5 * noise + np.isin(hour, [17, 23]) * (90 + 4 * noise),
        "cpu": 40 + 15 * np.sin(2 * np.pi * (hour - 8) / 24) + 3 * noise,
        "office": np.where(is_open & (weekday < 5), 80, 10) * np.exp(0.06 * noise),
        "shop": (is_open & (weekday < 6)) * 50 * np.exp(0.2 * noise),
        "wandering": 50 + lfilter([1], [1, -0.97], noise),
        "bursty": np.exp(noise),
    }
    return shapes[kind] * rng.lognormal(0, 0.5, (count, 1))


def hourly(values: np.ndarray, start: int, length: int) -> pd.DataFrame:
    """Some hours of each row, as a long table."""
    times = _MONDAY + pd.to_timedelta(start + np.arange(length), unit="h")
    ids = np.repeat([f"host {row:03}" for row in range(len(values))], length)
    y = values[:, start : start + length].ravel()
    return pd.DataFrame({"unique_id": ids, "ds": np.tile(times, len(values)), "y": y})
