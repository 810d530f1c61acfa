"""Time nightly jobs on 10,000 and 100,000 daily series: `forecast_planning.py [COUNT…]`.

Each series is a year of counts with a weekly season. The totals are of 50 shops and 200 items.
"""

import resource
import sys
import timeit

import numpy as np
import pandas as pd
from common import report

import narrows

DAYS = pd.date_range("2025-01-01", periods=366)
H = 14


def sales(count):
    rng = np.random.default_rng(0)
    series = np.arange(count).repeat(len(DAYS))
    rates = rng.lognormal(2, 1, (count, 1)) * (1 + 0.3 * (DAYS.day_of_week > 4))
    columns = {"ds": np.tile(DAYS, count), "y": rng.poisson(rates).ravel()}
    return pd.DataFrame(
        {"unique_id": series, **columns, "shop": series % 50, "item": series // 50 % 200}
    )


def timed(count):
    df = sales(count)
    row = {"series": count}
    past = df[df.ds < DAYS[-1]]
    today = df[df.ds == DAYS[-1]]
    plain = narrows.Forecaster(random_state=0)
    tiered = narrows.Forecaster(hierarchy=["shop", "item"], random_state=0).fit(past, H)
    for name, call in {
        "fit": lambda: plain.fit(past, H),
        "update": lambda: plain.update(today),
        "predict": lambda: plain.predict(level=[80]),
        "predict with totals": lambda: tiered.predict(level=[80]),
    }.items():
        row[name] = min(timeit.repeat(call, number=1, repeat=3 if name == "update" else 1))
    return row | {"peak MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024}


if __name__ == "__main__":
    counts = map(int, sys.argv[1:] or (10_000, 100_000))
    report("forecast_planning", pd.DataFrame(map(timed, counts)))
