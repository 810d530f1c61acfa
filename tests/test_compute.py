"""Kernels, and the threads that run them."""

import threading
import time

from numba.core.caching import _CacheLocator

from narrows.compute import in_threads, kernel


def test_a_kernel_runs_where_no_folder_can_be_written(monkeypatch):
    def refuse(self):
        raise PermissionError

    monkeypatch.setattr(_CacheLocator, "ensure_cache_path", refuse)
    doubled = kernel(lambda x: 2 * x)
    assert doubled(3) == 6
    assert doubled.signatures


def test_work_done_meanwhile_keeps_a_core_to_itself():
    last = threading.Event()

    def work(item):
        time.sleep(0.002)  # Time enough for a second worker to take an item.
        if item == 9:
            last.set()
        return threading.get_ident()

    threads = list(in_threads(work, range(10), 2, "", meanwhile=last.wait))
    assert len(threads) == 10
    assert len(set(threads)) == 1
