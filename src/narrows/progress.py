"""Progress of long loops: silent unless a caller, such as the command, asks to see it."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
Tracker = Callable[[Collection, str], Iterable]

_tracker: ContextVar[Tracker | None] = ContextVar("tracker", default=None)


def track(items: Collection[T], description: str) -> Iterable[T]:
    """Iterate over `items`, reporting to the tracker in force."""
    tracker = _tracker.get()
    return items if tracker is None else tracker(items, description)


@contextmanager
def reporting(tracker: Tracker | None) -> Iterator[None]:
    """Send this thread's tracked loops through `tracker`."""
    token = _tracker.set(tracker)
    try:
        yield
    finally:
        _tracker.reset(token)
