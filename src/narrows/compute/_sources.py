"""Which source files of its own package a module depends on, and a digest of them."""

import ast
import hashlib
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import NamedTuple

# Only import statements are parsed. Whole files would add a tenth of a second to every start.
_IMPORT = re.compile(
    r"^[ \t]*((?:from [\w.]+ )?import (?:\((?:#.*\n|[^)#])*\)|(?:.*\\\n)*.*))", re.MULTILINE
)
# Hexadecimal digits of a digest. They go into file names, which Windows keeps short.
_DIGITS = 12
_STARTED = time.time()


class _Import(NamedTuple):
    """``from module import name as alias``. Without a name, it is the whole module."""

    module: str
    name: str = ""
    alias: str = ""


def source_digest(file: Path, package: str) -> str | None:
    """A digest of `file`, which lies in `package`, and of all that it depends on there.

    It is None if the files cannot be read, or have changed since this process started: the code
    in memory may then be another version than that on disk.
    """
    digest = hashlib.sha256()
    try:
        for source in dependencies(file, package):
            status = source.stat()
            if max(status.st_mtime, status.st_ctime) > _STARTED:
                return None
            digest.update(_file_hash(source))
    except OSError:
        return None
    return digest.hexdigest()[:_DIGITS]


@cache
def dependencies(file: Path, package: str) -> list[Path]:
    """`file`, and the files of its top-level package that it imports, directly or not.

    A name that an `__init__.py` only passes on leads to the file that it comes from, and not to
    the rest of that package.
    """
    if not package:
        return [file]
    root = file.parents[package.count(".")]
    files = {file}
    followed = set()
    pending = list(_imports(file, root))
    while pending:
        wanted = pending.pop()
        source = _locate(wanted.module, root)
        if source is None or wanted in followed:
            continue
        followed.add(wanted)
        files.add(source)
        pending += _needed_for(wanted, source, root)
    return sorted(files)


def _needed_for(wanted: _Import, source: Path, root: Path) -> list[_Import]:
    """The imports that the value of `wanted`, which is taken from `source`, can depend on."""
    imports = _imports(source, root)
    if source.stem != "__init__" or not wanted.name:
        return imports
    origins = [one for one in imports if one.alias == wanted.name]
    submodule = f"{wanted.module}.{wanted.name}"
    if _locate(submodule, root):
        origins.append(_Import(submodule))
    return origins or imports


@cache
def _locate(module: str, root: Path) -> Path | None:
    """The file of a module, if it belongs to the top-level package in the folder `root`."""
    top, *parts = module.split(".")
    if top != root.name:
        return None
    path = root.joinpath(*parts)
    candidates = [path / "__init__.py", path.with_suffix(".py")]
    return next((file for file in candidates if file.is_file()), None)


@cache
def _imports(file: Path, root: Path) -> list[_Import]:
    """What `file` imports, at its top or inside a function."""
    package = ".".join(file.parent.relative_to(root.parent).parts)
    found: list[_Import] = []
    for statement in _IMPORT.findall(file.read_text(encoding="utf-8")):
        with suppress(SyntaxError):  # A line of prose that begins with "import".
            found += _names(ast.parse(statement).body[0], package)
    return found


def _names(statement: ast.stmt, package: str) -> Iterator[_Import]:
    if isinstance(statement, ast.Import):
        for one in statement.names:
            yield _Import(one.name)
    elif isinstance(statement, ast.ImportFrom):
        module = resolve_name("." * statement.level + (statement.module or ""), package)
        for one in statement.names:
            yield _Import(module, one.name, one.asname or one.name)


@cache
def _file_hash(file: Path) -> bytes:
    return hashlib.sha256(file.read_bytes()).digest()
