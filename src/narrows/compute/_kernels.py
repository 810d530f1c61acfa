"""Compiling with Numba, through a cache that never holds old code.

A compiled kernel contains its callees and the constants that it reads, but Numba looks for changes
only in the kernel's own file. It names cache files after the function, so the function's name is
given a digest of every source that its module depends on.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

from narrows.compute._sources import source_digest

_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    # These flags allow vector code but, unlike fastmath=True, keep NaN meaningful.
    "fastmath": {"contract", "nsz"},
    "no_cfunc_wrapper": True,
}


def kernel(function: Callable | None = None, **options: Any) -> Any:
    """Compile a function with Numba; given only `options`, return a decorator that does."""
    if function is None:
        return partial(kernel, **options)
    import numba

    compiled = numba.njit(**_OPTIONS | options)(function)
    file = Path(function.__code__.co_filename)
    digest = source_digest(file, function.__globals__.get("__package__") or "")
    if digest is None:
        return compiled
    function.__qualname__ += f"_{digest}"
    # With no folder to write to, as in a read-only container, each process compiles afresh.
    with suppress(RuntimeError):
        compiled.enable_caching()
        _remove_stale(Path(compiled.stats.cache_path), file, digest)
    return compiled


#: For a kernel that allocates nothing. Without reference counts it compiles in about half the time.
lean_kernel = partial(kernel, _nrt=False)
#: The same, for one that only other kernels call.
inner_kernel = partial(lean_kernel, no_cpython_wrapper=True)


@cache
def _remove_stale(folder: Path, file: Path, digest: str) -> None:
    """Delete what was compiled from other versions of `file`, or from modules that are gone.

    `folder` is the cache of the folder that holds `file`. Its files are named `module.function…`.
    """
    modules = {source.stem for source in file.parent.glob("*.py")}
    for cached in folder.glob("*.nb[ic]"):
        module = cached.name.partition(".")[0]
        outdated = module == file.stem and digest not in cached.name
        if outdated or module not in modules:
            with suppress(OSError):  # Another process was quicker, or the file is another user's.
                cached.unlink()
