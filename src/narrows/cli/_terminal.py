"""What a command says: notes, progress, warnings and errors, all on standard error."""

import os
import re
import sys
import warnings
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, ClassVar

import typer

# The library's messages name arguments; the command's users know them as flags.
_FLAGS = {
    "X_df": "--future",
    "h": "--horizon",
    "n_windows": "--windows",
    "season_length": "--season",
    "hierarchy": "--by",
    "color": "--label",
    "future_cols": "--future-col",
    "past_cols": "--past-col",
    "static_cols": "--static-col",
}
_SAME_NAME = (
    *("id_col", "time_col", "target_col", "layout", "dayfirst", "decimal", "encoding", "sheet"),
    *("freq", "resample", "time_format", "timezone", "na_values", "agg", "keep"),
    *("error_col", "band_col", "period_col", "magnitudes", "fold"),
    *("joint", "window", "stride", "level", "step_size", "per", "accept", "events"),
)
_FLAGS |= {name: f"--{name.replace('_', '-')}" for name in _SAME_NAME}
_ARGUMENT = re.compile(rf"(?<![\w'\"/])({'|'.join(_FLAGS)})=(True\b|False\b|(?=[-\w'\[]))?")
_STATUS_POINTER = re.compile(r" See status(_|\(df\))\.$")
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def say(text: str) -> None:
    """Print a note. Control characters in users' text are shown, not obeyed."""
    print(_CONTROL.sub(lambda found: repr(found[0])[1:-1], text), file=sys.stderr)


def with_flags(message: str) -> str:
    def flag(found: re.Match[str]) -> str:
        if found[0] == "dayfirst=False":
            return "--monthfirst"
        name, value = found.groups()
        value_follows = value == ""  # True and False are dropped, and None is no value at all.
        return f"{_FLAGS[name]} " if value_follows else _FLAGS[name]

    message = _STATUS_POINTER.sub("", message).replace("locate()", "the table")
    return _ARGUMENT.sub(flag, message)


@contextmanager
def terminal() -> Iterator[None]:
    """Run a command's work: show its progress and warnings, and end a refusal with one line."""
    _cache_compiled_code()
    from narrows.data import InputError, NarrowsWarning

    with warnings.catch_warnings(), ExitStack() as stack:
        warnings.simplefilter("default", NarrowsWarning)
        warnings.showwarning = partial(_show_warning, set())
        if sys.stderr.isatty():
            stack.enter_context(_progress_bars())
        try:
            yield
        except BrokenPipeError:
            raise  # Typer ends quietly on a closed pipe.
        except (InputError, OSError, MemoryError) as error:
            say(f"Error: {with_flags(str(error) or 'There is not enough memory.')}")
            raise typer.Exit(1) from None


def _show_warning(shown: set[str], message: Warning | str, *args: Any, **kwargs: Any) -> None:
    """Say each once, though the table and the figure may both meet it."""
    if str(message) not in shown:
        shown.add(str(message))
        say(f"Warning: {with_flags(str(message))}")


def _cache_compiled_code() -> None:
    """JAX reads these when imported. They are process-wide, so only the command sets them."""
    from platformdirs import user_cache_path

    os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(user_cache_path("narrows") / "jax"))
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")


@contextmanager
def _progress_bars() -> Iterator[None]:
    from numba.core import event
    from rich.console import Console
    from rich.progress import Progress

    from narrows.progress import reporting

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:

        def tracker(items: Collection, description: str) -> Iterator:
            task = bars.add_task(description, total=len(items))
            try:
                for item in items:
                    yield item
                    bars.advance(task)
            finally:
                bars.remove_task(task)

        class Compiling(event.Listener):
            """Shows why the first run after installing is slow."""

            tasks: ClassVar[list] = []

            def on_start(self, _: event.Event) -> None:
                words = "Compiling, which is needed only once"
                self.tasks.append(bars.add_task(words, total=None, visible=not self.tasks))

            def on_end(self, _: event.Event) -> None:
                bars.remove_task(self.tasks.pop())

        with reporting(tracker), event.install_listener("numba:compile", Compiling()):
            yield
