"""The course that `map` and `forecast` share: check, read, fit or load, run, write."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from narrows import persistence
from narrows.cli._options import InputFlags, RunFlags
from narrows.cli.pipeline._command import Command
from narrows.cli.pipeline._inputs import read_options
from narrows.cli.pipeline._outputs import check_outputs, print_table, save_model, write_outputs
from narrows.cli.pipeline._streaming import batches_to_stream, stream
from narrows.io import check_rows, find_files


def turn_to_update(running: RunFlags) -> AbstractContextManager[Any]:
    """A context that waits until no other job is updating the model, and keeps others waiting."""
    if running.model is None or running.save is None or not running.model.is_file():
        return nullcontext()
    check_outputs([], running.save, [])
    return persistence.locked(running.save)


def run(command: Command, reading: InputFlags, running: RunFlags, outputs: list[Path]) -> None:
    files = find_files(reading.files)
    written = [*outputs, *command.other_outputs]
    check_outputs(written, running.save, [*files, *command.other_inputs])
    if running.model is not None:  # Only --save may replace the model.
        check_outputs(written, None, [running.model])
    if not command.needs_all_series:
        options = read_options(reading, command.model, command.kept_columns)
        if batched := batches_to_stream(files, options, command.model, running, outputs):
            stream(command, batched, running, outputs)
            return
    options_as_loaded = command.model.get_params()
    panel = command.prepared(command.read(files, reading))
    for path in outputs:
        check_rows(path, command.fewest_rows(panel))
    if running.model is None:
        command.fit(panel)
        save_model(command.model, running.save)
    result = command.result(panel)
    write_outputs(outputs, *result)
    if running.model is not None:  # An updated model replaces the old one only if all went well.
        # Reading gave it the reader's names for columns. It is saved with its own.
        save_model(command.model.set_params(**options_as_loaded), running.save)
    if not outputs and running.save is None:
        print_table(result.table)
