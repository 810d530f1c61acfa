"""The course that `map` and `forecast` share: check, read, fit or load, run, write."""

from pathlib import Path
from typing import Any

from narrows.cli._options import InputFlags, RunFlags
from narrows.cli.pipeline._inputs import read_options, read_panel, with_labels
from narrows.cli.pipeline._outputs import check_outputs, print_table, save_model, write_outputs
from narrows.cli.pipeline._steps import CommandSteps
from narrows.cli.pipeline._streaming import batches_to_stream, stream
from narrows.io import find_files


def run(
    model: Any, work: CommandSteps, reading: InputFlags, running: RunFlags, outputs: list[Path]
) -> None:
    files, labels = find_files(reading.files), work.job.get("labels", ())
    inputs = [*files, *work.other_inputs, *filter(None, [work.label_file])]
    check_outputs(outputs, running.save, inputs)
    check_outputs(outputs, None, list(filter(None, [running.model])))
    options = read_options(reading, model, labels)
    reader = None if work.in_memory else batches_to_stream(files, options, model, running, outputs)
    if reader is not None:
        stream(model, work, files, reader, running, outputs)
        return
    panel = read_panel(files, reading, model, labels)
    if work.label_file is not None:
        panel = with_labels(panel, work.label_file)
    work.check(panel)
    if running.model is None:
        work.fit(model, panel)
        save_model(model, running.save)
    table, scene = work.apply(model, panel)
    write_outputs(outputs, table, scene)
    if running.model is not None:  # An updated model replaces the old one only if all went well.
        save_model(model, running.save)
    if not outputs and running.save is None:
        print_table(table)
