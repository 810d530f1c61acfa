"""The container: plain arrays in safetensors, with JSON in its header. Nothing in one is run."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import safetensors
import safetensors.numpy
from numpy.typing import DTypeLike, NDArray

from narrows.data import InputError, Step
from narrows.data.time import to_offset
from narrows.io import atomic

FORMAT = 3
# What reading the header of a damaged or a foreign file raises.
_DAMAGED = (safetensors.SafetensorError, KeyError, TypeError, ValueError, AttributeError)


@dataclass(frozen=True)
class Stored:
    """The contents of a model file. `digests` has that of the file which it was read from."""

    kind: str
    meta: dict[str, Any]
    arrays: dict[str, NDArray]
    format: int = FORMAT
    digests: dict[Path, str] = field(default_factory=dict)

    @classmethod
    def of(cls, kind: str, meta: Mapping[str, Any], arrays: Mapping[str, Any]) -> "Stored":
        """`meta` and `arrays` as a file would give them back."""
        plain = {name: np.asarray(array, order="C") for name, array in arrays.items()}
        return cls(kind, json.loads(json.dumps(meta, default=_to_json)), plain)

    def array(
        self, name: str, shape: tuple[int | None, ...], dtype: DTypeLike | None = None
    ) -> NDArray:
        """The array `name`, checked against `shape` (None for any size) and `dtype`."""
        if name not in self.arrays:
            raise InputError(f"it has no array {name!r}")
        array = self.arrays[name]
        fits = array.ndim == len(shape) and all(
            wanted in (None, size) for wanted, size in zip(shape, array.shape, strict=True)
        )
        if not fits or (dtype is not None and array.dtype != dtype):
            raise InputError(f"its array {name!r} is {array.dtype} {array.shape}, not {shape}")
        return array


def write_container(path: str | PathLike[str], stored: Stored) -> str:
    """Write a model file, and return its digest. An interruption leaves any older one whole."""
    text = json.dumps({"kind": stored.kind, "meta": stored.meta})
    digest = _digest(text, stored.arrays)
    header = {"format": stored.format, "model": text, "sha256": digest}
    with atomic(path) as temporary:
        entries = {"narrows": json.dumps(header)}
        temporary.write_bytes(safetensors.numpy.save(stored.arrays, entries))
    return digest


def digest_at(path: str | PathLike[str]) -> str | None:
    """The digest that a model file states, or None if there is no such file."""
    try:
        with safetensors.safe_open(path, framework="numpy") as file:
            return json.loads((file.metadata() or {})["narrows"])["sha256"]
    except (FileNotFoundError, *_DAMAGED):
        return None


def read_container(path: str | PathLike[str]) -> Stored:
    """Read a model file, and check that it is whole and of a known format."""
    if not Path(path).is_file():
        raise InputError(f"There is no model file {path}.")
    try:
        # safetensors checks the declared sizes against the file's before it reads any array.
        with safetensors.safe_open(path, framework="numpy") as file:
            header = json.loads((file.metadata() or {})["narrows"])
            newer = header["format"] > FORMAT
            arrays = {} if newer else {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        whole = newer or header["sha256"] == _digest(header["model"], arrays)
    except _DAMAGED:
        whole = False
    if not whole:
        raise InputError(
            f"{path} is not a narrows model file, or is cut short or damaged. Save it again."
        )
    if newer:
        raise InputError(
            f"{path} is in format {header['format']}, from a newer narrows; this one reads "
            f"formats up to {FORMAT}. Upgrade narrows."
        )
    model = json.loads(header["model"])
    digests = {Path(path).resolve(): header["sha256"]}
    return Stored(model["kind"], model["meta"], arrays, header["format"], digests)


def _digest(text: str, arrays: Mapping[str, NDArray]) -> str:
    digest = hashlib.sha256(text.encode())
    for name in sorted(arrays):
        digest.update(name.encode())
        digest.update(arrays[name].reshape(-1).view(np.uint8).data)
    return digest.hexdigest()


def _to_json(option: Any) -> Any:
    """Options in the forms that users pass and JSON lacks."""
    if isinstance(option, timedelta | np.timedelta64 | pd.offsets.BaseOffset):
        # The name of a custom offset lacks its days and hours.
        step = Step.parse(option, "freq")
        return step.to_json() if step.calendar else to_offset(option).freqstr
    if isinstance(option, np.generic | np.ndarray | pd.Index):
        return option.tolist()
    if isinstance(option, np.random.RandomState | np.random.Generator):
        return None  # The fit has used it up.
    if isinstance(option, range):
        return list(option)
    raise InputError(f"The option {option!r} cannot be saved. Give a number, text or a list.")
