"""Run a command over Parquet files in batches: fit on a sample, then stream every series."""

import hashlib
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import narrows
from narrows.cli._options import RunFlags
from narrows.cli._terminal import say
from narrows.cli.pipeline._command import Command
from narrows.cli.pipeline._inputs import adopt_columns, as_panel
from narrows.cli.pipeline._outputs import is_table, save_model, write_outputs
from narrows.data import InputError, NarrowsWarning, Panel
from narrows.distributed import batches
from narrows.distributed.batches import BatchReader, Partition
from narrows.distributed.job import refuse_joint
from narrows.distributed.streaming import Checkpoint, ParquetStream
from narrows.distributed.workers import open_workers
from narrows.forecasting.events import UnknownSeriesWarning
from narrows.io import ReadOptions, format_of

# Parquet input past this many values is streamed.
STREAM_ABOVE = 30_000_000
# Pictures show all series only if those are in memory, so with pictures it is this many.
DRAW_UP_TO = 250_000_000


class BatchedInput(NamedTuple):
    files: list[Path]
    partitions: list[Partition]
    reader: BatchReader


def batches_to_stream(
    files: list[Path], options: dict[str, Any], model: Any, running: RunFlags, outputs: list[Path]
) -> BatchedInput | None:
    """The files as partitions, if they are to be read in batches."""
    asked = running.stream or running.scheduler is not None
    if others := [file for file in files if format_of(file) != "parquet"]:
        if asked:
            raise InputError(f"Only Parquet is read in batches, and {others[0]} is not Parquet.")
        return None
    partitions = batches.divide(files)
    values = sum(segment.values for partition in partitions for segment in partition)
    needed = asked or values > DRAW_UP_TO
    preferred = values > STREAM_ABOVE and all(map(is_table, outputs))
    if values == 0 or not (needed or preferred):
        return None
    try:
        refuse_joint(model)
        has_workbook = any(path.suffix.lower() == ".xlsx" for path in outputs)
        if has_workbook or not any(map(is_table, outputs)):
            raise InputError(
                f"{values:,} values are read in batches. Write them with -o FILE.parquet."
            )
        reader = BatchReader.of(partitions, ReadOptions.of(**options))
    except InputError:
        if needed:
            raise
        return None  # It still fits in memory.
    return BatchedInput(files, partitions, reader)


def stream(command: Command, batched: BatchedInput, running: RunFlags, outputs: list[Path]) -> None:
    tables = list(filter(is_table, outputs))
    adopt_columns(batched.reader.facts, command.model)
    parts = _checkpoint(command, batched, running, tables[0])
    if parts.resumed:
        say(f"Resuming from {parts.folder}")
    with open_workers(running.scheduler) as workers:
        data = ParquetStream(batched.partitions, batched.reader, workers)
        counts = data.counts
        say(f"Found {len(counts.hashes):,} series, about {counts.sizes.sum():,.0f} values")
        times = data.times if command.model.input_schema().sums_events else None

        @cache
        def sample() -> Panel:
            drawn = data.sample(command.model.random_state or 0)
            return command.prepared(as_panel(drawn, command.model, "Sampled", times))

        warnings.simplefilter("ignore", UnknownSeriesWarning)  # The fit sees only a sample.
        _fit_or_resume(command, sample, parts, running)
        # One summary follows, not one for each batch.
        warnings.simplefilter("ignore", NarrowsWarning)
        if pictures := [path for path in outputs if not is_table(path)]:
            panel = sample()
            say("Pictures show the sample; tables hold every series")
            write_outputs(pictures, *command.result(panel))
        job = replace(command.job(sample), all_times=times)
        try:
            statuses = data.run(job, parts, tables)
        except BaseException:
            say(f"Finished parts are kept in {parts.folder}. The same command resumes from them.")
            raise
    parts.remove()
    if flagged := [f"{count:,} {name}" for name, count in statuses.items() if name != "ok"]:
        say(f"Warning: some series have a status other than ok: {', '.join(flagged)}.")
    for path in tables:
        say(f"Wrote {path}")


def _checkpoint(
    command: Command, batched: BatchedInput, running: RunFlags, table: Path
) -> Checkpoint:
    saved = running.model and hashlib.sha256(running.model.read_bytes()).hexdigest()
    settings = {
        "model": [saved, command.model.get_params()],
        "set of options": [vars(batched.reader.options), command.settings],
        "release": [narrows.__version__, batches.BATCH_VALUES],
    }
    # Hidden, so that it is not taken for input where results are written beside the data.
    folder = table.with_name(f".{table.name}.parts")
    return Checkpoint(folder, [*batched.files, *command.other_inputs], settings)


def _fit_or_resume(
    command: Command, sample: Callable[[], Panel], parts: Checkpoint, running: RunFlags
) -> None:
    """Leave the command with a fitted model, and the checkpoint open."""
    if running.model is not None:
        parts.open()
    elif parts.model.exists():
        command.model = narrows.load(parts.model)
    else:
        command.fit(sample())
        parts.open()
        command.model.save(parts.model)
    save_model(command.model, running.save)
