"""Place a survey from Parquet, on one machine and on a local cluster.

python benchmarks/scale.py [files] [machine] [peer] [cluster] [killed] [--files 100]

A file has 10,000 series, and takes 40 MB of disk.
"""

import argparse
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from common import OUT, PEERS, ROOT, report, run_process
from scipy.signal import lfilter

STEPS = 1_000
PER_FILE = 10_000
FOLDER = OUT / "survey"
MODEL = OUT / "survey.narrows"
NARROWS = [sys.executable, "-m", "narrows"]


def paths(count):
    return [FOLDER / f"{at:03d}.parquet" for at in range(count)]


def files(count):
    """Random AR(2) series, a row each, as surveys store light curves."""
    FOLDER.mkdir(exist_ok=True)
    for at, path in enumerate(paths(count)):
        rng = np.random.default_rng(at)
        radii = rng.uniform(0.3, 0.98, PER_FILE)
        angles = rng.uniform(0, np.pi, PER_FILE)
        values = rng.standard_normal((PER_FILE, STEPS), dtype=np.float32)
        for row, radius, angle in zip(values, radii, angles, strict=True):
            row[:] = lfilter([1], [1, -2 * radius * np.cos(angle), radius**2], row)
        lists = pa.ListArray.from_arrays(np.arange(PER_FILE + 1) * STEPS, values.ravel())
        table = pa.table({"unique_id": at * PER_FILE + np.arange(PER_FILE), "y": lists})
        pq.write_table(table, path, row_group_size=2_000, use_dictionary=False)
    run_process([*NARROWS, "map", *paths(2), "--stream", "--save", MODEL, "-o", OUT / "z.parquet"])


def row(job, count, seconds, peak_mb=np.nan):
    series = count * PER_FILE
    return {
        "job": job,
        "series": series,
        "s": seconds,
        "µs each": 1e6 * seconds / series,
        "MB": peak_mb,
    }


def placing(count, *options):
    return [*NARROWS, "map", *paths(count), "--stream", "-o", OUT / "z.parquet", *options]


def placed(count):
    table = pd.read_parquet(OUT / "z.parquet").sort_values("unique_id", ignore_index=True)
    assert np.array_equal(table["unique_id"], np.arange(count * PER_FILE)), "not each series once"
    return table


def machine(most):
    saved = ["--model", MODEL]
    jobs = [("place", most // 10, saved), ("place", most, saved), ("fit and place", most, [])]
    rows = []
    for job, count, options in jobs:
        rows.append(row(job, count, *run_process(placing(count, *options))[:2]))
        placed(count)
    report("scale_machine", pd.DataFrame(rows))


def peer(count):
    script = ROOT / "benchmarks" / "peers" / "catch22_files.py"
    usage = run_process([PEERS, script, *paths(count)])
    report(
        "scale_peer",
        pd.DataFrame([row("catch22 features", count, usage.seconds)]).drop(columns="MB"),
    )


def cluster(count):
    on_cluster(count, [(1, False), (2, False)])


def killed(count):
    on_cluster(count, [(2, False), (2, True)])


def on_cluster(count, runs):
    from distributed import Client

    from narrows.distributed.workers import local_cluster

    command = list(map(str, placing(count, "--model", MODEL)))
    subprocess.run(command, check=True)
    expected = placed(count)
    rows = []
    for workers, kill in runs:
        with local_cluster(workers) as local:
            scheduler = ["--scheduler", local.scheduler_address]
            run_process(placing(1, "--model", MODEL, *scheduler))  # so that workers have imported
            with Client(local) as client:
                victim = next(iter(client.run(os.getpid).values()))
            start = time.perf_counter()
            with subprocess.Popen([*command, *scheduler]) as process:
                if kill:
                    time.sleep(rows[-1]["s"] / 2)
                    os.kill(victim, signal.SIGKILL)
            seconds = time.perf_counter() - start
        assert process.returncode == 0
        pd.testing.assert_frame_equal(placed(count), expected)
        rows.append(row(f"{workers} worker(s){', one killed' if kill else ''}", count, seconds))
    report(f"scale_{'killed' if kill else 'cluster'}", pd.DataFrame(rows).drop(columns="MB"))


if __name__ == "__main__":
    steps = {step.__name__: step for step in (files, machine, peer, cluster, killed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", nargs="*", default=list(steps))
    parser.add_argument("--files", type=int, default=10)
    args = parser.parse_args()
    for name in args.steps:
        steps[name](args.files)
