"""Writing and reading a model: whatever its file's age, callers see today's format, checked."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock

from narrows.data import InputError
from narrows.persistence._container import Stored, digest_at, read_container, write_container
from narrows.persistence.fields import FIELDS
from narrows.persistence.migrations import STEPS


def locked(path: str | PathLike[str]) -> BaseFileLock:
    """The lock under which a model file is updated. The thread that holds it may take it again."""
    target = Path(path).resolve()
    return FileLock(target.with_name(f".{target.name}.lock"), is_singleton=True)


def write(
    path: str | PathLike[str],
    kind: str,
    meta: Mapping[str, Any],
    arrays: Mapping[str, Any],
    replaces: str | None = None,
) -> str:
    """Write a model file in today's format, and return its digest.

    It must have just the fields declared for `kind`. If it is an update of the file with the
    digest `replaces`, it is refused where another file has since taken that one's place.
    """
    stored = Stored.of(kind, meta, arrays)
    FIELDS[kind].check(stored.meta, stored.arrays)
    if replaces is not None and digest_at(path) not in (replaces, None):
        raise InputError(
            f"{path} has changed since this model was read from it or saved to it, and those "
            "changes would be lost. Load it again, and repeat the update."
        )
    return write_container(path, stored)


def read(path: str | PathLike[str]) -> Stored:
    """Read a model file, bring it to today's format, and check its fields."""
    stored = read_container(path)
    if stored.kind not in tuple(FIELDS):
        raise InputError(f"{path} holds a {stored.kind!r}, which is not a narrows estimator.")
    try:
        while stored.format in STEPS:
            meta, arrays = STEPS[stored.format][stored.kind](stored.meta, stored.arrays)
            stored = replace(stored, meta=meta, arrays=arrays, format=stored.format + 1)
        FIELDS[stored.kind].check(stored.meta, stored.arrays)
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        raise InputError(f"{path} is not a sound model file: {error}. Save it again.") from error
    return stored
