"""A shorter first run after installing. Numba compiles on one core, so a second process helps."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from numba.core import event

from narrows.compute import cores

_SCRIPT = "from narrows.forecasting.candidates import compile_kernels; compile_kernels()"


class _Helper(event.Listener):
    """Starts when this process first has to compile. Its results come through Numba's cache."""

    process: subprocess.Popen | None = None

    def on_start(self, _: event.Event) -> None:
        if self.process is None and cores() > 1:
            # -P keeps Python from importing the user's files in the current folder.
            command = [sys.executable, "-P", "-c", _SCRIPT]
            nothing = subprocess.DEVNULL
            self.process = subprocess.Popen(command, stdin=nothing, stdout=nothing, stderr=nothing)

    def on_end(self, _: event.Event) -> None:
        """There is nothing to do: a kernel that is not ready in time is compiled here."""


@contextmanager
def compiling_ahead() -> Iterator[None]:
    """For a command that forecasts. The second process does not outlive the block."""
    helper = _Helper()
    try:
        with event.install_listener("numba:compile", helper):
            yield
    finally:
        if helper.process is not None:
            helper.process.kill()
            helper.process.wait()
