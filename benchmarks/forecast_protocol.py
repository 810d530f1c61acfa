"""The twenty-two tasks, how they are cut, and how a forecast of them is scored.

The last `windows × h` steps are held out. A model is fitted once on what comes before, and
forecasts each window from the history up to its start. In six tasks the steps are numbered from 0,
and the model is told the season. In the rest it gets the dates and any covariates, and the season
only scales the loss.
"""

import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from common import DATA

import narrows

# Real data have doubtful last values, and sums of other series.
warnings.simplefilter("ignore", narrows.NarrowsWarning)

DECILES = np.arange(1, 10) / 10
LEVELS = [20, 40, 60, 80, 95]


class Task(NamedTuple):
    h: int
    season: int
    windows: int
    chronos: float = np.nan  # Chronos-2's scaled quantile loss under this protocol
    dated: bool = False
    covariates: tuple = ()
    alone: bool = False  # each series is fitted by itself


TASKS = {
    "m4_hourly": Task(48, 24, 1, 0.639),
    "electricity_35d": Task(24, 24, 3, 0.633),
    "los_loop_speed": Task(12, 288, 12, 0.528),
    "pems_sf_daily": Task(14, 7, 2, 0.641),
    "tourism_monthly": Task(24, 12, 1, 1.120),
    "hospital": Task(12, 12, 1, 0.606),
    "m1_yearly": Task(6, 1, 1, 3.186, True),
    "m3_quarterly": Task(8, 4, 1, 0.938, True),
    "m1_monthly_alone": Task(18, 12, 1, 0.791, True, alone=True),
    "aus_retail": Task(12, 12, 2, 0.747, True),
    "world_gdp": Task(5, 1, 2, 4.376, True),
    "aus_trips": Task(4, 4, 2, 0.750, True),
    "spain_fuel": Task(12, 12, 10, 1.033, True),
    "wikipedia_page": Task(28, 7, 24, 0.578, True),
    "cloud_metrics": Task(48, 288, 8, 0.388, True),
    "exchange_rates": Task(20, 1, 12, 2.757, True),
    "illness": Task(12, 52, 12, 0.818, True),
    "bike_sharing": Task(24, 24, 40, 0.420, True, ("workingday", "temp", "hum", "windspeed")),
    "vic_power_daily": Task(14, 7, 24, 0.398, True, ("temperature", "holiday")),
    "nyc_taxi": Task(48, 48, 40, 0.488, True),
    "madrid_transit": Task(14, 7, 16, 0.412, True),
    "no2_with_wind": Task(24, 24, 40, 0.412, True, ("wind", "ozone")),
}
# The tasks with short steps and a daily, weekly or yearly profile to learn.
FAST = [
    "m4_hourly",
    "electricity_35d",
    "los_loop_speed",
    "pems_sf_daily",
    "wikipedia_page",
    "cloud_metrics",
    "illness",
    "bike_sharing",
    "vic_power_daily",
    "nyc_taxi",
    "madrid_transit",
    "no2_with_wind",
]


def load(name):
    dated = name in TASKS and TASKS[name].dated
    return numbered(pd.read_parquet(DATA / "forecast" / f"{name}.parquet"), dated)


def numbered(df, dated=False):
    """A long frame with dates or steps from 0, and each row's distance from its series' end."""
    df = df.sort_values(["unique_id", "ds"])
    steps = df.groupby("unique_id")
    return df.assign(ds=df.ds if dated else steps.cumcount(), left=steps.cumcount(ascending=False))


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
    side = "lo" if probability < 0.5 else "hi"
    level = round(200 * abs(probability - 0.5))
    return forecast[f"RIB-{side}-{level}" if level else "RIB"].to_numpy().reshape(-1, h)


def score(forecast, truth, scale):
    """Scores of one window, averaged over the series that have a scale."""
    h = truth.shape[1]
    kept = ~np.isnan(scale)
    errors = np.stack([truth - quantile(forecast, p, h) for p in DECILES], axis=-1)
    losses = 2 * np.maximum(DECILES * errors, (DECILES - 1) * errors) / scale[:, None, None]
    scores = {"quantile loss": np.nanmean(losses), "MASE": np.nanmean(losses[..., 4])}
    for level in (80, 95):
        low, high = (quantile(forecast, 0.5 + side * level / 200, h) for side in (-1, 1))
        scores[f"coverage {level}"] = np.mean(((low <= truth) & (truth <= high))[kept])
    return scores


def total_coverage(model, history, future, truth):
    """How often the 80% interval of the paths' sums holds the true total over the horizon."""
    paths = model.simulate(truth.shape[1], 200, df=history, X_df=future).RIB.to_numpy()
    totals = paths.reshape(len(truth), 200, -1).sum(axis=2)
    low, high = np.quantile(totals, [0.1, 0.9], axis=1)
    return np.mean((low <= truth.sum(axis=1)) & (truth.sum(axis=1) <= high))


def evaluate(model, df, task, totals=False):
    """The mean scores of a fitted model over a task's windows."""
    rows = []
    future = df[["unique_id", "ds", *task.covariates]] if task.covariates else None
    for history, truth in windows(df, task):
        forecast = model.predict(task.h, df=history, X_df=future, level=LEVELS)
        rows.append(score(forecast, truth, seasonal_error(history, task.season)))
        if totals:
            rows[-1]["totals 80"] = total_coverage(model, history, future, truth)
    return {**pd.DataFrame(rows).mean(), "steps": model.n_steps_}


def run(df, task, totals=False, make=narrows.Forecaster, **options):
    """Fit a forecaster with `options` as the protocol says, and score it."""
    options |= {"future_cols": list(task.covariates) or None}
    options |= {"season_length": None if task.dated else task.season}
    rows = []
    for part in [one for _, one in df.groupby("unique_id")] if task.alone else [df]:
        model = make(**options).fit(next(windows(part, task))[0], task.h)
        rows.append(evaluate(model, part, task, totals))
    scores = {**pd.DataFrame(rows).mean()}
    return {"of Chronos-2": scores["quantile loss"] / task.chronos, **scores}


def geometric_mean(values):
    return float(np.exp(np.log(values).mean()))
