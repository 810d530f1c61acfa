"""Maps of the ASAS variable stars: folded curves in narrows, beside light-curve's features + UMAP.

    python benchmarks/light_curves.py

Classes of ten or more are kept. For each of three seeds the stars are halved, a map is fitted to
one half without labels, and the five nearest fitted stars vote on each star of the other half.
"""

import argparse
import json
import sys

import numpy as np
import pandas as pd
from common import DATA, PEERS, report, run_process
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

SEEDS = (0, 1, 2)
# The package's features of magnitudes that need no settings and no uncertainties.
FEATURES = (
    "Amplitude AndersonDarlingNormal BeyondNStd Cusum Eta EtaE InterPercentileRange Kurtosis "
    "LinearTrend MagnitudePercentageRatio MaximumSlope MedianAbsoluteDeviation "
    "MedianBufferRangePercentage PercentAmplitude Skew StandardDeviation StetsonK"
)
FOLDED_FEATURES = "Eta Cusum LaflerKinmanStringLength"


def load() -> tuple[pd.DataFrame, pd.Series]:
    """The stars of the larger classes, sorted by id, and their labels."""
    frame = pd.read_parquet(DATA / "maps" / "asas_variables.parquet")
    labels = frame.groupby("unique_id")["label"].first()
    labels = labels[labels.map(labels.value_counts()) >= 10]
    frame = frame[frame["unique_id"].isin(labels.index)].drop(columns="label")
    return frame.sort_values(["unique_id", "ds"]), labels


def scores(place, labels: pd.Series) -> list[float]:
    """Accuracy for each seed. `place(train, test, seed)` gives both halves' coordinates."""
    labels, found = labels.to_numpy(str), []
    for seed in SEEDS:
        halves = train_test_split(
            np.arange(len(labels)), test_size=0.5, stratify=labels, random_state=seed
        )
        fitted, placed = place(*halves, seed)
        vote = KNeighborsClassifier(5).fit(fitted, labels[halves[0]])
        found.append(vote.score(placed, labels[halves[1]]))
    return found


def peer_features(frame: pd.DataFrame, informed: bool) -> np.ndarray:
    """The package's features as they come, or set up as someone who knows variable stars would."""
    import light_curve as lc

    features = [getattr(lc, name)() for name in FEATURES.split()]
    if informed:
        # The default search stops at the mean Nyquist frequency, near ten days for these curves.
        periodogram = lc.Periodogram(
            freqs=np.linspace(0, 2 * np.pi * 24, 2**18 + 1),
            phase_features=[getattr(lc, name)() for name in FOLDED_FEATURES.split()],
        )
    else:
        periodogram = lc.Periodogram()
    extract = lc.Extractor(*features, periodogram)
    stars = (star.drop_duplicates("ds") for _, star in frame.groupby("unique_id"))
    table = np.array([extract(s["ds"].to_numpy(), s["y"].to_numpy(float)) for s in stars])
    if informed:  # Periods and amplitudes span decades.
        return np.where((table > 0).all(axis=0), np.log(np.abs(table) + 1e-30), np.arcsinh(table))
    return table


def peers() -> dict[str, list[float]]:
    from umap import UMAP

    frame, labels = load()
    results = {}
    for name, informed in (("defaults", False), ("periods to an hour, logarithms", True)):
        table = peer_features(frame, informed)

        def place(train, test, seed, table=table):
            model = make_pipeline(StandardScaler(), UMAP(random_state=seed, n_jobs=1))
            return model.fit_transform(table[train]), model.transform(table[test])

        results[f"light-curve + UMAP: {name}"] = scores(place, labels)
    return results


def ours() -> dict[str, list[float]]:
    from narrows import SeriesMap
    from narrows.data import Schema, to_panel

    frame, labels = load()
    results = {}
    for name, options in (("resample=5", {"resample": 5}), ("fold=True", {"fold": True})):
        # Each star is folded or binned on its own, so doing that once leaks nothing.
        panel = to_panel(frame, Schema(**options))

        def place(train, test, seed, panel=panel, options=options):
            model = SeriesMap(random_state=seed, **options)
            halves = model.fit_transform(panel.take(train)), model.transform(panel.take(test))
            return [np.nan_to_num(z) for z in halves]  # A star with no place still gets a vote.

        results[f"narrows: {name}"] = scores(place, labels)
    logs = np.log(panel.static[["fold_period", "fold_amplitude"]].to_numpy())
    results["period-amplitude diagram"] = scores(lambda a, b, seed: (logs[a], logs[b]), labels)
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["narrows", "peers"])
    parser.add_argument("--in-peers", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.in_peers:
        json.dump(peers(), sys.stdout)
        return
    results = {} if args.only == "peers" else ours()
    if args.only != "narrows":
        results |= json.loads(run_process([PEERS, __file__, "--in-peers"]).stdout)
    table = pd.DataFrame(results, [f"seed {seed}" for seed in SEEDS]).T.rename_axis("map")
    report("light_curves", table.assign(mean=table.mean(axis=1)).round(3))


if __name__ == "__main__":
    main()
