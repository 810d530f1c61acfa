"""Chronos-2's forecasts of draws, kept in a file under a hash of what it was given."""

import hashlib
import json

import numpy as np

from .draw import Forecast


def key(draw):
    # Printing to seven digits hides the last bits, in which machines may differ.
    text = " ".join(f"{value:.6e}" for value in draw.values.ravel())
    return hashlib.sha256(f"{draw.h} {text}".encode()).hexdigest()[:16]


def request(draws):
    """What `peers/chronos_families.py` reads."""
    return json.dumps({key(draw): {"h": draw.h, "series": draw.values.tolist()} for draw in draws})


def read(path):
    """The forecasts that `peers/chronos_families.py` has written, by key."""
    records = map(json.loads, path.read_text().splitlines() if path.exists() else [])
    return {
        record["key"]: Forecast(*(np.array(record[name]) for name in Forecast._fields))
        for record in records
    }


def forecast(draw, known):
    """Chronos-2's forecast, cut off at 0 if the history is never negative, as a user would."""
    floor = 0 if np.nanmin(draw.values) >= 0 else -np.inf
    return Forecast(*np.maximum(known[key(draw)], floor))
