"""Reading and validating ten million rows, beside PyArrow reading the same file into pandas.

    python benchmarks/read_speed.py

The allowance is twice PyArrow's time, plus one sort by id and time if the rows are shuffled.
A folder of small CSV files is read beside a pandas loop that is told the date column.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from common import report

import narrows
from narrows.data import to_panel

STEPS = 1000
READERS = {"csv": pyarrow.csv.read_csv, "parquet": pyarrow.parquet.read_table}


def make_table(rows: int) -> pa.Table:
    """Hourly series with text ids, in order."""
    count = rows // STEPS
    hours = np.datetime64("2024-01-01", "s") + 3600 * np.arange(STEPS)
    names = pa.array([f"series_{n}" for n in range(count)])
    return pa.table(
        {
            "unique_id": names.take(np.arange(count).repeat(STEPS)),
            "ds": np.tile(hours, count),
            "y": np.random.default_rng(0).normal(100, 20, count * STEPS).round(3),
        }
    )


def seconds(job) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def measure(table: pa.Table, path: Path, shuffled: bool, repeats: int) -> dict:
    form = path.suffix[1:]
    if form == "csv":
        pyarrow.csv.write_csv(table, path, pyarrow.csv.WriteOptions(quoting_style="none"))
    else:
        pyarrow.parquet.write_table(table, path)
    frame = table.to_pandas()
    jobs = (
        lambda: READERS[form](path).to_pandas(),
        lambda: frame.sort_values(["unique_id", "ds"]) if shuffled else None,
        lambda: to_panel(narrows.read(path)),
    )
    arrow, sort, ours = np.min([[seconds(job) for job in jobs] for _ in range(repeats)], axis=0)
    return {
        "format": form,
        "rows": "shuffled" if shuffled else "in order",
        "PyArrow (s)": arrow,
        "one sort (s)": sort,
        "allowance (s)": 2 * arrow + sort,
        "narrows (s)": ours,
    }


def measure_folder(folder: Path, count: int, repeats: int) -> dict:
    """A file for each series, of a year of days."""
    days = pd.date_range("2023-01-01", periods=365).astype(str)
    rng = np.random.default_rng(0)
    folder.mkdir()
    for at in range(count):
        rows = zip(days, rng.normal(100, 20, len(days)).round(2), strict=True)
        (folder / f"shop_{at}.csv").write_text(
            "date,sales\n" + "".join(f"{d},{y}\n" for d, y in rows)
        )

    def loop() -> pd.DataFrame:
        files = sorted(folder.iterdir())
        return pd.concat(pd.read_csv(f, parse_dates=["date"]).assign(id=f.stem) for f in files)

    jobs = (loop, lambda: narrows.read(folder))
    theirs, ours = np.min([[seconds(job) for job in jobs] for _ in range(repeats)], axis=0)
    return {"format": f"{count:,} small CSV", "allowance (s)": theirs, "narrows (s)": ours}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--files", type=int, default=5_000)
    parser.add_argument("--repeats", type=int, default=3, help="the best run counts")
    args = parser.parse_args()
    ordered = make_table(args.rows)
    tables = {
        False: ordered,
        True: ordered.take(np.random.default_rng(0).permutation(len(ordered))),
    }
    with tempfile.TemporaryDirectory() as folder:
        results = [
            measure(table, Path(folder, f"rows.{form}"), shuffled, args.repeats)
            for shuffled, table in tables.items()
            for form in READERS
        ]
        results.append(measure_folder(Path(folder, "small"), args.files, args.repeats))
    report("read_speed", pd.DataFrame(results).round(2))


if __name__ == "__main__":
    main()
