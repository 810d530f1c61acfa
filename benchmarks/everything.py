"""Time every public method and command, cold and warm, with peak memory, beside a peer.

python benchmarks/everything.py [map] [forecast] [commands] [peers]      (default: all; Linux)

The data are drawn here, and no default was chosen on them. Each collection gets a fresh process:
"cold" is a method's first call in it (compiled kernels are on disk), "warm" the best of up to
four more. Commands on one series are also run with no compiled code cached, here and in any
earlier release whose `src` folder NARROWS_EARLIER names. Run "map" and "forecast" before
"commands", which uses their models and their compiled code.
"""

import json
import os
import re
import sys
import time
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import dask.dataframe as dd
import numpy as np
import pandas as pd
from common import OUT, PEERS, ROOT, report, run_process
from scipy.signal import lfilter

import narrows
from narrows import distributed

H = 24
EARLIER = os.environ.get("NARROWS_EARLIER")
# series, steps (or their range), share missing, channels
COLLECTIONS = {
    "typical": (500, 600, 0, 1),
    "tenfold": (5_000, 600, 0, 1),
    "long": (10, 100_000, 0, 1),
    "short": (5_000, 40, 0, 1),
    "ragged": (500, (40, 4_000), 0, 1),
    "gappy": (500, 600, 0.15, 1),
    "channels": (500, 600, 0, 4),
}
SCALED = ("typical", "tenfold")


def collection(name):
    """Hourly series with a daily cycle of their own, and coloured noise."""
    count, steps, missing, channels = COLLECTIONS[name]
    rng = np.random.default_rng(7)
    parts = []
    for i in range(count):
        n = steps if isinstance(steps, int) else int(np.exp(rng.uniform(*np.log(steps))))
        noise = lfilter([1], [1, -rng.uniform(-0.5, 0.98)], rng.standard_t(5, (channels, n)))
        y = 50 + noise + rng.uniform(0, 8) * np.resize(rng.normal(size=24).cumsum(), n)
        hours = np.datetime64("2026-01-01", "us") + np.arange(-n, 0).astype("m8[h]")
        columns = {f"y{k or ''}": row for k, row in enumerate(y)}
        part = pd.DataFrame({"unique_id": f"s{i}", "ds": hours, **columns})
        parts.append(part[rng.random(n) >= missing])
    return pd.concat(parts, ignore_index=True)


def split(data):
    return dd.from_pandas(data, npartitions=4)


def measure(call):
    """Seconds of the first call and the best later one, unless it is slow; and peak memory."""
    Path("/proc/self/clear_refs").write_text("5")
    times = []
    while len(times) < 5 and sum(times) < 4:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    peak = re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())
    warm = min(times[1:], default=np.nan)
    return {"cold s": times[0], "warm s": warm, "MB": int(peak[1]) // 1024}


def map_calls(data, one, name):
    model = narrows.SeriesMap(target_col=list(data)[2:], random_state=0)
    calls = {"fit": lambda: model.fit(data)}
    for method in ("transform", "locate", "encode", "neighbors"):
        calls[method] = lambda method=method: getattr(model, method)(data)
    if name in SCALED:
        calls["distributed.locate"] = lambda: distributed.locate(model, split(data)).compute()
    return model, calls | {
        "locate, one series": lambda: model.locate(one),
        "classify": lambda: model.classify(data, {f"s{i}": i % 2 for i in range(6)}),
        "narrows.segment": lambda: narrows.segment(data, target_col=list(data)[2:]),
        "inverse_transform": lambda: model.inverse_transform(model.embedding_, 200),
        "magnification": lambda: model.magnification(model.embedding_),
        "plot": lambda: model.plot(data).figure.savefig(OUT / "scratch.png"),
        "explore": lambda: model.explore(data).save(OUT / "scratch.html"),
    }


def forecast_calls(data, one, name):
    model = narrows.Forecaster(random_state=0)
    latest = data.groupby("unique_id").tail(1)
    calls = {
        "fit, max_steps=0": lambda: narrows.Forecaster(max_steps=0).fit(data, h=H),
        "fit": lambda: model.fit(data, h=H),
        "predict": lambda: model.predict(H, df=data, level=[80, 95]),
        "predict, one series": lambda: model.predict(H, df=one, level=[80, 95]),
        "simulate": lambda: model.simulate(H, 100),
        "surprise": lambda: model.surprise(data),
        "anomalies": lambda: model.anomalies(data),
        "explain": lambda: model.explain(H),
        "update": lambda: model.update(latest),
        "status": lambda: model.status(data),
        "plot": lambda: model.plot(H).savefig(OUT / "scratch.png"),
        "explore": lambda: model.explore(H).save(OUT / "scratch.html"),
    }
    if name in SCALED:
        calls["predict, 3 × fitted h"] = lambda: model.predict(3 * H, df=data, level=[80, 95])
        calls["distributed.predict"] = lambda: distributed.predict(model, split(data), H).compute()
        calls["cross_validation"] = lambda: model.cross_validation(data, H, n_windows=3)
    return model, calls


def worker(job, name):
    warnings.simplefilter("ignore", narrows.NarrowsWarning)
    data = pd.read_parquet(OUT / f"{name}.parquet")
    path = OUT / f"{job}-{name}.narrows"
    model, calls = globals()[f"{job}_calls"](data, data[data["unique_id"] == "s0"], name)
    calls |= {"save": lambda: model.save(path), "load": lambda: narrows.load(path)}
    if job == "map":
        calls["read"] = lambda: narrows.read(OUT / f"{name}.parquet")
    print(json.dumps([{"data": name, "call": k, **measure(call)} for k, call in calls.items()]))


def methods(job):
    names = [name for name in COLLECTIONS if job == "map" or name != "channels"]
    runs = (run_process([sys.executable, __file__, "worker", job, name]) for name in names)
    table = pd.DataFrame([row for run in runs for row in json.loads(run.stdout)])
    report(f"everything_{job}", table)
    table["s"] = table["warm s"].fillna(table["cold s"])
    summary = table.pivot_table("s", "call", "data", sort=False)
    summary.insert(
        0, "typical, cold", table[table["data"] == "typical"].set_index("call")["cold s"]
    )
    summary.insert(3, "ratio", summary["tenfold"] / summary["typical"])
    report(f"everything_{job}_summary", summary.assign(MB=table.groupby("call")["MB"].max()))


def first_ever(command, **env):
    with TemporaryDirectory() as empty:
        caches = {"NUMBA_CACHE_DIR": empty, "JAX_COMPILATION_CACHE_DIR": empty}
        return run_process(command, env | caches).seconds


def commands():
    narrows.datasets.sunspots().to_parquet(OUT / "one.parquet")
    lines = [["--help"], ["demo", OUT / "pages"]]
    for name in ("one", *SCALED):
        start = [OUT / f"{name}.parquet", "-o", OUT / "scratch.csv"]
        lines += [["map", *start, *(["--window", 200] if name == "one" else [])]]
        lines += [["segment", *start], ["anomalies", *start]]
        lines += [["forecast", *start, "--horizon", H, *flag] for flag in ([], ["--no-train"])]
        lines += [["backtest", *start, "--horizon", H]]
    for job, extra in (("map", []), ("forecast", ["--horizon", H])):
        model = ["--model", OUT / f"{job}-typical.narrows", *extra]
        lines += [[job, OUT / "typical.parquet", "-o", OUT / "scratch.csv", *model]]
    rows = []
    for line in lines:
        words = [getattr(word, "stem", word) for word in line[:2]]
        row = {"command": " ".join(words + [k for k in ("--model", "--no-train") if k in line])}
        command = [sys.executable, "-m", "narrows", *line]
        if words[-1] in ("one", "pages"):
            row["first ever s"] = first_ever(command)
            if EARLIER and row["command"] in ("demo pages", "map one", "forecast one"):
                row["earlier release's"] = first_ever(command, PYTHONPATH=EARLIER)
        usage = min(run_process(command) for _ in range(1 + ("tenfold" not in words)))
        rows.append(row | {"s": usage.seconds, "MB": usage.peak_mb})
    report("everything_commands", pd.DataFrame(rows))


def peers():
    script = ROOT / "benchmarks" / "peers" / "everything_peers.py"
    usage = run_process([PEERS, script, *(OUT / f"{name}.parquet" for name in SCALED)])
    report("everything_peers", pd.DataFrame(json.loads(usage.stdout)))


def main(wanted):
    for name in COLLECTIONS:
        if not (OUT / f"{name}.parquet").exists():
            collection(name).to_parquet(OUT / f"{name}.parquet")
    for part in wanted or ("map", "forecast", "commands", "peers"):
        methods(part) if part in ("map", "forecast") else globals()[part]()


if __name__ == "__main__":
    worker(*sys.argv[2:]) if sys.argv[1:2] == ["worker"] else main(sys.argv[1:])
