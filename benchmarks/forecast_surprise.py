"""Plant faults in the last week of M4 Hourly series, and see whether `surprise` finds them.

The model is fitted on the clean data before that week. A fault counts as found if the most
surprising step of the week is one of its first three.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from common import OUT, report
from forecast_protocol import load

import narrows

WEEK, SEASON = 168, 24
# Each fault changes the values from its start on, given the series' seasonal error.
FAULTS = {
    "spike": lambda y, size, rng: y + 3 * size * (np.arange(len(y)) == 0),
    "level shift": lambda y, size, rng: y + 3 * size,
    "noisy regime": lambda y, size, rng: y + 3 * size * rng.standard_normal(len(y)),
    "stuck sensor": lambda y, size, rng: np.full_like(y, y[0]),
}


def plant(series, fault, rng):
    starts = rng.integers(12, WEEK - 24, len(series))
    spoiled = [y.copy() for y in series]
    for y, start in zip(spoiled, starts, strict=True):
        size = np.abs(y[SEASON:-WEEK] - y[: -WEEK - SEASON]).mean()
        y[start - WEEK :] = fault(y[start - WEEK :], size, rng)
    return spoiled, starts


def draw(axes, name, week, start):
    hours = np.arange(WEEK)
    axes[0].plot(hours, week.y, color="black", lw=0.9, label="observed")
    axes[0].plot(hours, week.RIB, color="#0072B2", lw=0.9, label="one-step forecast")
    axes[1].plot(hours, -np.log10(week["tail"].clip(1e-12)), color="#D55E00", lw=0.9)
    axes[2].plot(hours, week.bits, color="#009E73", lw=0.9)
    axes[0].set_title(name)
    axes[2].set_xlabel("hour")
    for ax in axes:
        ax.axvspan(start - 2, start + 3, color="#F0E442", alpha=0.6, lw=0)


def main():
    series = [y.to_numpy(float) for _, y in load("m4_hourly").groupby("unique_id").y]
    model = narrows.Forecaster(SEASON, random_state=0).fit([y[:-WEEK] for y in series], SEASON)
    figure, grid = plt.subplots(
        3, 4, figsize=(12, 5.5), sharex=True, sharey="row", layout="constrained"
    )
    rng, rows = np.random.default_rng(0), []
    for (name, fault), axes in zip(FAULTS.items(), grid.T, strict=True):
        spoiled, starts = plant(series[::4], fault, rng)
        weeks = model.surprise(spoiled).groupby("unique_id").tail(WEEK)
        row = {"fault": name}
        for column, sign in (("tail", -1), ("bits", 1)):
            peaks = (sign * weeks[column].to_numpy()).reshape(-1, WEEK).argmax(axis=1)
            row[f"found by {column}"] = np.mean((starts <= peaks) & (peaks < starts + 3))
        rows.append(row)
        draw(axes, name, weeks[:WEEK], starts[0])
    clean = model.surprise(series[::4]).groupby("unique_id").tail(WEEK)["tail"]
    report("forecast_surprise", pd.DataFrame(rows))
    alarms = [
        {"tail below": p, "share of clean steps": (clean < p).mean()} for p in (0.05, 0.01, 0.001)
    ]
    report("forecast_false_alarms", pd.DataFrame(alarms))
    for ax, label in zip(grid[:, 0], ("value", "−log₁₀ tail (up to 12)", "bits"), strict=True):
        ax.set_ylabel(label)
    figure.legend(
        *grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False
    )
    figure.savefig(OUT / "surprise.png", dpi=100)


if __name__ == "__main__":
    main()
