"""What differs between `map` and `forecast`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from narrows.cli._options import InputFlags
from narrows.cli.pipeline._inputs import read_panel
from narrows.data import Panel
from narrows.distributed.job import Job
from narrows.io import Plan


class Result(NamedTuple):
    """A command's table, and functions that make what its pictures and its workbook show."""

    table: pd.DataFrame
    view: Callable[[], Any]
    plan: Callable[[], Plan | None] | None = None


class Command(ABC):
    """A command that fits or loads a model, and makes a table with it.

    Attributes
    ----------
    kept_columns
        Columns, such as labels, that the reader is not to take for ids, times or values.
    other_inputs, other_outputs
        The files that it reads besides the data, and that it writes besides those of `-o`.
    needs_all_series
        Whether it cannot work in batches.
    settings
        The options that shape the table besides the model's, which a resumed run has to repeat.
    """

    model: Any
    settings: dict[str, Any]
    kept_columns: Sequence[str] = ()
    other_inputs: Sequence[Path] = ()
    other_outputs: Sequence[Path] = ()
    needs_all_series: bool = False

    def read(self, files: list[Path], reading: InputFlags) -> Panel:
        """The series to work on, in memory."""
        return read_panel(files, reading, self.model, self.kept_columns)

    def fewest_rows(self, panel: Panel) -> int:
        """The rows that the table will have at least."""
        return len(panel)

    @abstractmethod
    def prepared(self, panel: Panel) -> Panel:
        """The panel to work on. One that does not suit the options is refused, before any fit."""

    @abstractmethod
    def fit(self, panel: Panel) -> None:
        """Fit the model, and say what it found."""

    @abstractmethod
    def job(self, sample: Callable[[], Panel]) -> Job:
        """What makes the table. It may learn from a `sample` of the series, drawn on request."""

    @abstractmethod
    def result(self, panel: Panel) -> Result:
        """The job's table for series that are in memory, with their view."""
