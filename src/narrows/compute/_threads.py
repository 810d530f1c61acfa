"""The threads that run kernels.

Kernels release the interpreter lock and run on plain Python threads, which end with the call.
Unlike an OpenMP pool, that leaves nothing for a forked process to hang on.
"""

import sys
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from narrows.options import JOBS, check
from narrows.progress import track

T = TypeVar("T")

# The callers that are inside `serial_blas`, what undoes its limit, and a lock for both.
_users = 0
_held = ExitStack()
_lock = threading.Lock()


@cache
def cores() -> int:
    from joblib import cpu_count  # Slow to import, and reading a file does not need it.

    return cpu_count()


@cache
def _controller(with_scipy: bool) -> ThreadpoolController:
    """It knows only the libraries that are loaded, and SciPy brings a BLAS of its own."""
    return ThreadpoolController()


def _limit() -> Any:
    return _controller("scipy.linalg" in sys.modules).limit(limits=1, user_api="blas")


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
            keeper = _held.enter_context(ThreadPoolExecutor(1))
            limit = ExitStack()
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
    work: Callable[[Any], T], items: Sequence, n_jobs: int | None, title: str
) -> Iterator[T]:
    """Yield ``work(item)`` in order. `n_jobs` of None or -1 is every core, and -2 all but one."""
    with in_background(work, items, n_jobs, title) as results:
        yield from results


@contextmanager
def in_background(
    work: Callable[[Any], T], items: Sequence, n_jobs: int | None, title: str
) -> Iterator[Iterator[T]]:
    """Start `work` on other threads, and give the block an iterator over the results, in order.

    The block keeps one of the `n_jobs` cores for its own work, until it asks for a result.
    """
    jobs = check("n_jobs", n_jobs, JOBS) or -1
    workers = min(len(items), jobs if jobs > 0 else cores() + 1 + jobs)
    core_is_free = threading.Event()

    def collect(results: Iterator[T]) -> Generator[T]:
        core_is_free.set()
        for _ in track(items, title) if len(items) else ():
            yield next(results)

    with serial_blas(), ExitStack() as stack:
        results: Iterator[T] = map(work, items)
        if workers > 1:
            pool = stack.enter_context(thread_pool(workers, _limit))
            stack.callback(core_is_free.set)
            pool.submit(core_is_free.wait)
            results = pool.map(work, items)
        yield stack.enter_context(closing(collect(results)))
