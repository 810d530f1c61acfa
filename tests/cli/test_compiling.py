"""The second process that compiles during a first run."""

import subprocess
import sys

import numba
import pytest

from narrows.cli import _compiling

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


@pytest.mark.parametrize(
    ("cores", "compiles", "expected"), [(2, True, 1), (2, False, 0), (1, True, 0)]
)
def test_it_starts_once_if_it_can_help_and_ends_with_the_command(
    cores, compiles, expected, monkeypatch
):
    started, popen = [], subprocess.Popen

    def record(*args, **options):
        started.append(popen(*args, **options))
        return started[-1]

    monkeypatch.setattr(_compiling, "cores", lambda: cores)
    monkeypatch.setattr(subprocess, "Popen", record)
    with _compiling.compiling_ahead():
        for _ in range(2 * compiles):
            numba.njit(lambda: 1)()
    assert len(started) == expected
    assert all(process.returncode is not None for process in started)
