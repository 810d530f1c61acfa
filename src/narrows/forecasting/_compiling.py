"""The first forecast after installing. Numba compiles on one core, so a second process helps."""

import atexit
import logging
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from numba.core import event

from narrows.compute import cores

_SCRIPT = "from narrows.forecasting.candidates import compile_kernels; compile_kernels()"
_NOTICE = "narrows is compiling for this machine. That takes 10 to 20 seconds, the first time only."


class _FirstCompilation(event.Listener):
    def __init__(self, may_help: bool) -> None:
        self.may_help = may_help

    def on_start(self, started: event.Event) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("narrows.forecasting."):
            _give_notice()
            if self.may_help:
                _start_helper()

    def on_end(self, _: event.Event) -> None:
        """There is nothing to do: a kernel that is not ready in time is compiled here."""


@contextmanager
def compiling_ahead(n_jobs: int | None) -> Iterator[None]:
    """If a kernel has to be compiled within the block, say so and start on the others."""
    # In a bundled program, `sys.executable` is that program and not Python.
    may_help = n_jobs != 1 and cores() > 1 and not hasattr(sys, "frozen")
    with event.install_listener("numba:compile", _FirstCompilation(may_help)):
        yield


@cache
def _give_notice() -> None:
    logging.getLogger("narrows").warning(_NOTICE)


@cache
def _start_helper() -> subprocess.Popen:
    """Its results come through Numba's cache. It does not outlive this process."""
    # -P keeps Python from importing the user's files in the current folder.
    command = [sys.executable, "-P", "-c", _SCRIPT]
    nothing = subprocess.DEVNULL
    process = subprocess.Popen(command, stdin=nothing, stdout=nothing, stderr=nothing)
    atexit.register(process.wait)
    atexit.register(process.kill)
    return process
