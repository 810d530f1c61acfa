"""Two hierarchies, beside HierarchicalForecast: AutoETS, reconciled by MinTrace with shrinkage.

Four windows. narrows is fitted once, before the first, and the peer at each. The quantile loss and
the 80% coverage are taken for each tier. Then the sum of the freeway sensors is tried.
"""

import json
import time
from pathlib import Path

import numpy as np
import pandas as pd
from common import OUT, PEERS, report, run_process
from forecast_protocol import LEVELS, TASKS, load, score, seasonal_error, windows

import narrows

SETS = {
    "aus_trips": [["State"], ["Purpose"], ["State", "Purpose"]],
    "aus_retail": [["State"], ["Industry"]],
}


def with_totals(df, groupings):
    """Every series and total, named as narrows names them, with its tier."""
    tiers = [df[["unique_id", "ds", "y"]].assign(tier="series")]
    for grouping in [[], *groupings]:
        parts = [name + "=" + df[name].astype(str) for name in grouping]
        ids = parts[0].str.cat(parts[1:], sep="/") if parts[1:] else parts[0] if parts else "total"
        sums = df.assign(unique_id=ids).groupby(["unique_id", "ds"], as_index=False).y.sum()
        tiers.append(sums.assign(tier="/".join(grouping) or "total"))
    whole = pd.concat(tiers).sort_values(["unique_id", "ds"], ignore_index=True)
    return whole.assign(left=whole.groupby("unique_id").cumcount(ascending=False))


def by_tier(forecasts, whole, task):
    rows = []
    for tier, df in whole.groupby("tier"):
        for forecast, (past, truth) in zip(forecasts, windows(df, task), strict=True):
            own = forecast[forecast.unique_id.isin(df.unique_id)].sort_values(["unique_id", "ds"])
            rows.append({"tier": tier, **score(own, truth, seasonal_error(past, task.season))})
    return pd.DataFrame(rows).groupby("tier")[["quantile loss", "coverage 80"]].mean()


def ours(df, groupings, task):
    pasts = [past for past, _ in windows(df, task)]
    start = time.perf_counter()
    model = narrows.Forecaster(hierarchy=groupings, random_state=0).fit(pasts[0], task.h)
    forecasts = [model.predict(task.h, df=past, level=LEVELS) for past in pasts]
    return forecasts, time.perf_counter() - start


def peer(name, df, groupings, task):
    path = OUT / f"{name}_hierarchy.parquet"
    df.to_parquet(path)
    script = Path(__file__).parent / "peers" / "hierarchical.py"
    done = run_process([PEERS, script, path, json.dumps([groupings, task.h, task.season, LEVELS])])
    forecasts = [window for _, window in pd.read_parquet(path).groupby("window")]
    return forecasts, float(done.stdout.splitlines()[-1])


def freeway_sum():
    task = TASKS["los_loop_speed"]
    df = load("los_loop_speed")
    held = []
    model = narrows.Forecaster(task.season, random_state=0).fit(next(windows(df, task))[0], task.h)
    for past, truth in windows(df, task):
        paths = model.simulate(task.h, 200, df=past).RIB.to_numpy().reshape(len(truth), 200, -1)
        low, high = np.quantile(paths.sum(axis=0), [0.1, 0.9], axis=0)
        held.append((low <= truth.sum(axis=0)) & (truth.sum(axis=0) <= high))
    return np.mean(held)


def main():
    for name, groupings in SETS.items():
        task = TASKS[name]._replace(windows=4)
        df = load(name)
        runs = {"narrows": ours(df, groupings, task), "peer": peer(name, df, groupings, task)}
        whole = with_totals(df, groupings)
        table = pd.concat(
            {k: by_tier(found, whole, task) for k, (found, _) in runs.items()}, axis=1
        )
        table.loc["mean"] = table.mean()
        report(f"forecast_{name}_tiers", table.set_axis(table.columns.map(" ".join), axis=1))
        report(f"forecast_{name}_seconds", pd.DataFrame([{k: run[1] for k, run in runs.items()}]))
    report("forecast_freeway_sum", pd.DataFrame([{"80% coverage": freeway_sum()}]))


if __name__ == "__main__":
    main()
