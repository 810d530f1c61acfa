"""Kernels compile wherever the package is installed."""

from numba.core.caching import _CacheLocator

from narrows.compute import kernel


def test_a_kernel_runs_where_no_folder_can_be_written(monkeypatch):
    def refuse(self):
        raise PermissionError

    monkeypatch.setattr(_CacheLocator, "ensure_cache_path", refuse)
    doubled = kernel(lambda x: 2 * x)
    assert doubled(3) == 6
    assert doubled.signatures
