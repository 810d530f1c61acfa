"""Totals to order by: `forecast_ordering.py [coverage] [service] [time]`.

coverage   How often the 90% interval of next month's total holds, on planted daily counts.
service    The service level and the stock that come of ordering the 95% point over a lead time,
           beside those of the textbook rule.
time       CPU seconds of `per=` beside `simulate`, and of a hierarchy as the horizon grows.
"""

import sys
import time

import numpy as np
import pandas as pd
from common import report
from forecast_protocol import Task, load, windows

import narrows

DAYS = pd.date_range("2024-01-01", "2025-06-30")
MONTH = 30
SERIES = 500
RATES = {"fast": 100, "slow": 0.5, "very slow": 0.1}
# The daily deviation of a level's logarithm, and the shape of a gamma factor on each day's rate.
DEMANDS = {"steady": (0, None), "lumpy": (0, 2), "drifting": (0.015, None)}
# A lead time, the season, and the orders that are placed one after another.
LEAD_TIMES = {"carparts": Task(3, 12, 4), "electricity_35d": Task(24, 24, 7)}
SAFETY_FACTOR = 1.645


def planted(count, rate, drift=0, shape=None, seed=0):
    """Daily counts with a weekly season, at rates within a factor of about two of `rate`."""
    rng = np.random.default_rng(seed)
    size = count, len(DAYS)
    walks = rng.normal(0, drift, size).cumsum(axis=1)
    rates = rate * rng.lognormal(0, 0.3, (count, 1)) * np.exp(walks - walks[:, -MONTH, None])
    rates *= 1 + 0.3 * (DAYS.day_of_week > 4)
    if shape:
        rates *= rng.gamma(shape, 1 / shape, size)
    columns = {"ds": np.tile(DAYS, count), "y": rng.poisson(rates).ravel()}
    return pd.DataFrame({"unique_id": np.arange(count).repeat(len(DAYS)), **columns})


def coverage():
    for seed, (demand, sellers) in enumerate((d, s) for d in DEMANDS for s in RATES):
        df = planted(SERIES, RATES[sellers], *DEMANDS[demand], seed)
        model = narrows.Forecaster(random_state=0)
        found = model.cross_validation(df, MONTH, level=[90], per="MS")
        bounds = found["RIB-lo-90"], found["RIB-hi-90"]
        yield {
            "demand": demand,
            "sellers": sellers,
            "held": found.y.between(*bounds).mean(),
            "strictly inside": found.y.between(*bounds, inclusive="neither").mean(),
            "above": (found.y > found["RIB-hi-90"]).mean(),
        }


def textbook(history, lead_time):
    """The mean demand over a lead time plus 1.645 deviations, with these found in two ways."""
    steps = history.groupby("unique_id").y
    totals = steps.rolling(lead_time).sum().groupby("unique_id")
    by_steps = lead_time * steps.mean() + SAFETY_FACTOR * np.sqrt(lead_time) * steps.std()
    by_totals = totals.mean() + SAFETY_FACTOR * totals.std()
    return {"textbook, from steps": by_steps, "textbook, from totals": by_totals}


def orders(df, task):
    """A row for each series and window: its demand, and what each rule would have ordered."""
    model = narrows.Forecaster(task.season, random_state=0).fit(next(windows(df, task))[0], task.h)
    for history, truth in windows(df, task):
        forecast = model.predict(task.h, df=history, level=[90], per=task.h)
        rules = {"narrows": forecast["RIB-hi-90"], **textbook(history, task.h)}
        # Nobody orders a part of a part.
        whole = {name: np.ceil(order.to_numpy()) for name, order in rules.items()}
        yield pd.DataFrame({"demand": truth.sum(axis=1), **whole})


def service():
    for name, task in LEAD_TIMES.items():
        df = load(name)
        is_whole = df.groupby("unique_id").y.transform("count") == df.left.max() + 1
        table = pd.concat(orders(df[is_whole], task))
        demand = table.pop("demand")
        for rule, order in table.items():
            short = (demand - order).clip(lower=0).sum() / demand.sum()
            left = (order - demand).clip(lower=0).sum() / demand.sum()
            yield {
                "set": name,
                "rule": rule,
                "orders": len(order),
                "service level": (order >= demand).mean(),
                "stock": order.sum() / demand.sum(),
                "unmet": short,
                # Ordering the 95% point is best where a unit short costs 19 units left over.
                "cost": 19 * short + left,
            }


def cpu_seconds(call, *arguments, **options):
    start = time.process_time()
    call(*arguments, **options)
    return time.process_time() - start


def timings():
    untrained = {"max_steps": 0, "random_state": 0, "n_jobs": 1}
    jobs = [(f"500 {sellers} sellers", 500, sellers, None, [90]) for sellers in ("fast", "slow")]
    jobs.append(("20 series and their totals", 20, "fast", ["shop"], [36, 365, 730, 1460]))
    for name, count, sellers, hierarchy, horizons in jobs:
        df = planted(count, RATES[sellers]).assign(shop=lambda df: df.unique_id % 4)
        model = narrows.Forecaster(hierarchy=hierarchy, **untrained).fit(df, 7)
        model.simulate(1, 2)
        for h in horizons:
            yield {
                "job": name,
                "h": h,
                "predict": cpu_seconds(model.predict, h, level=[90]),
                "per month": cpu_seconds(model.predict, h, level=[90], per="MS"),
                "simulate": cpu_seconds(model.simulate, h),
            }


if __name__ == "__main__":
    parts = {"coverage": coverage, "service": service, "time": timings}
    for part in sys.argv[1:] or parts:
        report(f"forecast_ordering_{part}", pd.DataFrame(parts[part]()))
