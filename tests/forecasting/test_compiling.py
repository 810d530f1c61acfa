"""The second process that compiles during a first run."""

import subprocess
import sys

import numba
import pytest

from narrows.forecasting import _compiling

SIGNATURES = """
import gc, numba, narrows
from narrows.forecasting.candidates import compile_kernels

def compiled():
    kernels = [k for k in gc.get_objects() if isinstance(k, numba.core.registry.CPUDispatcher)]
    return {(k, s) for k in kernels if ".candidates." in k.py_func.__module__ for s in k.signatures}

compile_kernels()
ahead = compiled()
model = narrows.Forecaster(max_steps=20).fit(narrows.datasets.sunspots()[:700])
model.simulate(), model.anomalies()
assert ahead and compiled() == ahead, compiled() - ahead
"""


def test_it_compiles_the_very_kernels_that_a_forecast_needs():
    subprocess.run([sys.executable, "-W", "error", "-c", SIGNATURES], check=True)


def compile_in(module):
    def function():
        return 1

    function.__module__ = module
    numba.njit(function)()


@pytest.mark.parametrize(
    ("cores", "n_jobs", "module", "notices", "helpers"),
    [
        (2, None, "narrows.forecasting.kernels", 1, 1),
        (2, 1, "narrows.forecasting.kernels", 1, 0),
        (1, None, "narrows.forecasting.kernels", 1, 0),
        (2, None, "users_own", 0, 0),
    ],
)
def test_compiling_is_announced_once_and_helped_where_it_may_be(
    cores, n_jobs, module, notices, helpers, monkeypatch, caplog
):
    started = []
    at_exit = []
    popen = subprocess.Popen

    def record(*args, **options):
        started.append(popen(*args, **options))
        return started[-1]

    monkeypatch.setattr(_compiling, "cores", lambda: cores)
    monkeypatch.setattr(subprocess, "Popen", record)
    monkeypatch.setattr(_compiling.atexit, "register", at_exit.append)
    _compiling._give_notice.cache_clear()
    _compiling._start_helper.cache_clear()
    with _compiling.compiling_ahead(n_jobs):
        compile_in(module)
        compile_in(module)
    for function in reversed(at_exit):
        function()
    assert caplog.text.count("is compiling") == notices
    assert len(started) == helpers
    assert all(process.returncode is not None for process in started)
