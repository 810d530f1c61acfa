"""Time fitting and forecasting M4 Hourly, beside NHITS and Chronos-2.

Each runs in a fresh process, and is timed after its imports and after loading any weights. The
time of narrows includes importing JAX and compiling the training step.
"""

import json
import sys
import time
from pathlib import Path

import pandas as pd
from common import OUT, PEERS, report, run_process
from forecast_protocol import LEVELS, TASKS, load, windows

import narrows

TASK = TASKS["m4_hourly"]


def ours(history):
    model = narrows.Forecaster(TASK.season, random_state=0)
    start = time.perf_counter()
    model.fit(history, TASK.h)
    fitted = time.perf_counter()
    model.predict(TASK.h, df=history, level=LEVELS)
    return {"fit": fitted - start, "forecast": time.perf_counter() - fitted}


def main():
    path = OUT / "m4_history.parquet"
    next(windows(load("m4_hourly"), TASK))[0].to_parquet(path)
    peer = [PEERS, Path(__file__).parent / "peers" / "forecast_m4.py"]
    runs = {
        "narrows": [sys.executable, __file__],
        "NHITS": [*peer, "nhits"],
        "Chronos-2": [*peer, "chronos"],
    }
    rows = []
    for name, command in runs.items():
        usage = run_process([*command, path])
        seconds = json.loads(usage.stdout.splitlines()[-1])
        rows.append(
            {"model": name, **seconds, "whole process": usage.seconds, "peak MB": usage.peak_mb}
        )
    report("forecast_speed", pd.DataFrame(rows))


if __name__ == "__main__":
    if len(sys.argv) > 1:
        print(json.dumps(ours(pd.read_parquet(sys.argv[1]))))
    else:
        main()
