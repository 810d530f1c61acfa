"""Write a page of 5,000 forecasts, and time that beside the forecasts alone.

    python benchmarks/forecast_page_speed.py

The series are a year of daily sales, forecast 28 days ahead. With another checkout's src on
PYTHONPATH, it times that version.
"""

import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import narrows

COUNT = 5_000
DAYS = 365
HORIZON = 28


def sales():
    rng = np.random.default_rng(0)
    week = 1 + 0.3 * np.sin(np.arange(DAYS) * 2 * np.pi / 7)
    y = rng.poisson(rng.lognormal(2, 1, (COUNT, 1)) * week)
    days = pd.date_range("2022-01-01", periods=DAYS)
    ids = np.arange(COUNT).repeat(DAYS)
    return pd.DataFrame({"unique_id": ids, "ds": np.tile(days, COUNT), "y": y.ravel()})


def main():
    warnings.simplefilter("ignore", narrows.NarrowsWarning)
    df = sales()
    model = narrows.Forecaster(max_steps=0, random_state=0).fit(df, h=HORIZON)
    model.explore(HORIZON, df[: 50 * DAYS])  # This compiles what both need.
    with tempfile.TemporaryDirectory() as folder:
        jobs = {
            "predict": lambda: model.predict(HORIZON, df, level=[80, 95]),
            "explore and save": lambda: model.explore(HORIZON, df).save(Path(folder, "page.html")),
        }
        for name, job in jobs.items():
            wall = time.perf_counter()
            cpu = time.process_time()
            job()
            wall = time.perf_counter() - wall
            print(f"{name}: {wall:.1f} s, and {time.process_time() - cpu:.1f} s of CPU")


if __name__ == "__main__":
    main()
