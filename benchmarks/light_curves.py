"""Light curves: maps, periods and planted stars, beside light-curve + UMAP and Astropy.

    python benchmarks/light_curves.py [maps] [periods] [astropy] [planted] [second_opinions] [peers]

For a map, classes of ten or more are kept. For each of three seeds the stars are halved, a map is
fitted to one half without labels, and the five nearest fitted stars vote on each star of the other.
"""

import argparse
import json
import sys
import time

import numpy as np
import pandas as pd
import planted_stars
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


def load(name: str = "asas_variables") -> tuple[pd.DataFrame, pd.Series]:
    """The stars of the larger classes, sorted by id, and their labels."""
    frame = pd.read_parquet(DATA / "maps" / f"{name}.parquet")
    labels = frame.groupby("unique_id")["label"].first()
    labels = labels[labels.map(labels.value_counts()) >= 10]
    frame = frame[frame["unique_id"].isin(labels.index)].drop(columns="label")
    return frame.sort_values(["unique_id", "ds"]), labels


def scores(place, labels: pd.Series) -> list[float]:
    """Accuracy for each seed. `place(train, test, seed)` gives both halves' coordinates."""
    labels = labels.to_numpy(str)
    found = []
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


def peer_scores() -> dict[str, list[float]]:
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


def folded(frame: pd.DataFrame, **options):
    """Each star is folded on its own, so doing that once leaks nothing. No fit sees `period`."""
    from narrows.data import Schema, to_panel

    return to_panel(frame.drop(columns="period", errors="ignore"), Schema(fold=True, **options))


def map_scores(panel, labels: pd.Series) -> list[float]:
    from narrows import SeriesMap

    def place(train, test, seed):
        model = SeriesMap(random_state=seed, fold=panel.schema.fold)
        halves = model.fit_transform(panel.take(train)), model.transform(panel.take(test))
        return [np.nan_to_num(z) for z in halves]  # A star with no place still gets a vote.

    return scores(place, labels)


def by_seed(results: dict[str, list[float]]) -> pd.DataFrame:
    table = pd.DataFrame(results, [f"seed {seed}" for seed in SEEDS]).T.rename_axis("map")
    return table.assign(mean=table.mean(axis=1))


def maps() -> pd.DataFrame:
    frame, labels = load()
    panel = folded(frame)
    found = panel.static
    pace = found["fold_period"].fillna(found["fold_timescale"]).fillna(1)
    logs = np.log(np.c_[pace, found["fold_amplitude"]])
    results = {
        "ASAS": map_scores(panel, labels),
        "ASAS, period against amplitude": scores(lambda a, b, seed: (logs[a], logs[b]), labels),
    }
    for name, (frame, labels) in rr_lyrae().items():
        results[f"RR Lyrae types, {name}"] = map_scores(folded(frame), labels)
    return by_seed(results)


def peers() -> pd.DataFrame:
    return by_seed(json.loads(run_process([PEERS, __file__, "--in-peers"]).stdout))


def rr_lyrae(every: int = 1) -> dict[str, tuple[pd.DataFrame, pd.Series]]:
    """Stripe 82's stars with all their rows, and as the Rubin survey would observe them."""
    frame, labels = load("stripe82_rrlyrae")
    frame = frame[frame["unique_id"].isin(labels.index[::every])]
    one = frame[frame["band"] == np.array(list("ugriz"))[frame["visit"] % 5]]
    return {"all bands": (frame, labels[::every]), "one band a visit": (one, labels[::every])}


def judged(search, frame: pd.DataFrame) -> dict[str, float]:
    """`search(frame)` gives each star's period, in order. A blank counts as wrong."""
    true = frame.groupby("unique_id", sort=False)["period"].first().to_numpy()
    search(frame[frame["unique_id"] == frame["unique_id"].iloc[0]])  # Compiled before it is timed.
    start = time.perf_counter()
    found = np.asarray(search(frame))
    return {
        "stars": len(true),
        "with a period": np.mean(found > 0),
        "within 1%": np.mean(np.abs(found / true - 1) < 0.01),
        "wrong": np.mean((found > 0) & ~(np.abs(found / true - 1) < 0.01)),
        "ms a star": (time.perf_counter() - start) / len(true) * 1e3,
    }


def our_periods(frame: pd.DataFrame) -> pd.Series:
    return folded(frame, n_jobs=1).static["fold_period"]


def astropy_periods(frame: pd.DataFrame) -> list[float]:
    """The highest peak of its fast method, on the frequencies that narrows searches."""
    from astropy.timeseries import LombScargleMultiband

    found = []
    for _, star in frame.groupby("unique_id", sort=False):
        t, y, errors = (star[name].to_numpy(float) for name in ("ds", "y", "y_err"))
        frequencies = np.arange(8, int(24 * 4 * np.ptp(t))) / (4 * np.ptp(t))
        model = LombScargleMultiband(t, y, star["band"].to_numpy(str), errors)
        with np.errstate(all="ignore"):
            power = model.power(frequencies, method="fast", sb_method="fast")
        found.append(1 / frequencies[np.nan_to_num(power).argmax()])
    return found


def periods() -> pd.DataFrame:
    return pd.DataFrame({k: judged(our_periods, frame) for k, (frame, _) in rr_lyrae().items()}).T


def astropy(every: int = 40) -> pd.DataFrame:
    results = {
        f"{who}, {name}": judged(search, frame)
        for name, (frame, _) in rr_lyrae(every).items()
        for who, search in (("narrows", our_periods), ("Astropy", astropy_periods))
    }
    return pd.DataFrame(results).T


def planted(seed: int = 1) -> pd.DataFrame:
    sets = {
        planted_stars.binary: (100, (120, 300)),
        planted_stars.sinusoid: (100, (150,)),
        planted_stars.wandering_pulsator: (100, (300,)),
        planted_stars.outliers: (300, (30, 100, 300)),
        planted_stars.wanderer: (300, (200,)),
    }
    results = {
        f"{kind.__name__}, {visits} visits": judged(
            our_periods, planted_stars.survey(kind, stars, visits, seed)
        )
        for kind, (stars, counts) in sets.items()
        for visits in counts
    }
    return pd.DataFrame(results).T


def second_opinions(seed: int = 1) -> pd.DataFrame:
    """Narrow dips and unlike bands, and their like with no period."""
    space = {"visits": 1_300, "span": 27, "times": planted_stars.cadence}
    sets = [
        (planted_stars.transit, space),
        (planted_stars.dipper, space),
        (planted_stars.transit, {"visits": 600, "span": 200}),
        (planted_stars.unlike_bands, {"visits": 120, "span": 300}),
        (planted_stars.opposed_bands, {"visits": 80, "span": 300}),
        (planted_stars.wandering_bands, {"visits": 150, "span": 300}),
    ]
    results = {
        f"{kind.__name__}, {how['visits']} visits": judged(
            our_periods, planted_stars.survey(kind, 60, seed=seed, **how)
        )
        for kind, how in sets
    }
    return pd.DataFrame(results).T


def main() -> None:
    parts = {
        part.__name__: part for part in (maps, periods, astropy, planted, second_opinions, peers)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}; all by default")
    parser.add_argument("--in-peers", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.in_peers:
        json.dump(peer_scores(), sys.stdout)
        return
    for name in args.parts or parts:
        report(f"light_curves_{name}", parts[name]().round(3))


if __name__ == "__main__":
    main()
