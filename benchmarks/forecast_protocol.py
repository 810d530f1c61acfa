"""The six panels, how they are cut, and how a forecast of them is scored.

Steps are numbered from 0 and the last `windows × h` are held out. A model is fitted once on what
comes before, and forecasts each window from the history up to its start.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from common import DATA

DECILES = np.arange(1, 10) / 10
LEVELS = [20, 40, 60, 80, 95]


class Task(NamedTuple):
    h: int
    season: int
    windows: int
    chronos: float = np.nan  # Chronos-2's scaled quantile loss under this protocol


TASKS = {
    "m4_hourly": Task(48, 24, 1, 0.639),
    "electricity_35d": Task(24, 24, 3, 0.633),
    "los_loop_speed": Task(12, 288, 12, 0.528),
    "pems_sf_daily": Task(14, 7, 2, 0.641),
    "tourism_monthly": Task(24, 12, 1, 1.120),
    "hospital": Task(12, 12, 1, 0.606),
}


def load(name):
    return numbered(pd.read_parquet(DATA / "forecast" / f"{name}.parquet"))


def numbered(df):
    """A long frame with steps from 0, and each row's distance from the end of its series."""
    df = df.sort_values(["unique_id", "ds"])
    steps = df.groupby("unique_id")
    return df.assign(ds=steps.cumcount(), left=steps.cumcount(ascending=False))


def windows(df, task):
    """The history and the truth (series, h) of each window, earliest first."""
    for back in range(task.windows * task.h, 0, -task.h):
        truth = df.y[df.left.between(back - task.h, back - 1)].to_numpy(float)
        yield df[df.left >= back].drop(columns="left"), truth.reshape(-1, task.h)


def seasonal_error(history, season):
    """Each series' mean absolute seasonal difference; NaN where it is zero."""
    changes = history.groupby("unique_id").y.diff(season).abs()
    return changes.groupby(history.unique_id).mean().replace(0, np.nan).to_numpy(float)


def quantile(forecast, probability, h):
    side, level = "lo" if probability < 0.5 else "hi", round(200 * abs(probability - 0.5))
    return forecast[f"RIB-{side}-{level}" if level else "RIB"].to_numpy().reshape(-1, h)


def score(forecast, truth, scale):
    """Scores of one window, averaged over the series that have a scale."""
    h, kept = truth.shape[1], ~np.isnan(scale)
    errors = np.stack([truth - quantile(forecast, p, h) for p in DECILES], axis=-1)
    losses = 2 * np.maximum(DECILES * errors, (DECILES - 1) * errors) / scale[:, None, None]
    scores = {"quantile loss": np.nanmean(losses), "MASE": np.nanmean(losses[..., 4])}
    for level in (80, 95):
        low, high = (quantile(forecast, 0.5 + side * level / 200, h) for side in (-1, 1))
        scores[f"coverage {level}"] = np.mean(((low <= truth) & (truth <= high))[kept])
    return scores


def total_coverage(model, history, truth):
    """How often the 80% interval of the paths' sums holds the true total over the horizon."""
    paths = model.simulate(truth.shape[1], 200, df=history).RIB.to_numpy()
    totals = paths.reshape(len(truth), 200, -1).sum(axis=2)
    low, high = np.quantile(totals, [0.1, 0.9], axis=1)
    return np.mean((low <= truth.sum(axis=1)) & (truth.sum(axis=1) <= high))


def evaluate(model, df, task, totals=False):
    """The mean scores of a fitted model over a task's windows."""
    rows = []
    for history, truth in windows(df, task):
        forecast = model.predict(task.h, df=history, level=LEVELS)
        rows.append(score(forecast, truth, seasonal_error(history, task.season)))
        if totals:
            rows[-1]["totals 80"] = total_coverage(model, history, truth)
    return {**pd.DataFrame(rows).mean()}


def geometric_mean(values):
    return float(np.exp(np.log(values).mean()))
