"""The work done on whole series: the same in memory, in batches and on a cluster."""

import copy
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import pandas as pd

from narrows.data import InputError, Panel, Schema, Step, to_panel


@dataclass(frozen=True, kw_only=True)
class Job(ABC):
    """Makes a table of results. A subclass says which, and can be sent to another process.

    Attributes
    ----------
    all_times
        The distinct times of all partitions, where rows are events to be summed.
    """

    all_times: Any = None

    @property
    @abstractmethod
    def schema(self) -> Schema:
        """How data is read."""

    @property
    @abstractmethod
    def step(self) -> Step:
        """The step that data has to have."""

    @abstractmethod
    def table(self, panel: Panel) -> pd.DataFrame:
        """The results for some series. Those of a series do not depend on the others."""

    @abstractmethod
    def on_one_core(self) -> Self:
        """The same job for a worker whose other cores are busy with other partitions."""

    def run(self, data: Any) -> pd.DataFrame:
        """The results for a partition that holds whole series."""
        return self.table(to_panel(data, self.schema, self.step, self.all_times))

    def statuses(self, table: pd.DataFrame) -> Counter[str]:
        """How many series or windows of a table have each status."""
        return Counter(table["status"].value_counts().to_dict())

    def shown_columns(self, names: Sequence[str], statuses: Mapping[str, int]) -> dict[str, str]:
        """Which columns are written, and under what names, given the statuses of all partitions."""
        return {name: name for name in names}


@dataclass(frozen=True, kw_only=True)
class ModelJob(Job):
    """A job for a fitted map or forecaster, which says how data is read."""

    model: Any

    @property
    def schema(self) -> Schema:
        return self.model.input_schema()

    @property
    def step(self) -> Step:
        return self.model.step_

    def on_one_core(self) -> Self:
        return replace(self, model=copy.copy(self.model).set_params(n_jobs=1))


def refuse_joint(model: Any) -> None:
    options = model.get_params()
    if options.get("joint") or options.get("hierarchy") is not None:
        raise InputError(
            "A joint model, or one with totals, needs all series at once, so the data cannot be "
            "split into partitions. Fit without it, or forecast in memory."
        )
