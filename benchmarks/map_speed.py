"""The map's timed jobs, each beside its fastest peer, on random AR(2) series of 1,000 steps.

    python benchmarks/map_speed.py [encode] [transform] [locate] [whole] [command]

Each figure is the best of a few runs, so compiled code is cached.
"""

import os
import sys
import timeit

# Let BLAS choose its own kernels, here and in the peers.
for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(variable, None)

import numpy as np  # noqa: E402
import pandas as pd  # noqa: E402
from common import OUT, PEERS, report, run_process  # noqa: E402
from map_protocol import PEER_SCRIPT, ask_peer  # noqa: E402

from narrows import SeriesMap  # noqa: E402

WHOLE = "import sys, numpy, narrows; narrows.SeriesMap().fit_transform(numpy.load(sys.argv[1]))"


def ar2(count: int) -> np.ndarray:
    rng = np.random.default_rng(0)
    radius = rng.uniform(0.3, 0.98, count)
    angle = rng.uniform(0, np.pi, count)
    y = rng.standard_normal((1_000, count))
    first = 2 * radius * np.cos(angle)
    for t in range(2, len(y)):
        y[t] += first * y[t - 1] - radius**2 * y[t - 2]
    return y.T.copy()


def best(call) -> float:
    return min(timeit.repeat(call, number=1, repeat=3))


def best_process(args: list, runs: int = 3):
    return min(run_process(args) for _ in range(runs))


def encode() -> dict:
    block = ar2(1_000)
    model = SeriesMap.paper(n_steps=0, random_state=0).fit(block[:50])
    return {
        "job": "paper().encode, ms a series",
        "narrows": best(lambda: model.encode(block)),
        "peer": "ReservoirPy",
        "peer's": ask_peer("reservoirpy_seconds", block[:200]) * 5,
    }


def transform() -> dict:
    block = ar2(5_000)
    model = SeriesMap(random_state=0).fit(block[:500])
    return {
        "job": "transform, ms a series",
        "narrows": best(lambda: model.transform(block)) / 5,
        "peer": "catch22 on every core",
        "peer's": ask_peer("catch22_seconds", block, os.cpu_count()) / 5,
    }


def locate() -> dict:
    block = ar2(5_000)
    model = SeriesMap(random_state=0).fit(block[:2_000])
    return {
        "job": "locate, ms a series",
        "narrows": best(lambda: model.locate(block[2_000:])) / 3,
        "peer": "catch22 on every core",
        "peer's": ask_peer("catch22_seconds", block, os.cpu_count()) / 5,
    }


def whole() -> dict:
    path = OUT / "ar2.npy"
    np.save(path, ar2(20_000))
    ours = best_process([sys.executable, "-c", WHOLE, path])
    theirs = best_process([PEERS, PEER_SCRIPT, "whole", path])
    path.unlink()
    return {
        "job": "20,000 series, whole process, s",
        "narrows": ours.seconds,
        "peer": "spectrum + UMAP",
        "peer's": theirs.seconds,
        "MB": ours.peak_mb,
        "peer's MB": theirs.peak_mb,
    }


def command() -> dict:
    path = OUT / "ar2-200.npy"
    np.save(path, ar2(200))
    line = [sys.executable, "-m", "narrows", "map", path]
    usage = best_process([*line, "-o", OUT / "ar2.csv", "-o", OUT / "ar2.png"])
    return {
        "job": "200 series, command line to CSV and PNG, s",
        "narrows": usage.seconds,
        "MB": usage.peak_mb,
    }


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (encode, transform, locate, whole, command)}
    table = pd.DataFrame([jobs[name]() for name in sys.argv[1:] or jobs])
    if "peer's" in table:
        table["times as fast"] = table["peer's"] / table["narrows"]
    report("map_speed", table)
