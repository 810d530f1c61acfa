"""One HTML file that works offline, and the folder beside it when the series do not fit."""

import hashlib
import html
import itertools
import json
import os
import re
from collections.abc import Callable, Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from narrows.compute import in_threads
from narrows.io import atomic
from narrows.view.content import ON_DARK
from narrows.view.pages._bundle import bundle
from narrows.view.pages._pack import pack

#: A page holds this many bytes of series, which leaves it small enough to mail.
INLINE_BYTES = 16_000_000
#: Series are unpacked, or fetched from the side folder, this many at a time.
BLOCK = 128

# The page of changes is laid out as that of a forecast.
_STYLES = {
    "map": ("page", "map"),
    "forecast": ("page", "forecast"),
    "changes": ("page", "forecast", "changes"),
}
_BLOCK_FILE = re.compile(r"narrows-[0-9a-f]{16}-\d+\.js")

Content = Mapping[str, Any]


class Page:
    """An interactive page, as returned by ``explore``. A notebook shows it; `save` writes it."""

    def __init__(self, kind: str, title: str, index: Content, blocks: Sequence[str]) -> None:
        """``index`` is read as the page opens, and each of `pack_blocks`' results on demand."""
        self._kind = kind
        self._title = title
        self._blocks = blocks
        self._index = pack({**index, "block": BLOCK, "onDark": ON_DARK})

    def save(self, path: str | os.PathLike[str]) -> Path | None:
        """Write the page. An earlier page at ``path`` stays whole until this one is.

        Returns
        -------
        Path or None
            None if the page is a single file. Past 16 MB of series, the folder beside it
            (``map_files`` for ``map.html``) from which they load; keep the two together.
        """
        path = Path(path)
        folder = path.with_name(path.name.removesuffix(".html") + "_files")
        if sum(map(len, self._blocks)) <= INLINE_BYTES:
            _write(path, self._html(self._blocks))
            _sweep(folder, keep=set())
            return None
        # New content gets new names, so the earlier page keeps its series until it is replaced.
        prefix = f"narrows-{hashlib.sha256(''.join(self._blocks).encode()).hexdigest()[:16]}-"
        names = [f"{prefix}{number}.js" for number in range(len(self._blocks))]
        keep = {file.name for file in folder.glob("narrows-*.js")}
        try:
            folder.mkdir(exist_ok=True)
            for number, name in enumerate(names):
                _write(folder / name, f'narrowsBlock({number}, "{self._blocks[number]}");\n')
            _write(path, self._html([], [folder.name, prefix]))
            keep = set(names)
        finally:
            _sweep(folder, keep)
        return folder

    def _repr_html_(self) -> str:
        """The page in a frame of its own, with as many series as a single file would hold."""
        sizes = itertools.accumulate(map(len, self._blocks))
        page = self._html(self._blocks[: sum(size <= INLINE_BYTES for size in sizes)])
        return (
            f'<iframe srcdoc="{html.escape(page)}" title="{html.escape(self._title)}" '
            'sandbox="allow-scripts allow-downloads" '
            'style="width: 100%; height: 720px; border: 1px solid #8884"></iframe>'
        )

    def _html(self, blocks: Sequence[str], side: list[str] | None = None) -> str:
        payloads = {
            "index": self._index,
            "folder": json.dumps(side).replace("<", r"\u003c"),
            **{f"block-{number}": block for number, block in enumerate(blocks)},
        }
        return Template(_template("page.html")).substitute(
            title=html.escape(self._title),
            style="".join(_template(f"{name}.css") for name in _STYLES[self._kind]),
            body=_template(f"{self._kind}.html"),
            data="\n".join(
                f'<script type="text/plain" id="{name}">{payload}</script>'
                for name, payload in payloads.items()
            ),
            script=bundle(files(__package__) / "scripts", f"{self._kind}/main.js"),
        )


def pack_blocks(
    count: int, block: Callable[[np.ndarray], Content], n_jobs: int | None = 1
) -> list[str]:
    """Pack ``block(rows)`` for `BLOCK` rows at a time, which also bounds the memory used."""
    parts = np.split(np.arange(count), range(BLOCK, count, BLOCK))
    return list(in_threads(lambda rows: pack(block(rows)), parts, n_jobs, "Writing the page"))


def _template(name: str) -> str:
    return (files(__package__) / "templates" / name).read_text(encoding="utf-8")


def _write(path: Path, content: str) -> None:
    with atomic(path) as temporary:
        temporary.write_text(content, encoding="utf-8")


def _sweep(folder: Path, keep: set[str]) -> None:
    """Remove the blocks that no page needs any more, and nothing that a user put there."""
    stale = [
        file
        for file in folder.glob("narrows-*.js")
        if _BLOCK_FILE.fullmatch(file.name) and file.name not in keep
    ]
    for file in stale:
        file.unlink()
    if stale and not any(folder.iterdir()):
        folder.rmdir()
