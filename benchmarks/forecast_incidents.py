"""Plant faults in the last week of M4 Hourly series, and count what `anomalies` finds.

The model is fitted on the clean data before that week. A fault is found if an incident starts in
its first six steps. A false incident is one that starts in the same week of the clean series. The
baseline flags a seasonal difference by its size over the mean absolute one.
"""

import numpy as np
import pandas as pd
from common import report
from forecast_protocol import load

import narrows
from narrows.data import to_panel
from narrows.forecasting.prediction import ALARM, find_incidents

WEEK, SEASON, SOON = 168, 24, 6
# Each fault changes the values from its start on, given the series' seasonal error.
FAULTS = {
    "spike": lambda y, size, rng: y + 3 * size * (np.arange(len(y)) == 0),
    "level shift": lambda y, size, rng: y + 3 * size,
    "noisy regime": lambda y, size, rng: y + 3 * size * rng.standard_normal(len(y)),
    "stuck sensor": lambda y, size, rng: np.full_like(y, y[0]),
    "outage": lambda y, size, rng: y * (np.arange(len(y)) >= 12),
}


def seasonal_error(y):
    return np.abs(y[SEASON:-WEEK] - y[: -WEEK - SEASON]).mean()


def plant(series, fault, rng):
    starts = rng.integers(12, WEEK - 24, len(series))
    spoiled = [y.copy() for y in series]
    for y, start in zip(spoiled, starts, strict=True):
        y[start - WEEK :] = fault(y[start - WEEK :], seasonal_error(y), rng)
    return spoiled, starts


def ours(model, alarm):
    def starts(series):
        panel, found = to_panel(series), np.zeros((len(series), WEEK), bool)
        rows = find_incidents(model.model_, panel, None, WEEK, alarm, every_value=False).starts
        owners = np.searchsorted(panel.offsets, rows, side="right") - 1
        found[owners, rows - panel.offsets[owners + 1]] = True
        return found

    return starts


def baseline(threshold):
    def starts(series):
        differences = [(y[SEASON:] - y[:-SEASON])[-WEEK - 1 :] / seasonal_error(y) for y in series]
        return np.diff(1 * (np.abs(differences) > threshold)) > 0

    return starts


def main():
    series = [y.to_numpy(float) for _, y in load("m4_hourly").groupby("unique_id").y]
    model = narrows.Forecaster(SEASON, random_state=0).fit([y[:-WEEK] for y in series], SEASON)
    rng, series, rows = np.random.default_rng(0), series[::4], []
    planted = {name: plant(series, fault, rng) for name, fault in FAULTS.items()}
    detectors = {f"narrows, alarm {a:g}": ours(model, a) for a in (3, 4, ALARM, 7, 9)}
    detectors |= {f"seasonal residual, {t}": baseline(t) for t in (2, 3, 5, 8, 12, 20)}
    for detector, starts in detectors.items():
        rows.append({"detector": detector, "false in 2,000": 2000 * starts(series).mean()})
        for name, (spoiled, at) in planted.items():
            soon = np.take_along_axis(starts(spoiled), at[:, None] + np.arange(SOON), axis=1)
            rows[-1][name] = soon.any(axis=1).mean()
    report("forecast_incidents", pd.DataFrame(rows))


if __name__ == "__main__":
    main()
