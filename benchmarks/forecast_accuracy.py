"""Score the default forecaster on six panels, as the mean of three seeds.

With --rolled, the network is trained for a third of the horizon, and paths roll through the rest.
"""

import argparse

import pandas as pd
from common import report
from forecast_protocol import TASKS, evaluate, geometric_mean, load, windows

import narrows


def run(name, seed, rolled):
    task, df = TASKS[name], load(name)
    model = narrows.Forecaster(task.season, random_state=seed)
    model.fit(next(windows(df, task))[0], task.h // 3 if rolled else task.h)
    scores = evaluate(model, df, task, totals=True)
    relative = scores["quantile loss"] / task.chronos
    return {"set": name, "of Chronos-2": relative, **scores, "network's share": model.model_.share}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--rolled", action="store_true")
    args = parser.parse_args()
    runs = pd.DataFrame([run(name, seed, args.rolled) for seed in args.seeds for name in TASKS])
    table = runs.groupby("set", sort=False).mean()
    name = "forecast_rolled" if args.rolled else "forecast_accuracy"
    report(name, table)
    by_seed = runs["of Chronos-2"].to_numpy().reshape(len(args.seeds), -1)
    summary = {
        "of Chronos-2": geometric_mean(table["of Chronos-2"]),
        "by seed": ", ".join(f"{geometric_mean(row):.3f}" for row in by_seed),
        **{f"miss of {k}%": (table[f"coverage {k}"] - k / 100).abs().mean() for k in (80, 95)},
    }
    report(f"{name}_summary", pd.DataFrame([summary]))


if __name__ == "__main__":
    main()
