"""Check where results will go before any work, and write them after it."""

import os
import sys
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from narrows.cli._terminal import say
from narrows.data import InputError
from narrows.io import Plan, csv_text, write_table

TABLES = (".csv", ".parquet", ".xlsx")
PICTURES = (".html", ".png", ".pdf", ".svg")


def is_table(path: Path) -> bool:
    return path.suffix.lower() in TABLES


def check_outputs(outputs: Sequence[Path], save: Path | None, inputs: Sequence[Path]) -> None:
    """Refuse a path that has no known form, cannot be written, or would replace an input."""
    for path in outputs:
        if path.suffix.lower() not in TABLES + PICTURES:
            raise InputError(
                f"Cannot write {path}: end its name in {', '.join(TABLES + PICTURES)}."
            )
    paths = [*outputs, *filter(None, [save])]
    for at, path in enumerate(paths):
        folder = path.resolve().parent
        if not folder.is_dir():
            raise InputError(f"Cannot write {path}: there is no folder {folder}. Create it first.")
        if path.is_dir():
            raise InputError(f"Cannot write {path}: it is a folder. Name a file.")
        if not os.access(folder, os.W_OK):
            raise InputError(f"Cannot write {path}: permission is denied. Choose another place.")
        if path.is_file():
            _check_replaceable(path)
        if path.exists() and any(path.samefile(file) for file in inputs if file.exists()):
            raise InputError(
                f"{path} is an input, so it will not be overwritten. Choose another name."
            )
        if path.resolve() in [other.resolve() for other in paths[:at]]:
            raise InputError(f"{path} is named twice. Give each output its own name.")


def _check_replaceable(path: Path) -> None:
    """Only opening a file shows that a program such as Excel holds it, on Windows."""
    try:
        path.open("r+b").close()
    except PermissionError:
        raise InputError(
            f"Cannot write {path}: permission is denied. Close it if it is open in another "
            "program, or choose another name."
        ) from None


def write_outputs(
    outputs: Sequence[Path],
    table: pd.DataFrame,
    view: Callable[[], Any],
    plan: Callable[[], Plan | None] | None = None,
) -> None:
    """Write the table first, then the pictures, for which alone `view` is called."""
    view = cache(view)
    for path in sorted(outputs, key=is_table, reverse=True):
        if is_table(path):
            write_table(table, path, plan() if plan and path.suffix.lower() == ".xlsx" else None)
            say(f"Wrote {path}")
        elif beside := view().save(path):
            say(f"Wrote {path}; its series load from {beside}, so keep them together")
        else:
            say(f"Wrote {path}")


def save_model(model: Any, path: Path | None) -> None:
    if path is not None:
        model.save(path)
        say(f"Wrote {path}")


def print_table(table: pd.DataFrame) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(csv_text(table).encode())
