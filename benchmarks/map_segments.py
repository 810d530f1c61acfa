"""Change points: covering, false cuts, and time and memory beside ClaSP's.

python benchmarks/map_segments.py [covering] [noise] [clasp] [long]
"""

import sys
import time

import numpy as np
import pandas as pd
from common import DATA, report, run_process
from map_protocol import ask_peer
from scipy.signal import lfilter

import narrows

LONG = """
import sys, numpy, narrows
y = numpy.random.default_rng(0).standard_normal(int(sys.argv[1]))
y.reshape(20, -1)[1::2] *= 1.5
print(narrows.segment(y)["regime"].tolist() == [0, 1] * 10)
"""


def recordings() -> tuple[list[np.ndarray], list[np.ndarray]]:
    """The values of each, and the first step of each true segment."""
    frame = pd.read_parquet(DATA / "segments" / "tssb_half.parquet")
    parts = [rows for _, rows in frame.groupby("unique_id")]
    starts = [np.flatnonzero(rows["label"] != rows["label"].shift()) for rows in parts]
    return [rows["y"].to_numpy() for rows in parts], starts


def cover(true: np.ndarray, found: np.ndarray, length: int) -> float:
    true, found = np.append(true, length)[:, None], np.append(found, length)
    shared = np.minimum(true[1:], found[1:]) - np.maximum(true[:-1], found[:-1])
    joined = np.maximum(true[1:], found[1:]) - np.minimum(true[:-1], found[:-1])
    return np.diff(true[:, 0]) @ (shared / joined).max(axis=1) / length


def scored(found: list[np.ndarray], seconds: float) -> list[dict]:
    covers = [cover(true, one, len(y)) for one, y, true in zip(found, *recordings(), strict=True)]
    return [{"covering": np.mean(covers), "seconds": seconds}]


def covering() -> list[dict]:
    series = recordings()[0]
    narrows.segment(series[0])
    start = time.perf_counter()
    found = [narrows.segment(y)["start"].to_numpy() for y in series]
    return scored(found, time.perf_counter() - start)


def clasp() -> list[dict]:
    return scored(*ask_peer("clasp", recordings()[0]))


def noise() -> list[dict]:
    """The share of recordings of one process that are cut at all."""
    rng, rows = np.random.default_rng(0), []
    processes = {
        "white noise": lambda e: e,
        "AR(1), 0.8": lambda e: lfilter([1], [1, -0.8], e),
        "random walk": lambda e: e.cumsum(axis=1),
        "random walk in noise": lambda e: e.cumsum(axis=1) + 5 * rng.standard_normal(e.shape),
        "trend in noise": lambda e: e + np.linspace(0, 4, e.shape[1]),
    }
    for name, make in processes.items():
        rows.append({"process": name})
        for length in (300, 1_000, 5_000):
            table = narrows.segment(make(rng.standard_normal((50, length))))
            rows[-1][f"{length} steps"] = (table.groupby("unique_id").size() > 1).mean()
    return rows


def long() -> list[dict]:
    """Twenty stretches of two variances in turn, as a whole process."""
    runs = {n: run_process([sys.executable, "-c", LONG, n]) for n in (10**6, 10**7)}
    return [
        {"steps": n, "seconds": run.seconds, "MB": run.peak_mb, "right": run.stdout.strip()}
        for n, run in runs.items()
    ]


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (covering, noise, clasp, long)}
    for job in sys.argv[1:] or jobs:
        report(f"map_segments_{job}", pd.DataFrame(jobs[job]()))
