"""Clusters, labels and false alerts, on the twelve collections and the eight aligned ones.

python benchmarks/map_answers.py [clusters] [few_labels] [half_labelled] [alerts] [bearings]
python benchmarks/map_answers.py peer_clusters
"""

import copy
import sys
from functools import cache, partial

import numpy as np
import pandas as pd
from common import report
from map_protocol import ALIGNED, REAL, SEEDS, Collection, ask_peer, load, with_mean
from sklearn.metrics import adjusted_mutual_info_score

from narrows import SeriesMap

LABELS_A_CLASS = 5
FEW_FITTED = 20
MOST_PLACED = 150
NOISE_SERIES = 50
# Alerts come before the autoencoder, so training it would change nothing.
UNTRAINED = {"n_steps": 0, "n_lags": 0, "n_clusters": 1, "random_state": 0}


@cache
def whole_fit(name: str, seed: int) -> SeriesMap:
    """One fit of the whole collection serves both the clusters and the few labels."""
    return SeriesMap(random_state=seed).fit(load(name).panel)


def labels_of(data: Collection, rows: np.ndarray) -> pd.Series:
    return pd.Series(data.labels[rows], data.panel.ids[rows])


def scored(table: pd.DataFrame, truth: np.ndarray) -> pd.DataFrame:
    """A blank counts as wrong."""
    return table.assign(right=table["label"] == truth, blank=table["label"].isna())


def noise_like(data: Collection, seed: int) -> list[np.ndarray]:
    """White noise with the lengths of the collection's series."""
    rng = np.random.default_rng(seed)
    lengths = rng.choice(np.diff(data.panel.offsets), NOISE_SERIES)
    return [rng.normal(size=length) for length in lengths]


def clusters(name: str, seed: int) -> dict[str, float]:
    data = load(name)
    model = whole_fit(name, seed)
    return {
        "classes": len(np.unique(data.labels)),
        "clusters": len(model.clusters_),
        "AMI": adjusted_mutual_info_score(data.labels, model.labels_),
    }


def in_two_rounds(model: SeriesMap, data: Collection, count: int) -> np.ndarray:
    """The rows that `suggest` names, if half of them are labelled before it names the others."""
    first = data.panel.ids.get_indexer(model.suggest((count + 1) // 2))
    taught = copy.copy(model).set_labels(labels_of(data, first))
    return np.r_[first, data.panel.ids.get_indexer(taught.suggest(count - len(first)))]


def few_labels(name: str, seed: int) -> dict[str, float]:
    """Five labels a class, drawn or suggested, and scored on the other series."""
    data = load(name)
    model = whole_fit(name, seed)
    rng = np.random.default_rng(seed)

    def rest(shown: np.ndarray) -> pd.DataFrame:
        return scored(model.classify(data.panel, labels_of(data, shown)), data.labels).drop(shown)

    members = [np.flatnonzero(data.labels == label) for label in np.unique(data.labels)]
    drawn = np.concatenate([rng.choice(rows, LABELS_A_CLASS, replace=False) for rows in members])
    table = rest(drawn)
    noise = noise_like(data, seed)
    kept = copy.copy(model).set_labels(labels_of(data, drawn)).classify(noise)
    given = model.classify(noise, labels_of(data, drawn))
    suggested = data.panel.ids.get_indexer(model.suggest(len(drawn)))
    return {
        "drawn": table["right"].mean(),
        "confidence": table["confidence"].mean(),
        "known blank": table["blank"].mean(),
        "noise blank": kept["label"].isna().mean(),
        "noise blank, labels given": given["label"].isna().mean(),
        "suggested": rest(suggested)["right"].mean(),
        "in two rounds": rest(in_two_rounds(model, data, len(drawn)))["right"].mean(),
    }


def half_labelled(name: str, seed: int) -> dict[str, float]:
    """One half is fitted and then labelled. The other is new to the model."""
    data = load(name)
    first, second = data.halves(seed)
    model = SeriesMap(random_state=seed).fit(data.panel.take(first))
    model.set_labels(labels_of(data, first))
    table = scored(model.classify(data.panel.take(second)), data.labels[second])
    return {
        "accuracy": table["right"].mean(),
        "confidence": table["confidence"].mean(),
        "known blank": table["blank"].mean(),
        "noise blank": model.classify(noise_like(data, seed))["label"].isna().mean(),
    }


def peer_clusters() -> pd.DataFrame:
    """MiniRocket, UMAP and HDBSCAN, on the aligned collections."""
    found = ask_peer("clusters", [load(name).arrays() for name in ALIGNED], SEEDS)
    scores = {
        name: np.mean([adjusted_mutual_info_score(load(name).labels, run) for run in runs])
        for name, runs in zip(ALIGNED, found, strict=True)
    }
    table = pd.DataFrame({"AMI": scores})
    table.loc["**mean**"] = table.mean()
    return table.round(3).rename_axis("set")


def alerts(name: str, seed: int) -> dict[str, float]:
    """Series from the fitted collection itself count as healthy."""
    data = load(name)
    rng = np.random.default_rng(seed)
    series = data.arrays()
    first, second = ([series[row] for row in rows] for rows in data.halves(seed))
    new = second[:MOST_PLACED]
    few, half = (
        SeriesMap(**UNTRAINED | {"random_state": seed}).fit(some)
        for some in (first[:FEW_FITTED], first)
    )
    gappy = [np.where(rng.random(len(y)) < 0.05, np.nan, y) for y in new]
    outage = [np.where(np.abs(np.linspace(-1, 1, len(y))) < 0.05, np.nan, y) for y in new]
    short = [y[: int(0.8 * len(y))] for y in new]
    table = half.locate(new)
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
    data = load("cwru_bearing")
    rows = {}
    for fault in np.unique(data.labels):
        own, others = (np.flatnonzero((data.labels == fault) == same) for same in (True, False))
        draws = [own, *(np.random.default_rng(seed).permutation(own) for seed in range(5))]
        fits = (SeriesMap(**UNTRAINED).fit(data.panel.take(draw[:30])) for draw in draws)
        shares = [(model.locate(data.panel.take(others))["severity"] > 1).mean() for model in fits]
        rows[fault] = {"first 30": shares[0], "mean of six": np.mean(shares), "least": min(shares)}
    return pd.DataFrame(rows).T.round(3).rename_axis("fitted")


def by_collection(job, names: list[str]) -> pd.DataFrame:
    means = {name: pd.DataFrame([job(name, seed) for seed in SEEDS]).mean() for name in names}
    return with_mean(pd.DataFrame(means).T).rename_axis("set")


PARTS = {
    "clusters": partial(by_collection, clusters, REAL + ALIGNED),
    "few_labels": partial(by_collection, few_labels, REAL + ALIGNED),
    "half_labelled": partial(by_collection, half_labelled, REAL + ALIGNED),
    "alerts": partial(by_collection, alerts, REAL),
    "bearings": bearings,
    "peer_clusters": peer_clusters,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        report(f"map_{part}", PARTS[part]())
