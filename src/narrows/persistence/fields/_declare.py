"""How fields are declared and checked."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from numpy.typing import NDArray

from narrows.data import InputError


class Array(NamedTuple):
    """The declaration of an array.

    Attributes
    ----------
    dtype
        NumPy's name for it, or several names apart by spaces.
    axes
        Their names, apart by spaces. Axes of one name have one size throughout a file. A number
        is that size, and ``_`` is any size.
    optional
        Whether a file may lack it.
    """

    dtype: str
    axes: str
    optional: bool = False


class Fields(NamedTuple):
    """All that a file of one kind may hold.

    Attributes
    ----------
    meta
        The type of each JSON entry. An inner object may be declared by a mapping of its own.
    arrays
        A ``*`` in a name stands for any text, as in the layers ``encoder.*``.
    """

    meta: Mapping[str, Any]
    arrays: Mapping[str, Array]

    def check(self, meta: Mapping[str, Any], arrays: Mapping[str, NDArray]) -> None:
        _check_entries(self.meta, meta)
        sizes: dict[str, int] = {}
        met = set()
        for name, array in arrays.items():
            pattern = next((p for p in self.arrays if fnmatchcase(name, p)), None)
            if pattern is None:
                raise InputError(f"it has an unknown array {name!r}")
            _check_array(name, array, self.arrays[pattern], sizes)
            met.add(pattern)
        for pattern, declared in self.arrays.items():
            if pattern not in met and not declared.optional:
                raise InputError(f"it has no array {pattern!r}")


def _check_entries(declared: Mapping[str, Any], entries: Mapping[str, Any]) -> None:
    if odd := sorted(declared.keys() ^ entries.keys()):
        raise InputError(f"it has {'no' if odd[0] in declared else 'an unknown'} entry {odd[0]!r}")
    for name, kind in declared.items():
        if not isinstance(entries[name], dict if isinstance(kind, Mapping) else kind):
            raise InputError(f"its entry {name!r} is of the wrong type")
        if isinstance(kind, Mapping):
            _check_entries(kind, entries[name])


def _check_array(name: str, array: NDArray, declared: Array, sizes: dict[str, int]) -> None:
    axes = declared.axes.split()
    shape = tuple(
        size if axis == "_" else int(axis) if axis.isdigit() else sizes.setdefault(axis, size)
        for axis, size in zip(axes, array.shape, strict=False)
    )
    if array.dtype.name not in declared.dtype.split() or (len(axes), shape) != (
        array.ndim,
        array.shape,
    ):
        raise InputError(
            f"its array {name!r} is {array.dtype} {array.shape}, which does not fit "
            f"{declared.dtype} ({', '.join(axes)})"
        )
