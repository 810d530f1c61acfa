"""Run a job over Parquet files of any size, in parts that survive an interruption.

Series that lie within one batch go straight through the model. The rows of the others are set
aside on disk in buckets, by the hash of their id, and each bucket goes through afterwards.
"""

import json
import shutil
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from narrows.data import InputError
from narrows.distributed import _counts, batches
from narrows.distributed._counts import Hashes, SeriesCounts
from narrows.distributed.batches import BatchReader, Partition
from narrows.distributed.job import Job
from narrows.distributed.workers import Workers
from narrows.io import LongFrame, atomic, csv_text
from narrows.io.table import concat

# A model is fitted on a sample of at most this many values, and of at most this many series.
SAMPLE_VALUES = 10_000_000
SAMPLE_SERIES = 20_000


class Checkpoint:
    """A folder of finished parts, which belongs to one model, one input and one set of options."""

    def __init__(self, folder: Path, files: Sequence[Path], settings: Mapping[str, Any]) -> None:
        self.folder = folder.resolve()
        self.model = folder / "model.narrows"
        stats = {str(file.resolve()): file.stat() for file in files}
        inputs = {name: [stat.st_size, stat.st_mtime_ns] for name, stat in stats.items()}
        self._claim = json.loads(json.dumps({"input": inputs, **settings}, default=str))
        self._manifest = folder / "manifest.json"
        self.resumed = self._manifest.exists()
        if self.resumed:
            earlier = json.loads(self._manifest.read_text())
            if changed := [key for key in self._claim if earlier.get(key) != self._claim[key]]:
                raise InputError(
                    f"{folder} holds parts of a run with another {' and '.join(changed)}. Repeat "
                    "that run's command to finish it, or delete the folder to start afresh."
                )
        elif folder.exists() and not (folder.is_dir() and _is_unused(folder)):
            raise InputError(f"{folder} is in the way. Move it, or choose another output.")

    def open(self) -> None:
        if not self.resumed:
            self.folder.mkdir(exist_ok=True)
            with atomic(self._manifest) as temporary:
                temporary.write_text(json.dumps(self._claim))

    def remove(self) -> None:
        shutil.rmtree(self.folder)


def _is_unused(folder: Path) -> bool:
    """Whether a run ended, as on a full disk, before it had written anything there."""
    return all(path.name.startswith(".narrows-") for path in folder.iterdir())


@dataclass(frozen=True)
class _Plan:
    reader: BatchReader
    job: Job
    folder: Path
    scattered: Hashes
    buckets: int


class ParquetStream:
    """Parquet files, read in batches by some workers."""

    def __init__(self, partitions: list[Partition], reader: BatchReader, workers: Workers) -> None:
        self.partitions = partitions
        self.reader = reader
        self.workers = workers

    @cached_property
    def counts(self) -> SeriesCounts:
        parts = self.workers.map(
            _counts.count, self.partitions, self.reader, doing="Counting series"
        )
        return _counts.merge(parts)

    @cached_property
    def times(self) -> pd.Series:
        found = self.workers.map(_times, self.partitions, self.reader, doing="Listing times")
        return pd.concat(found, ignore_index=True).drop_duplicates()

    def sample(self, seed: int) -> LongFrame:
        """Whole series, drawn from all the files."""
        chosen = self.counts.sample(seed, SAMPLE_VALUES, SAMPLE_SERIES)
        found = self.workers.map(
            _counts.pull, self.partitions, self.reader, chosen, doing="Sampling"
        )
        return self.reader.to_long(concat([table for tables in found for table in tables]))

    def run(self, job: Job, parts: Checkpoint, outputs: Sequence[Path]) -> Counter[str]:
        """Write the job's result for every series to `outputs`; count their statuses."""
        counts = self.counts
        buckets = int(np.ceil(counts.sizes[counts.visits > 1].sum() / batches.BATCH_VALUES))
        plan = _Plan(self.reader, job.on_one_core(), parts.folder, counts.scattered, buckets)
        for task, items, stem in (
            (_run_partition, self.partitions, "partition"),
            (_run_bucket, range(buckets), "bucket"),
        ):
            named = [(f"{stem}-{at:08d}", item) for at, item in enumerate(items)]
            left = [(name, item) for name, item in named if not _done_mark(plan, name).exists()]
            for _ in self.workers.map(task, left, plan, doing=f"Running {stem}s"):
                pass
        results = [*sorted(parts.folder.glob("partition-*.parquet"))]
        results += sorted(parts.folder.glob("bucket-*.parquet"))
        statuses = _statuses(results)
        for output in outputs:
            _merge(_tables(results, job, statuses), output)
        return statuses


def _done_mark(plan: _Plan, name: str) -> Path:
    return plan.folder / f"{name}.done"


def _times(partition: Partition, reader: BatchReader) -> pd.Series:
    longs = map(reader.to_long, reader.batches(partition))
    return pd.concat(long.frame["ds"].drop_duplicates() for long in longs)


def _run_partition(named: tuple[str, Partition], plan: _Plan) -> None:
    name, partition = named
    for at, table in enumerate(plan.reader.batches(partition)):
        hashes, rows = plan.reader.hashes(table)
        scattered = _counts.among(hashes, plan.scattered)
        path = plan.folder / f"{name}-{at:06d}"
        if scattered.any():
            aside = np.repeat(scattered, rows)
            buckets = np.repeat(hashes[scattered] % np.uint64(plan.buckets), rows[scattered])
            _spill(table.filter(aside), buckets, plan.buckets, path.with_suffix(".arrow"))
            table = table.filter(~aside)
        _run_table(table, plan, path.with_suffix(".parquet"))
    _done_mark(plan, name).touch()


def _spill(table: pa.Table, buckets: Hashes, count: int, path: Path) -> None:
    """Write an Arrow file whose k-th record batch is bucket k, so that each can be read alone."""
    order = np.argsort(buckets, kind="stable")
    bounds = np.searchsorted(buckets[order], np.arange(count + 1, dtype=np.uint64))
    [batch] = table.take(order).unify_dictionaries().combine_chunks().to_batches()
    with atomic(path) as temporary, pa.ipc.new_file(str(temporary), batch.schema) as file:
        for start, stop in pairwise(bounds):
            file.write_batch(batch[start:stop])


def _run_bucket(named: tuple[str, int], plan: _Plan) -> None:
    name, bucket = named
    tables = []
    for path in sorted(plan.folder.glob("partition-*.arrow")):
        with pa.OSFile(str(path)) as file:
            tables.append(pa.table(pa.ipc.open_file(file).get_batch(bucket)))
    _run_table(concat(tables), plan, plan.folder / f"{name}.parquet")
    _done_mark(plan, name).touch()


def _run_table(table: pa.Table, plan: _Plan, path: Path) -> None:
    if not len(table) or path.exists():
        return
    long = plan.reader.to_long(table)
    if long.frame.empty:  # The batch held only totals.
        return
    result = plan.job.run(long)
    part = pa.Table.from_pandas(result, preserve_index=False)
    part = part.replace_schema_metadata({"statuses": json.dumps(plan.job.statuses(result))})
    with atomic(path) as temporary:
        pq.write_table(part, temporary)


def _tables(results: Sequence[Path], job: Job, statuses: Counter[str]) -> Iterator[pa.Table]:
    """The parts under one schema: a label, say, may be blank throughout one of them."""
    schemas = [pq.read_schema(path).remove_metadata() for path in results]
    schema = pa.unify_schemas(schemas, promote_options="permissive")
    shown = job.shown_columns(schema.names, statuses)
    for path in results:
        part = pq.ParquetFile(path).read().cast(schema)
        yield part.select(list(shown)).rename_columns(list(shown.values()))


def _merge(tables: Iterator[pa.Table], output: Path) -> None:
    first = next(tables)
    with atomic(output) as temporary:
        if output.suffix.lower() == ".csv":
            with temporary.open("w", encoding="utf-8", newline="") as file:
                file.write(csv_text(first.to_pandas()))
                file.writelines(csv_text(table.to_pandas(), header=False) for table in tables)
            return
        with pq.ParquetWriter(temporary, first.schema) as writer:
            writer.write_table(first)
            for table in tables:
                writer.write_table(table)


def _statuses(results: Sequence[Path]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for path in results:
        counts.update(json.loads(pq.read_schema(path).metadata[b"statuses"]))
    return counts
