"""Where tasks run: on threads of this process, or on a Dask cluster."""

import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

from joblib import cpu_count

from narrows.compute import thread_pool
from narrows.data import InputError, NarrowsWarning
from narrows.progress import track

# Each thread holds a batch, so this bounds the memory of one machine.
_MOST_THREADS = 8
# This many tasks are submitted ahead for each thread, so that none waits for a slow one.
_AHEAD_PER_THREAD = 4
# A cluster gets at least this many, since workers may join it later.
_FEWEST_AHEAD = 64
# Seconds to wait for a scheduler.
_TIMEOUT = 10


class Workers(NamedTuple):
    """`submit` returns a future; `share` sends a value once, to be passed to many tasks."""

    submit: Callable[..., Any]
    share: Callable[[Any], Any]
    ahead: int

    def map(self, task: Callable, items: Sequence, *shared: Any, doing: str) -> Iterator[Any]:
        """Yield ``task(item, *shared)`` in order, with a bounded number of results waiting."""
        shared = tuple(map(self.share, shared)) if items else ()
        running = deque(self.submit(task, item, *shared) for item in items[: self.ahead])
        for at in track(range(len(items)), doing):
            result = running.popleft().result()
            if at + self.ahead < len(items):
                running.append(self.submit(task, items[at + self.ahead], *shared))
            yield result


@contextmanager
def open_workers(scheduler: str | None) -> Iterator[Workers]:
    """Threads (None), a new cluster on loopback ("local"), or the scheduler at an address."""
    with ExitStack() as stack:
        if scheduler is None:
            threads = min(cpu_count(), _MOST_THREADS)
            pool = stack.enter_context(thread_pool(threads))
            yield Workers(pool.submit, lambda value: value, _AHEAD_PER_THREAD * threads)
            return
        client = _connect(scheduler, stack)

        def submit(task: Callable, *args: Any) -> Any:
            return client.submit(_quietly, task, _Whole(args[0]), *args[1:], pure=False)

        def share(value: Any) -> Any:
            # Unlike scattered data, a task's result is made again if its worker dies.
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")  # It is sent but once.
                return client.submit(_Whole.open, _Whole(value), pure=False)

        threads = sum(client.nthreads().values())
        yield Workers(submit, share, max(_FEWEST_AHEAD, _AHEAD_PER_THREAD * threads))


class _Whole:
    """Keeps Dask from searching a list or tuple for tasks and keys."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def open(self) -> Any:
        return self.value


def _quietly(task: Callable, item: _Whole, *shared: Any) -> Any:
    # The command sums up unusable series itself; its workers need not, for every batch.
    warnings.filterwarnings("ignore", category=NarrowsWarning)
    return task(item.open(), *shared)


def local_cluster(workers: int) -> Any:
    """Single-threaded worker processes on loopback."""
    import dask
    from distributed import LocalCluster

    # Under Dask's own setting, glibc maps and zeroes every array afresh, which slows a batch.
    allocator = {"MALLOC_TRIM_THRESHOLD_": 2**28, "MALLOC_MMAP_THRESHOLD_": 2**25}
    key = "distributed.nanny.pre-spawn-environ"
    with dask.config.set({key: dask.config.get(key) | allocator}):
        return LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
        )


def _connect(scheduler: str, stack: ExitStack) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A scheduler needs Dask. Install narrows with its [dask] extra.") from None
    address = stack.enter_context(local_cluster(cpu_count())) if scheduler == "local" else scheduler
    try:
        return stack.enter_context(Client(address, timeout=_TIMEOUT, set_as_default=False))
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}: {error}") from None
