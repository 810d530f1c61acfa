"""Clusters, few labels and false alerts, on the twelve collections.

python benchmarks/map_answers.py [clusters] [alerts] [bearings]
"""

import sys

import numpy as np
import pandas as pd
from common import report
from map_protocol import REAL, SEEDS, Collection, load, with_mean
from sklearn.metrics import adjusted_mutual_info_score

from narrows import SeriesMap

LABELS_A_CLASS, FEW_FITTED, MOST_PLACED = 5, 20, 150
# Alerts come before the autoencoder, so training it would change nothing.
UNTRAINED = {"n_steps": 0, "n_lags": 0, "n_clusters": 1, "random_state": 0}


def clusters(data: Collection, seed: int) -> dict[str, float]:
    """One fit of the whole collection serves both the clusters and the labels."""
    model, rng = SeriesMap(random_state=seed).fit(data.panel), np.random.default_rng(seed)
    members = [np.flatnonzero(data.labels == label) for label in np.unique(data.labels)]
    shown = np.concatenate([rng.choice(rows, LABELS_A_CLASS, replace=False) for rows in members])
    table = model.classify(data.panel, pd.Series(data.labels[shown], data.panel.ids[shown]))
    table = table.assign(right=table["label"] == data.labels).drop(shown)
    return {
        "classes": len(members),
        "clusters": len(model.clusters_),
        "AMI": adjusted_mutual_info_score(data.labels, model.labels_),
        "few labels": table["right"].mean(),
        "confidence": table["confidence"].mean(),
    }


def alerts(data: Collection, seed: int) -> dict[str, float]:
    """Series from the fitted collection itself count as healthy."""
    rng, series = np.random.default_rng(seed), data.arrays()
    first, second = ([series[row] for row in rows] for rows in data.halves(seed))
    new = second[:MOST_PLACED]
    few, half = (
        SeriesMap(**UNTRAINED | {"random_state": seed}).fit(some)
        for some in (first[:FEW_FITTED], first)
    )
    gappy = [np.where(rng.random(len(y)) < 0.05, np.nan, y) for y in new]
    outage = [np.where(np.abs(np.linspace(-1, 1, len(y))) < 0.05, np.nan, y) for y in new]
    short, table = [y[: int(0.8 * len(y))] for y in new], half.locate(new)
    return {
        "alerts, 20 fitted": (few.locate(new)["severity"] > 1).mean(),
        "alerts, half fitted": (table["severity"] > 1).mean(),
        "novelty > 95": (table["novelty"] > 95).mean(),
        "5% missing": (half.locate(gappy)["novelty"] > 95).mean(),
        "an outage of 5%": (half.locate(outage)["novelty"] > 95).mean(),
        "20% shorter": (half.locate(short)["novelty"] > 95).mean(),
    }


def bearings() -> pd.DataFrame:
    """Fit 30 windows of one fault: the share of the other faults' windows that are alerts."""
    data, rows = load("cwru_bearing"), {}
    for fault in np.unique(data.labels):
        own, others = (np.flatnonzero((data.labels == fault) == same) for same in (True, False))
        draws = [own, *(np.random.default_rng(seed).permutation(own) for seed in range(5))]
        fits = (SeriesMap(**UNTRAINED).fit(data.panel.take(draw[:30])) for draw in draws)
        shares = [(model.locate(data.panel.take(others))["severity"] > 1).mean() for model in fits]
        rows[fault] = {"first 30": shares[0], "mean of six": np.mean(shares), "least": min(shares)}
    return pd.DataFrame(rows).T.round(3).rename_axis("fitted")


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (clusters, alerts)}
    for job in sys.argv[1:] or [*jobs, "bearings"]:
        if job == "bearings":
            report("map_bearings", bearings())
            continue
        runs = {name: pd.DataFrame([jobs[job](load(name), s) for s in SEEDS]) for name in REAL}
        table = pd.DataFrame({name: run.mean() for name, run in runs.items()}).T
        report(f"map_{job}", with_mean(table).rename_axis("set"))
