"""The steps that commands share: check, read, fit or load, run, write."""

from narrows.cli.pipeline._command import Command, Result
from narrows.cli.pipeline._inputs import (
    as_panel,
    describe,
    open_model,
    panel_of_files,
    read_long,
    read_options,
    read_panel,
    read_side_file,
    time_arguments,
    title_of,
)
from narrows.cli.pipeline._outputs import check_outputs, print_table, write_outputs
from narrows.cli.pipeline._run import run, turn_to_update

__all__ = [
    "Command",
    "Result",
    "as_panel",
    "check_outputs",
    "describe",
    "open_model",
    "panel_of_files",
    "print_table",
    "read_long",
    "read_options",
    "read_panel",
    "read_side_file",
    "run",
    "time_arguments",
    "title_of",
    "turn_to_update",
    "write_outputs",
]
