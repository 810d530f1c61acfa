"""Writing and reading a model: whatever its file's age, callers see today's format, checked."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from typing import Any

from narrows.data import InputError
from narrows.persistence._container import Stored, read_container, write_container
from narrows.persistence.fields import FIELDS
from narrows.persistence.migrations import STEPS


def write(
    path: str | PathLike[str], kind: str, meta: Mapping[str, Any], arrays: Mapping[str, Any]
) -> None:
    """Write a model file in today's format. It must have just the fields declared for `kind`."""
    stored = Stored.of(kind, meta, arrays)
    FIELDS[kind].check(stored.meta, stored.arrays)
    write_container(path, stored)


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
