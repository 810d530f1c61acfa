"""Score `anomalies` on real labelled metrics, and on planted faults, at several sensitivities.

Each model is fitted on the very data that it judges, as the command's is.
"""

import warnings
from functools import partial

import numpy as np
import pandas as pd
from common import DATA, report
from incident_families import FAMILIES, Family, fitted_on_the_same, score

import narrows

SENSITIVITIES = (0.8, 1, 1.2, 1.5, 2)
# The first rows of a real series are ignored: this share, but no more than so many.
OPENING_SHARE, OPENING_ROWS = 0.15, 750
# Flags within this many rows of each other are one incident.
NEAR = 12
DRAWS = 8
CLEAN_STEPS = 40_000
REAL_STEPS = 700
# Faint faults, and their sizes over that of the noise.
FAINT = {"spike": 6, "plateau": 3, "shift": 2}


def counts(labels, flags):
    """The labelled windows, those that hold a flag, and the incidents that touch none."""
    rows = np.flatnonzero(flags)
    rows = rows[rows >= min(int(OPENING_SHARE * len(flags)), OPENING_ROWS)]
    groups = np.split(rows, np.flatnonzero(np.diff(rows) > NEAR) + 1) if len(rows) else []
    false = sum(not labels[group].any() for group in groups)
    return {
        "windows": len(set(labels) - {0}),
        "found": len(set(labels[rows]) - {0}),
        "false": false,
    }


def real():
    results = []
    for _, rows in pd.read_parquet(DATA / "incidents" / "nab_half.parquet").groupby("unique_id"):
        step = rows.ds.diff().median()
        df = rows.set_index("ds").y.resample(step).mean().reset_index()
        model = narrows.Forecaster(max_steps=0).fit(df, h=1)
        for sensitivity in SENSITIVITIES:
            flags = np.zeros(len(rows), bool)
            for start, end in model.anomalies(df, sensitivity)[["start", "end"]].to_numpy():
                flags |= rows.ds.between(start, end + step, inclusive="left").to_numpy()
            results.append({"sensitivity": sensitivity, **counts(rows.label.to_numpy(), flags)})
    table = pd.DataFrame(results).groupby("sensitivity").sum()
    return table.assign(F1=2 * table.found / table.sum(axis=1))


def gross():
    rows = {}
    for name, family in FAMILIES.items():
        clean = CLEAN_STEPS // family.steps
        hits, false = score(family, fitted_on_the_same, np.random.default_rng(100), DRAWS, clean)
        rows[name] = {"false in 5,000": 5_000 * false / (clean * family.steps), **hits}
    table = pd.DataFrame(rows).T
    table["all faults"] = table.iloc[:, 1:].mean(axis=1)
    table.loc["mean"] = table.mean()
    return table.rename_axis("family")


def on_real_series():
    """Gross faults in real series, whose noise is taken from their changes over a day."""
    rows = {}
    for name in ("electricity_35d", "m4_hourly"):
        table = pd.read_parquet(DATA / "forecast" / f"{name}.parquet")
        series = [y.to_numpy(float)[:REAL_STEPS] for _, y in table.groupby("unique_id").y]

        def draw(rng, _, series=series):
            y = series[rng.integers(len(series))]
            return y, np.full(len(y), np.std(y[24:] - y[:-24]) / np.sqrt(2))

        family = Family("h", REAL_STEPS, draw)
        hits, others = score(family, fitted_on_the_same, np.random.default_rng(102), 30, 100)
        rate = 5_000 * others / (100 * REAL_STEPS)
        rows[name] = {"others in 5,000": rate, **hits, "all faults": np.mean([*hits.values()])}
    return pd.DataFrame(rows).T.rename_axis("set")


def faint():
    rows = []
    for sensitivity in SENSITIVITIES:
        detect = partial(fitted_on_the_same, sensitivity=sensitivity)
        for family in FAMILIES.values():
            rng = np.random.default_rng(101)
            clean = CLEAN_STEPS // len(FAINT) // family.steps
            for fault, size in FAINT.items():
                hits, false = score(family, detect, rng, DRAWS, clean, size, (fault,))
                rate = 5_000 * false / (clean * family.steps)
                rows.append({"sensitivity": sensitivity, "false in 5,000": rate, **hits})
    return pd.DataFrame(rows).groupby("sensitivity").mean()


if __name__ == "__main__":
    warnings.simplefilter("ignore", narrows.NarrowsWarning)
    report("incidents_real", real())
    report("incidents_gross", gross())
    report("incidents_in_real_series", on_real_series())
    report("incidents_faint", faint())
