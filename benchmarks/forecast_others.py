"""Score the default forecaster and Chronos-2 on series unlike the six panels, and on few of theirs.

The protocol is the same. A season of 1 means that narrows is told of none, and looks for its own.
"""

import json

import pandas as pd
from common import DATA, OUT, PEERS, ROOT, report, run_process
from forecast_protocol import (
    LEVELS,
    Task,
    evaluate,
    geometric_mean,
    numbered,
    score,
    seasonal_error,
    windows,
)

import narrows

# h, season, windows; then the most series that are taken, and the most steps of each.
SETS = {
    "raw/national_illness.csv": (12, 52, 12, 7, 1_000),
    "forecast/carparts.parquet": (12, 12, 1, 600, 100),
    "forecast/sunspots.parquet": (12, 1, 60, 1, 3_000),
    "maps/bonn_eeg.parquet": (8, 1, 6, 40, 700),
    "maps/grs1915.parquet": (16, 1, 5, 40, 700),
    "maps/FordA.parquet": (12, 1, 4, 50, 700),
    "maps/cwru_bearing.parquet": (6, 1, 6, 30, 700),
    "forecast/m4_hourly.parquet": (24, 24, 8, 4, 1_100),
    "forecast/electricity_35d.parquet": (24, 24, 8, 4, 1_000),
    "forecast/los_loop_speed.parquet": (12, 288, 30, 2, 2_100),
}


def load(file, count, steps):
    df = narrows.read(DATA / file)[["unique_id", "ds", "y"]]
    whole = df.y.notna().groupby(df.unique_id).all().loc[lambda ok: ok]
    chosen = whole.sample(min(count, len(whole)), random_state=0).index
    return numbered(df[df.unique_id.isin(chosen)].groupby("unique_id").tail(steps))


def chronos(df, task):
    cuts = list(windows(df, task))
    path = OUT / "histories.parquet"
    pd.concat(history.assign(window=k) for k, (history, _) in enumerate(cuts)).to_parquet(path)
    script = ROOT / "benchmarks" / "peers" / "chronos_windows.py"
    found = json.loads(run_process([PEERS, script, path, task.h, *LEVELS]).stdout.splitlines()[-1])
    names = ["RIB", *(f"RIB-{side}-{level}" for level in LEVELS for side in ("lo", "hi"))]
    return pd.DataFrame(
        score(pd.DataFrame(rows, columns=names), truth, seasonal_error(history, task.season))
        for rows, (history, truth) in zip(found, cuts, strict=True)
    ).mean()


def ours(df, task, seed):
    model = narrows.Forecaster(task.season if task.season > 1 else None, random_state=seed)
    return evaluate(model.fit(next(windows(df, task))[0], task.h), df, task)


def main():
    rows = []
    for file, (*shape, count, steps) in SETS.items():
        task = Task(*shape)
        df = load(file, count, steps)
        own = pd.DataFrame(ours(df, task, seed) for seed in range(3)).mean()
        peer = chronos(df, task)
        row = {"set": file, "ratio": own["quantile loss"] / peer["quantile loss"]}
        for name in ("quantile loss", "coverage 80"):
            row |= {name: own[name], f"Chronos-2's {name}": peer[name]}
        rows.append(row)
    table = pd.DataFrame(rows)
    report("forecast_others", table)
    print(f"\nGeometric mean of the ratios: {geometric_mean(table.ratio):.3f}")


if __name__ == "__main__":
    main()
