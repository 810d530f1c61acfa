"""What every benchmark needs: the data, the peers, a stopwatch and a record."""

import json
import os
import platform
import subprocess
import sys
import time
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import pandas as pd

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("NARROWS_DATA", ROOT.parent / "shared" / "data")).resolve()
OUT = ROOT / "benchmarks" / "out"
PEERS = os.environ.get("NARROWS_PEERS", sys.executable)

OUT.mkdir(exist_ok=True)

# A child's peak memory starts from its parent's, so a small process in between does the measuring.
_LAUNCHER = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:])
print(f"\\n{resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss}", end="")
sys.exit(status)
"""


class Usage(NamedTuple):
    seconds: float
    peak_mb: float
    stdout: str


def run_process(args, env=None) -> Usage:
    """Run a whole process, and measure its wall time and peak resident memory."""
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-S", "-c", _LAUNCHER, *map(str, args)],
        env={**os.environ, **(env or {})},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    seconds = time.perf_counter() - start
    stdout, _, peak = done.stdout.rpartition("\n")
    return Usage(seconds, int(peak) / (2**20 if sys.platform == "darwin" else 2**10), stdout)


def report(name: str, table: pd.DataFrame) -> None:
    """Print a table as Markdown, and store it with the versions and the machine behind it."""
    if not isinstance(table.index, pd.RangeIndex):
        table = table.reset_index()
    rows = [list(table.columns), ["---"] * table.shape[1], *table.itertuples(index=False)]
    print(f"\n{name}\n")
    for row in rows:
        print("|", " | ".join(f"{x:.4g}" if isinstance(x, float) else str(x) for x in row), "|")
    record = {
        "versions": {p: version(p) for p in ("narrows", "jax", "numba", "numpy", "pandas")},
        "machine": {"platform": platform.platform(), "cores": os.cpu_count()},
        "data": {str(p.relative_to(DATA)): p.stat().st_size for p in DATA.glob("*/*.parquet")},
        "rows": json.loads(table.to_json(orient="records")),
    }
    (OUT / f"{name}.json").write_text(json.dumps(record, indent=1))
