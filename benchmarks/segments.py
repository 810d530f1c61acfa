"""Change points: covering, false and missed cuts, and time beside ClaSP's and ruptures'.

python benchmarks/segments.py [covering] [steady] [changing] [motions] [clasp] [ruptures] [long]
"""

import sys
import time

import numpy as np
import pandas as pd
from common import DATA, report, run_process
from map_protocol import ask_peer
from segment_families import CHANGING, STEADY, cuts_in_draws, is_right, steady_family

import narrows

DRAWS = 100
LONG = """
import sys, numpy, narrows
y = numpy.random.default_rng(0).standard_normal(int(sys.argv[1]))
y.reshape(20, -1)[1::2] *= 1.5
print(narrows.segment(y)["regime"].tolist() == [0, 1] * 10)
"""


def labelled(name: str) -> tuple[list[np.ndarray], list[list[np.ndarray]]]:
    """The values of each series, and for each marking of it the first step of each segment."""
    frame = pd.read_parquet(DATA / "segments" / f"{name}.parquet")
    parts = [rows for _, rows in frame.groupby("unique_id")]
    markings = [
        [np.flatnonzero(marks != marks.shift()) for _, marks in rows.filter(like="label").items()]
        for rows in parts
    ]
    return [rows["y"].to_numpy() for rows in parts], markings


def cover(true: np.ndarray, found: np.ndarray, length: int) -> float:
    true = np.append(true, length)[:, None]
    found = np.append(found, length)
    shared = np.minimum(true[1:], found[1:]) - np.maximum(true[:-1], found[:-1])
    joined = np.maximum(true[1:], found[1:]) - np.minimum(true[:-1], found[:-1])
    return np.diff(true[:, 0]) @ (shared / joined).max(axis=1) / length


def mean_cover(name: str, found: list[np.ndarray]) -> float:
    covers = [
        np.mean([cover(true, one, len(y)) for true in markings])
        for one, y, markings in zip(found, *labelled(name), strict=True)
    ]
    return np.mean(covers)


def segmented(series: list[np.ndarray], **options) -> list[np.ndarray]:
    """The first step of each segment of each series."""
    table = narrows.segment(series, **options)
    return [rows["start"].to_numpy() for _, rows in table.groupby("unique_id")]


def timed(series: list[np.ndarray], **options) -> tuple[list[np.ndarray], float]:
    """The same, and the seconds after compiling."""
    narrows.segment(series[:8])
    start = time.perf_counter()
    return segmented(series, **options), time.perf_counter() - start


def covering() -> list[dict]:
    return [
        {"sensitivity": sensitivity}
        | {
            name: mean_cover(name, segmented(labelled(name)[0], sensitivity=sensitivity))
            for name in ("tcpd_half", "tssb_half")
        }
        for sensitivity in (0.5, 1, 2)
    ]


def steady() -> list[dict]:
    """The share of series without a change that are cut at all."""
    rows = []
    for name in STEADY:
        draws = cuts_in_draws(steady_family(name), DRAWS)
        rows.append({"family": name, "cut": np.mean([len(found) > 0 for found, *_ in draws])})
    return rows


def changing() -> list[dict]:
    """The share of series in which the cuts are the true ones, and are so to the step."""
    rows = []
    for name, family in CHANGING.items():
        draws = cuts_in_draws(family, DRAWS)
        right = np.mean([is_right(*draw) for draw in draws])
        exact = np.mean([found == true for found, true, _ in draws])
        rows.append({"family": name, "right": right, "to the step": exact})
    return rows


def motions() -> list[dict]:
    """Six stretches of 100 steps of BasicMotions' four activities, in random orders."""
    frame = pd.read_parquet(DATA / "maps" / "BasicMotions.parquet")
    values = frame.filter(regex="^y").to_numpy()
    blocks = values.reshape(-1, 100, values.shape[1])
    labels = pd.factorize(frame["label"])[0][::100]
    rng = np.random.default_rng(0)
    rows = []
    while len(rows) < DRAWS // 2:
        order = rng.permutation([0, 1, 2, 3, *rng.integers(4, size=2)])
        if np.diff(order).all():
            parts = [blocks[rng.choice(np.flatnonzero(labels == kind))] for kind in order]
            table = narrows.segment(np.vstack(parts).T[None])
            found = table["start"].tolist()
            right = is_right(found[1:], [100, 200, 300, 400, 500], 600)
            numbered = table["regime"].tolist() == pd.factorize(order)[0].tolist()
            rows.append((cover(np.arange(0, 600, 100), found, 600), right, right and numbered))
    return [dict(zip(("covering", "five cuts", "and regimes"), np.mean(rows, axis=0), strict=True))]


def clasp() -> list[dict]:
    series = labelled("tssb_half")[0]
    runs = {"narrows": timed(series), "ClaSP": ask_peer("clasp", series)}
    return [
        {"method": method, "covering": mean_cover("tssb_half", found), "seconds": seconds}
        for method, (found, seconds) in runs.items()
    ]


def ruptures(count: int = 5_000) -> list[dict]:
    """Series of 600 steps of noise, of which half have a step of two deviations."""
    rng = np.random.default_rng(0)
    cuts = np.where(np.arange(count) % 2, rng.integers(100, 500, count), 0)
    series = list(rng.standard_normal((count, 600)) + 2 * (np.arange(600) >= cuts[:, None]))
    runs = {
        "narrows": timed(series),
        "narrows, one thread": timed(series, n_jobs=1),
        "ruptures": ask_peer("kernel_search", series),
    }
    rows = []
    for method, (found, seconds) in runs.items():
        covers = [cover(np.unique([0, c]), one, 600) for c, one in zip(cuts, found, strict=True)]
        rows.append({"method": method, "covering": np.mean(covers), "seconds": seconds})
    return rows


def long() -> list[dict]:
    """Twenty stretches of two variances in turn, as a whole process."""
    runs = {n: run_process([sys.executable, "-c", LONG, n]) for n in (10**6, 10**7)}
    return [
        {"steps": n, "seconds": run.seconds, "MB": run.peak_mb, "right": run.stdout.strip()}
        for n, run in runs.items()
    ]


if __name__ == "__main__":
    jobs = {j.__name__: j for j in (covering, steady, changing, motions, clasp, ruptures, long)}
    for job in sys.argv[1:] or jobs:
        report(f"segments_{job}", pd.DataFrame(jobs[job]()))
