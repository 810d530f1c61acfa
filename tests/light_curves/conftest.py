import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from narrows.data import Schema, to_panel

BANDS = {"g": (0.4, 1.0), "r": (0.0, 0.7), "i": (-0.2, 0.5)}


@pytest.fixture(scope="session")
def planted():
    """The benchmark's generators of stars."""
    path = Path(__file__).parents[2] / "benchmarks" / "planted_stars.py"
    return SimpleNamespace(**runpy.run_path(str(path)))


@pytest.fixture(scope="session")
def star(planted):
    """A sawtooth pulsator seen in one of three bands a visit."""

    def star(name="star", period=0.57, visits=60, seed=0, color=1.0, bands="gri"):
        rng = np.random.default_rng(seed)
        t, band = planted.nights(rng, visits, 200), np.resize(list(bands), visits)
        level, gain = np.transpose([BANDS[b] for b in band])
        phase = t / period % 1
        shape = np.minimum(phase / 0.8, (1 - phase) / 0.2) - 0.5
        y = 17 + color * level + gain * shape + rng.normal(0, 0.02, visits)
        return pd.DataFrame({"unique_id": name, "ds": t, "y": y, "y_err": 0.02, "band": band})

    return star


@pytest.fixture(scope="session")
def survey(star):
    """Twelve blue stars and twelve red ones, as a survey's table names its columns."""
    stars = [star(at, 0.5 + at / 200, seed=at, color=1 + 3 * (at % 2)) for at in range(24)]
    names = {"unique_id": "object_id", "ds": "mjd", "y": "mag", "y_err": "mag_err"}
    return pd.concat(stars, ignore_index=True).rename(columns=names)


@pytest.fixture(scope="session")
def folded():
    return lambda frame, **options: to_panel(frame, Schema(fold=True, n_jobs=1, **options))
