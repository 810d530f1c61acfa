"""What differs between `map` and `forecast`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from narrows.data import Panel

Result = tuple[pd.DataFrame, Callable[[], Any]]


@dataclass(frozen=True)
class CommandSteps:
    """The steps of a command.

    Attributes
    ----------
    check
        Refuses a panel that does not suit the options, before any fit.
    apply
        Gives a fitted model's table for a panel, and a function that makes its pictures' scene.
    job
        The arguments of `Job` that give the same table for one batch.
    streamed
        Gives more such arguments, from the fitted model and a function that draws a sample.
    label_file
        A table of ids and labels, which become the column "label".
    in_memory
        Whether the data cannot be worked on in batches.
    """

    check: Callable[[Panel], Any]
    fit: Callable[[Any, Panel], None]
    apply: Callable[[Any, Panel], Result]
    job: dict[str, Any]
    other_inputs: Sequence[Path] = ()
    streamed: Callable[[Any, Callable[[], Panel]], dict[str, Any]] = lambda model, sample: {}
    label_file: Path | None = None
    in_memory: bool = False
