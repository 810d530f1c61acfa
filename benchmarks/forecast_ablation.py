"""What the bottleneck buys: β swept from 0, and the same network with no latent noise.

"full" is the protocol's training data. "short" is the last six seasons and horizon of 12 evenly
spaced series; "noisy" adds Gaussian noise, as large as the seasonal error, to that. All are scored
on the clean test windows of every series. "unaided" is the full data with `lags=False`, where
nothing bypasses the bottleneck. Nothing is calibrated or blended in, and forecasts take the mean of
z.
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd
from common import report
from forecast_protocol import TASKS, evaluate, geometric_mean, load, seasonal_error, windows

import narrows

SETS = ("m4_hourly", "los_loop_speed", "tourism_monthly")
CONDITIONS = ("full", "short", "noisy", "unaided")
VARIANTS = {
    "no latent noise": {"beta": 0, "latent_noise": False},
    **{f"β = {beta:g}": {"beta": beta} for beta in (0, 0.0001, 0.001, 0.01, 0.1)},
}


def training_data(history, task, condition, seed):
    if condition in ("full", "unaided"):
        return history
    ids = history.unique_id.unique()
    history = history[history.unique_id.isin(ids[:: len(ids) // 12][:12])]
    history = history.groupby("unique_id").tail(6 * task.season + task.h)
    sizes = seasonal_error(history, task.season)[history.groupby("unique_id").ngroup()]
    noise = np.random.default_rng(seed).standard_normal(len(history)) * sizes
    return history.assign(y=history.y + noise * (condition == "noisy"))


def run(name, condition, seed):
    task, df = TASKS[name], load(name)
    history = next(windows(df, task))[0]
    data = training_data(history, task, condition, seed)
    for variant, options in VARIANTS.items():
        model = narrows.Forecaster(task.season, lags=condition != "unaided", random_state=seed)
        model.set_params(**options, calibrate=False).fit(data, task.h)
        model.model_ = replace(model.model_, draws_latent=False)
        bits = model.surprise(history[history.unique_id.isin(history.unique_id.unique()[:5])]).bits
        loss = evaluate(model, df, task)["quantile loss"] / task.chronos
        yield {"variant": variant, "condition": condition, "loss": loss, "bits": bits.mean()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--conditions", nargs="+", choices=CONDITIONS, default=CONDITIONS)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    args = parser.parse_args()
    for condition in args.conditions:
        rows = [row for name in SETS for seed in args.seeds for row in run(name, condition, seed)]
        table = pd.DataFrame(rows).groupby("variant", sort=False)
        report(
            f"forecast_ablation_{condition}", table.agg({"loss": geometric_mean, "bits": "mean"})
        )


if __name__ == "__main__":
    main()
