"""Novelty: leave each class in turn out of the fitted half, and rank it among the other half.

    python benchmarks/map_novelty.py

The score is AUROC, averaged over classes and seeds. The peers score standardised catch22 features.
"""

import numpy as np
import pandas as pd
from common import report
from map_protocol import REAL, SEEDS, Collection, ask_peer, load, with_mean
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import LocalOutlierFactor
from sklearn.preprocessing import StandardScaler

from narrows import SeriesMap


def scores(data: Collection, catch22: np.ndarray, seed: int, label: str) -> dict[str, float]:
    first, second = data.halves(seed)
    first = first[data.labels[first] != label]
    # Novelty is measured before the autoencoder, so training it would change nothing.
    model = SeriesMap(n_steps=0, n_lags=0, n_clusters=1, random_state=seed).fit(
        data.panel.take(first)
    )
    found = {"narrows": model.locate(data.panel.take(second))["novelty"]}
    table = StandardScaler().fit(catch22[first]).transform(catch22)
    peers = {
        "catch22 + isolation forest": IsolationForest(random_state=seed),
        "catch22 + local outlier factor": LocalOutlierFactor(novelty=True),
    }
    for name, peer in peers.items():
        found[name] = -peer.fit(table[first]).score_samples(table[second])
    return {name: roc_auc_score(data.labels[second] == label, x) for name, x in found.items()}


def main() -> None:
    tables = ask_peer("catch22_tables", [load(name).arrays() for name in REAL])
    rows = {}
    for name, table in zip(REAL, tables, strict=True):
        data = load(name)
        runs = [scores(data, table, seed, c) for seed in SEEDS for c in np.unique(data.labels)]
        rows[name] = pd.DataFrame(runs).mean()
    report("map_novelty", with_mean(pd.DataFrame(rows).T).rename_axis("set"))


if __name__ == "__main__":
    main()
