"""Score the forecaster on the twenty-two tasks, as the mean of three seeds.

With --no-train it uses the pretrained network as it is, which no seed changes. --weights scores
other weights that way, such as those of `python -m pretraining --beta 5 --folder FOLDER`.
--tasks scores only the tasks named.
"""

import argparse
from pathlib import Path

import pandas as pd
from common import report
from forecast_protocol import FAST, TASKS, geometric_mean, load, run

from narrows.forecasting.network import _pretrained


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS), metavar="TASK")
    parser.add_argument("--no-train", action="store_true")
    parser.add_argument("--weights", type=Path)
    args = parser.parse_args()
    untrained = args.no_train or args.weights
    seeds, options = ([0], {"max_steps": 0}) if untrained else (args.seeds, {})
    _pretrained.PATH = args.weights or _pretrained.PATH
    runs = pd.DataFrame(
        {"set": name, **run(load(name), TASKS[name], random_state=seed, **options)}
        for seed in seeds
        for name in args.tasks
    )
    table = runs.groupby("set", sort=False).mean()
    name = "forecast_untrained" if untrained else "forecast_accuracy"
    report(name, table)
    by_seed = runs["of Chronos-2"].to_numpy().reshape(len(seeds), -1)
    ratios = table["of Chronos-2"]
    fast = ratios.index.isin(FAST)
    summary = {
        "of Chronos-2": geometric_mean(ratios),
        "fast tasks": geometric_mean(ratios[fast]),
        "the rest": geometric_mean(ratios[~fast]),
        "worst": f"{ratios.max():.3f} ({ratios.idxmax()})",
        "by seed": ", ".join(f"{geometric_mean(row):.3f}" for row in by_seed),
        **{f"miss of {k}%": (table[f"coverage {k}"] - k / 100).abs().mean() for k in (80, 95)},
    }
    report(f"{name}_summary", pd.DataFrame([summary]))


if __name__ == "__main__":
    main()
