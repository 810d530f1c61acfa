"""The joint and shared forms, by the poster's scores: errors over the mean absolute value.

--paper scores the poster's form alone, as the mean of three seeds. The last 99 days of
pems_sf_daily repeat its first 99, so it is also scored without those.
--traffic FILE runs the poster's second experiment on your copy of the 963-sensor hourly data, in
any form that `narrows.read` takes: the last seven days, one step and 24 steps ahead.
--simulated times that size, 963 × 10,560, on made-up data, whose scores mean nothing.
"""

import argparse
import resource
import sys
import time

import numpy as np
import pandas as pd
from common import report
from forecast_protocol import TASKS, Task, load, numbered, windows

import narrows

TRAFFIC = Task(h=24, season=24, windows=7, chronos=np.nan)
SETS = ("los_loop_speed", "pems_sf_daily")
REPEATED_DAYS = 99


def errors(model, df, task):
    pairs = [
        (model.predict(task.h, df=past).RIB, truth.ravel()) for past, truth in windows(df, task)
    ]
    forecast, truth = (np.concatenate(part) for part in zip(*pairs, strict=True))
    missed = forecast - truth
    size = np.nanmean(np.abs(truth))
    return np.nanmean(np.abs(missed)) / size, np.sqrt(np.nanmean(missed**2)) / size


def naive(df, task):
    """The seasonal naive forecast's errors one step ahead, over the same steps."""
    tested = df.left < task.h * task.windows
    missed = df.groupby("unique_id").y.diff(task.season)[tested]
    size = df.y[tested].abs().mean()
    return {"NMAE 1": missed.abs().mean() / size, "NRMSE 1": np.sqrt((missed**2).mean()) / size}


def scores(model, df, task):
    model.fit(next(windows(df, task))[0], task.h)
    one_step = errors(model, df, task._replace(h=1, windows=task.h * task.windows))
    names = ["NMAE 1", "NRMSE 1", "NMAE h", "NRMSE h"]
    return dict(zip(names, [*one_step, *errors(model, df, task)], strict=True))


def compare(name, df, task):
    yield {"set": name, "form": "seasonal naive", **naive(df, task)}
    for form, joint in (("shared", False), ("joint", True)):
        model = narrows.Forecaster(task.season, joint=joint, random_state=0)
        yield {"set": name, "form": form, **scores(model, df, task)}


def poster(name, df, task):
    yield {"set": name, "form": "seasonal naive", **naive(df, task)}
    models = [narrows.Forecaster.paper(joint=True, random_state=seed) for seed in range(3)]
    found = pd.DataFrame([scores(model, df, task) for model in models])
    worst = {"worst NMAE 1": found["NMAE 1"].max()}
    yield {"set": name, "form": "paper(), joint", **found.mean(), **worst}


def poster_table():
    rows = [row for name in SETS for row in poster(name, load(name), TASKS[name])]
    df = load("pems_sf_daily")
    unrepeated = numbered(df[df.left >= REPEATED_DAYS])
    rows += poster("pems_sf_daily, no repeat", unrepeated, TASKS["pems_sf_daily"])
    return pd.DataFrame(rows)


def simulated():
    rng = np.random.default_rng(0)
    hours = np.arange(10_560)
    rush = (1 + np.sin(2 * np.pi * hours / 24)) ** 2 * np.where(hours % 168 < 120, 1, 0.6)
    shocks = rng.normal(0, 0.1, len(hours)) + rng.normal(0, 0.2, (963, len(hours)))
    data = rng.uniform(0.01, 0.04, (963, 1)) * (0.2 + rush) * np.exp(shocks)
    start = time.perf_counter()
    model = narrows.Forecaster(24, joint=True, random_state=0).fit(data, 24)
    fitted = time.perf_counter()
    model.predict(24, level=[80])
    seconds = {"fit s": fitted - start, "forecast s": time.perf_counter() - fitted}
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2 ** (
        20 if sys.platform == "darwin" else 10
    )
    return {"data": "simulated, 963 × 10,560", "steps": model.n_steps_, **seconds, "peak MB": peak}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--traffic", metavar="FILE")
    parser.add_argument("--simulated", action="store_true")
    parser.add_argument("--paper", action="store_true")
    args = parser.parse_args()
    if args.simulated:
        report("forecast_joint_simulated", pd.DataFrame([simulated()]))
    elif args.traffic:
        df = numbered(narrows.read(args.traffic))
        forms = poster if args.paper else compare
        report("forecast_traffic", pd.DataFrame(forms(args.traffic, df, TRAFFIC)))
    elif args.paper:
        report("forecast_joint_paper", poster_table())
    else:
        rows = [row for name in SETS for row in compare(name, load(name), TASKS[name])]
        report("forecast_joint", pd.DataFrame(rows))


if __name__ == "__main__":
    main()
