"""Run a command over Parquet files in batches: fit on a sample, then stream every series."""

import hashlib
import warnings
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import narrows
from narrows.cli._options import RunFlags
from narrows.cli._terminal import say
from narrows.cli.pipeline._inputs import adopt_columns, as_panel
from narrows.cli.pipeline._outputs import is_table, save_model, write_outputs
from narrows.cli.pipeline._steps import CommandSteps
from narrows.data import InputError, NarrowsWarning, Panel
from narrows.distributed import batches
from narrows.distributed.batches import BatchReader, Partition
from narrows.distributed.job import Job, refuse_joint
from narrows.distributed.streaming import Checkpoint, ParquetStream
from narrows.distributed.workers import open_workers
from narrows.io import ReadOptions, format_of

# Parquet input past this many values is streamed; pictures of all series get more room.
STREAM_ABOVE, DRAW_UP_TO = 30_000_000, 250_000_000


def batches_to_stream(
    files: list[Path], options: dict[str, Any], model: Any, running: RunFlags, outputs: list[Path]
) -> tuple[list[Partition], BatchReader] | None:
    """The files as partitions, if they are to be read in batches."""
    asked = running.stream or running.scheduler is not None
    if others := [file for file in files if format_of(file) != "parquet"]:
        if asked:
            raise InputError(f"Only Parquet is read in batches, and {others[0]} is not Parquet.")
        return None
    partitions = batches.divide(files)
    values = sum(segment.values for partition in partitions for segment in partition)
    needed = asked or values > DRAW_UP_TO
    if values == 0 or not (needed or (values > STREAM_ABOVE and all(map(is_table, outputs)))):
        return None
    try:
        refuse_joint(model)
        if not any(map(is_table, outputs)) or any(p.suffix.lower() == ".xlsx" for p in outputs):
            raise InputError(
                f"{values:,} values are read in batches. Write them with -o FILE.parquet."
            )
        return partitions, BatchReader.of(partitions, ReadOptions.of(**options))
    except InputError:
        if needed:
            raise
        return None  # It still fits in memory.


def stream(
    model: Any,
    work: CommandSteps,
    files: list[Path],
    reader: tuple[list[Partition], BatchReader],
    running: RunFlags,
    outputs: list[Path],
) -> None:
    tables = list(filter(is_table, outputs))
    adopt_columns(reader[1].facts, model)
    parts = _parts(model, work, files, reader[1], running, tables[0])
    if parts.resumed:
        say(f"Resuming from {parts.folder}")
    with open_workers(running.scheduler) as workers:
        data = ParquetStream(*reader, workers)
        say(
            f"Found {len(data.counts.hashes):,} series, about {data.counts.sizes.sum():,.0f} values"
        )
        times = data.times if model.input_schema().sums_events else None
        sample = cache(
            lambda: as_panel(data.sample(model.random_state or 0), model, "Sampled", times)
        )
        model = _prepare(model, work, sample, parts, running, outputs)
        job = Job(model, **work.job, **work.streamed(model, sample), all_times=times)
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


def _parts(
    model: Any,
    work: CommandSteps,
    files: list[Path],
    reader: BatchReader,
    running: RunFlags,
    table: Path,
) -> Checkpoint:
    saved = running.model and hashlib.sha256(running.model.read_bytes()).hexdigest()
    job = {name: value for name, value in work.job.items() if name != "X_df"}
    settings = {
        "model": [saved, model.get_params()],
        "set of options": [vars(reader.options), job],
        "release": [narrows.__version__, batches.BATCH_VALUES],
    }
    # Hidden, so that it is not taken for input where results are written beside the data.
    return Checkpoint(
        table.with_name(f".{table.name}.parts"), [*files, *work.other_inputs], settings
    )


def _prepare(
    model: Any,
    work: CommandSteps,
    sample: Callable[[], Panel],
    parts: Checkpoint,
    running: RunFlags,
    outputs: list[Path],
) -> Any:
    """Get a fitted model, and draw any pictures from the sample."""
    pictures = [path for path in outputs if not is_table(path)]
    must_fit = running.model is None and not parts.model.exists()
    if running.model is None and not must_fit:
        model = narrows.load(parts.model)
    if must_fit or pictures:
        work.check(panel := sample())
    if must_fit:
        work.fit(model, panel)
    parts.open()
    if must_fit:
        model.save(parts.model)
    save_model(model, running.save)
    warnings.simplefilter("ignore", NarrowsWarning)  # One summary follows, not one for each batch.
    if pictures:
        say("Pictures show the sample; tables hold every series")
        write_outputs(pictures, *work.apply(model, panel))
    return model
