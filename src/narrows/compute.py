"""Compiled kernels and the threads that run them.

Kernels release the interpreter lock and run on plain Python threads, which end with the call.
Unlike an OpenMP pool, that leaves nothing for a forked process to hang on.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from narrows.options import JOBS, check
from narrows.progress import track

T = TypeVar("T")

# These flags allow vector code but, unlike fastmath=True, keep NaN meaningful.
_NUMBA: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"contract", "nsz"}}
_NUMBA["no_cfunc_wrapper"] = True

_controller = cache(ThreadpoolController)
_lock, _held, _users = threading.Lock(), ExitStack(), 0


def kernel(function: Callable | None = None, **options: Any) -> Any:
    """Compile a function with Numba; given only `options`, return a decorator that does."""
    if function is None:
        return partial(kernel, **options)
    import numba

    compiled = numba.njit(**_NUMBA | options)(function)
    # With no folder to write to, as in a read-only container, each process compiles afresh.
    with suppress(RuntimeError):
        compiled.enable_caching()
    return compiled


#: For a kernel that allocates nothing. Without reference counts it compiles in about half the time.
lean_kernel = partial(kernel, _nrt=False)
#: The same, for one that only other kernels call.
inner_kernel = partial(lean_kernel, no_cpython_wrapper=True)


@cache
def cores() -> int:
    from joblib import cpu_count  # Slow to import, and reading a file does not need it.

    return cpu_count()


def _limit() -> Any:
    return _controller().limit(limits=1, user_api="blas")


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread, and restore it when the last concurrent caller has left.

    OpenBLAS has one limit for the process, which threadpoolctl lets only the thread that set it
    restore. Callers come and go, so a thread of its own does both. Other libraries have a limit
    for each thread, which each caller sets.
    """
    global _users
    with _lock:
        if not _users:
            keeper, limit = _held.enter_context(ThreadPoolExecutor(1)), ExitStack()
            _held.callback(keeper.submit, limit.close)
            keeper.submit(lambda: limit.enter_context(_limit())).result()
        _users += 1
    try:
        with _limit():
            yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _held.close()


def chunks(costs: NDArray, budget: float) -> list[slice]:
    """Split items into runs that cost about `budget` each; no items give one empty run."""
    edges = np.flatnonzero(np.diff((np.cumsum(costs) - costs) // budget)) + 1
    return [slice(a, b) for a, b in zip([0, *edges], [*edges, len(costs)], strict=True)]


@contextmanager
def thread_pool(
    workers: int, initializer: Callable[[], object] | None = None
) -> Iterator[ThreadPoolExecutor]:
    """Threads that end with the block. After an error, work that has not begun is dropped."""
    pool = ThreadPoolExecutor(workers, initializer=initializer)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def in_threads(
    work: Callable[[Any], T],
    items: Sequence,
    n_jobs: int | None,
    title: str,
    meanwhile: Callable[[], object] | None = None,
) -> Iterator[T]:
    """Yield ``work(item)`` in order, once this thread has done what it has to do `meanwhile`.

    `n_jobs` of None or -1 is every core, and -2 is all but one.
    """
    jobs = check("n_jobs", n_jobs, JOBS) or -1
    workers = min(len(items), jobs if jobs > 0 else cores() + 1 + jobs)
    with serial_blas(), ExitStack() as stack:
        results: Iterator[T] = map(work, items)
        busy = threading.Lock()
        with busy:
            if workers > 1:
                pool = stack.enter_context(thread_pool(workers, _limit))
                # One worker waits for as long as this thread needs its core.
                pool.submit(busy.acquire)
                results = pool.map(work, items)
            if meanwhile:
                meanwhile()
        for _ in track(items, title) if len(items) else ():
            yield next(results)
