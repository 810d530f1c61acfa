"""The course that `map` and `forecast` share: check, read, fit or load, run, write."""

from pathlib import Path

from narrows.cli._options import InputFlags, RunFlags
from narrows.cli.pipeline._command import Command
from narrows.cli.pipeline._inputs import read_options, read_panel
from narrows.cli.pipeline._outputs import check_outputs, print_table, save_model, write_outputs
from narrows.cli.pipeline._streaming import batches_to_stream, stream
from narrows.io import find_files


def run(command: Command, reading: InputFlags, running: RunFlags, outputs: list[Path]) -> None:
    files = find_files(reading.files)
    check_outputs(outputs, running.save, [*files, *command.other_inputs])
    if running.model is not None:  # Only --save may replace the model.
        check_outputs(outputs, None, [running.model])
    if not command.needs_all_series:
        options = read_options(reading, command.model, command.kept_columns)
        if batched := batches_to_stream(files, options, command.model, running, outputs):
            stream(command, batched, running, outputs)
            return
    panel = command.prepared(read_panel(files, reading, command.model, command.kept_columns))
    if running.model is None:
        command.fit(panel)
        save_model(command.model, running.save)
    table, view = command.result(panel)
    write_outputs(outputs, table, view)
    if running.model is not None:  # An updated model replaces the old one only if all went well.
        save_model(command.model, running.save)
    if not outputs and running.save is None:
        print_table(table)
