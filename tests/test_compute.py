"""Kernels, and the threads that run them."""

import subprocess
import sys
import threading
import time

import pytest
from numba.core.caching import _CacheLocator

from narrows.compute import in_background, kernel


def test_a_kernel_runs_where_no_folder_can_be_written(monkeypatch):
    def refuse(self):
        raise PermissionError

    monkeypatch.setattr(_CacheLocator, "ensure_cache_path", refuse)
    doubled = kernel(lambda x: 2 * x)
    assert doubled(3) == 6
    assert doubled.signatures


def test_the_caller_keeps_a_core_until_it_asks_for_results():
    last = threading.Event()

    def work(item):
        time.sleep(0.002)  # Time enough for a second worker to take an item.
        if item == 9:
            last.set()
        return threading.get_ident()

    with in_background(work, range(10), 2, "") as results:
        last.wait()
        threads = list(results)
    assert len(threads) == 10
    assert len(set(threads)) == 1


def test_an_error_in_the_caller_ends_the_threads():
    before = threading.active_count()
    with pytest.raises(KeyError), in_background(time.sleep, [0.001] * 100, 2, ""):
        raise KeyError
    assert threading.active_count() == before


def test_a_blas_that_is_loaded_late_is_held_to_one_thread_too():
    script = """
from threadpoolctl import threadpool_info, threadpool_limits
from narrows.compute import serial_blas
with serial_blas():
    pass
import scipy.linalg
with threadpool_limits(2), serial_blas():
    assert {one["num_threads"] for one in threadpool_info() if one["user_api"] == "blas"} == {1}
"""
    subprocess.run([sys.executable, "-c", script], check=True)
