"""Time fitting and forecasting M4 Hourly beside peers, and then fewer and more series.

Each run is a fresh process. Fits and forecasts are timed after imports and after loading weights.
Name peers (nhits, chronos, bolt) or counts of series to run only those.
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
PATH = OUT / "m4_history.parquet"
PEER = [PEERS, Path(__file__).parent / "peers" / "forecast_m4.py"]
OURS = {"narrows": [sys.executable, __file__, "ours", 3000]}
OURS["narrows, untrained"] = [sys.executable, __file__, "ours", 0]


def ours(max_steps, history):
    model = narrows.Forecaster(TASK.season, max_steps=max_steps, random_state=0)
    start = time.perf_counter()
    model.fit(history, TASK.h)
    fitted = time.perf_counter()
    model.predict(TASK.h, level=LEVELS)
    return {"fit": fitted - start, "forecast": time.perf_counter() - fitted}


def timed(history, commands):
    history.to_parquet(PATH)
    for name, command in commands.items():
        usage = run_process([*command, PATH])
        row = {"series": history.unique_id.nunique(), "model": name}
        row |= json.loads(usage.stdout.splitlines()[-1])
        yield row | {"whole process": usage.seconds, "peak MB": usage.peak_mb}


def some(history, count):
    """`count` series: the first few, or all of them several times over."""
    copies = (
        history.assign(unique_id=history.unique_id + f"-{k}") for k in range(count // 414 + 1)
    )
    whole = pd.concat(copies)
    return whole[whole.unique_id.isin(whole.unique_id.unique()[:count])]


def main(asked):
    history = next(windows(load("m4_hourly"), TASK))[0]
    rows = []
    if peers := {name: [*PEER, name] for name in asked if not name.isdigit()}:
        rows += timed(history, OURS | peers)
    for count in map(int, filter(str.isdigit, asked)):
        rows += timed(some(history, count), {"narrows": OURS["narrows"], "bolt": [*PEER, "bolt"]})
    report("forecast_speed", pd.DataFrame(rows))


if __name__ == "__main__":
    if sys.argv[1:2] == ["ours"]:
        print(json.dumps(ours(int(sys.argv[2]), pd.read_parquet(sys.argv[3]))))
    else:
        main(sys.argv[1:] or ["nhits", "chronos", "1", "10", "50", "500", "5000"])
