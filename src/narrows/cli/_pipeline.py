"""The course that `map` and `forecast` share: check, read, fit or load, run, write."""

import hashlib
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

import narrows
from narrows.cli._inputs import as_panel, read_options
from narrows.cli._options import Reading, Running
from narrows.cli._outputs import check_outputs, is_table, print_table, write_outputs
from narrows.cli._terminal import say
from narrows.data import InputError, NarrowsWarning, Panel
from narrows.data.files import find_files
from narrows.distributed import _source
from narrows.distributed._job import Job, refuse_joint
from narrows.distributed._stream import Parts, Stream
from narrows.distributed._workers import open_workers

# Parquet input past this many values is streamed; pictures of all series get more room.
STREAM_ABOVE, DRAW_UP_TO = 30_000_000, 250_000_000


@dataclass(frozen=True)
class Work:
    """What differs between the commands.

    Attributes
    ----------
    check
        Refuses a panel that does not suit the options, before any fit.
    apply
        Gives a fitted model's table for a panel, and a function that makes its pictures' scene.
    job
        The arguments of `Job` that give the same table for one batch.
    """

    check: Callable[[Panel], Any]
    fit: Callable[[Any, Panel], Any]
    apply: Callable[[Any, Panel], tuple[pd.DataFrame, Callable[[], Any]]]
    job: dict[str, Any]
    other_inputs: Sequence[Path] = field(default_factory=list)


def run(model: Any, work: Work, reading: Reading, running: Running, outputs: list[Path]) -> None:
    files = find_files(reading.files)
    check_outputs(
        outputs, running.save, [*files, *work.other_inputs, *filter(None, [running.model])]
    )
    options = read_options(reading, model, work.job.get("labels", ()))
    if pieces := _pieces_to_stream(files, model, running, outputs):
        parts = _parts(files, model, work, options, running, outputs)
        with open_workers(running.scheduler) as workers:
            _streamed(model, work, Stream(pieces, options, workers), parts, running, outputs)
        return
    panel = as_panel(narrows.read(reading.files, **options), model)
    work.check(panel)
    if running.model is None:
        _save(work.fit(model, panel), running.save)
    table, scene = work.apply(model, panel)
    write_outputs(outputs, table, scene)
    if not outputs and running.save is None:
        print_table(table)


def _save(model: Any, path: Path | None) -> None:
    if path is not None:
        model.save(path)
        say(f"Wrote {path}")


def _pieces_to_stream(
    files: list[Path], model: Any, running: Running, outputs: list[Path]
) -> list[_source.Piece]:
    asked = running.stream or running.scheduler is not None
    if others := [file for file in files if file.suffix.lower() not in (".parquet", ".pq")]:
        if asked:
            raise InputError(f"Only Parquet is read in batches, and {others[0]} is not Parquet.")
        return []
    pieces = _source.divide(files)
    values = sum(segment.values for piece in pieces for segment in piece)
    tables_only = bool(outputs) and all(map(is_table, outputs))
    limit = STREAM_ABOVE if tables_only and not getattr(model, "joint", False) else DRAW_UP_TO
    if values == 0 or not (asked or values > limit):
        return []
    refuse_joint(model)
    if not any(map(is_table, outputs)):
        raise InputError(
            f"{values:,} values are read in batches, into a table. Add -o FILE.parquet."
        )
    return pieces


def _parts(
    files: list[Path],
    model: Any,
    work: Work,
    options: dict[str, Any],
    running: Running,
    outputs: list[Path],
) -> Parts:
    saved = running.model and hashlib.sha256(running.model.read_bytes()).hexdigest()
    job = {name: value for name, value in work.job.items() if name != "X_df"}
    settings = {
        "model": [saved, model.get_params()],
        "set of options": [options, job],
        "release": [narrows.__version__, _source.BATCH_VALUES],
    }
    table = next(filter(is_table, outputs))
    return Parts(table.with_name(f".{table.name}.parts"), [*files, *work.other_inputs], settings)


def _streamed(
    model: Any, work: Work, stream: Stream, parts: Parts, running: Running, outputs: list[Path]
) -> None:
    pictures = [path for path in outputs if not is_table(path)]
    say(
        f"Found {len(stream.census.hashes):,} series, about {stream.census.sizes.sum():,.0f} values"
    )
    must_fit = running.model is None and not parts.model.exists()
    if parts.resumed:
        say(f"Resuming from {parts.folder}")
    if running.model is None and not must_fit:
        model = narrows.load(parts.model)
    seed = model.random_state or 0
    frame = stream.sample(seed) if must_fit or pictures else stream.first()
    panel = as_panel(frame, model, "Sampled" if must_fit or pictures else "The first batch has")
    del frame
    if must_fit:
        work.check(panel)
        work.fit(model, panel)
    parts.open()
    if must_fit:
        model.save(parts.model)
    _save(model, running.save)
    warnings.simplefilter("ignore", NarrowsWarning)  # One summary follows, not one for each batch.
    if pictures:
        say("Pictures show the sample; tables hold every series")
        write_outputs(pictures, *work.apply(model, panel))
    del panel
    tables = list(filter(is_table, outputs))
    statuses = stream.run(Job(model, **work.job), parts, tables)
    parts.remove()
    if flagged := [f"{count:,} {name}" for name, count in statuses.items() if name != "ok"]:
        say(f"Warning: some series have a status other than ok: {', '.join(flagged)}.")
    for path in tables:
        say(f"Wrote {path}")
