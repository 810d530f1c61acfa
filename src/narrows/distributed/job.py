"""The work done on one partition, the same on one machine and on a cluster."""

import copy
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from narrows.data import InputError, Panel, to_panel

_ANSWERS = ("cluster", "severity", "reason")


@dataclass(frozen=True)
class Job:
    """Place (if `h` is None) or forecast the whole series of a long frame.

    Attributes
    ----------
    labels
        Columns, constant within a series, to copy beside its place.
    for_command
        Whether forecasts go on from the model's stored history, and come with their mean and with
        the parts of a compound id.
    all_times
        The distinct times of all partitions, where rows are events to be summed.
    table
        Gives the result for the model and a panel, where that is neither places nor forecasts.
    """

    model: Any
    h: int | None = None
    level: Sequence[float] | None = None
    X_df: Any = None
    labels: Sequence[str] = ()
    all_times: Any = None
    table: Callable[[Any, Panel], pd.DataFrame] | None = None
    for_command: bool = False

    def on_one_core(self) -> "Job":
        """The same job for a worker whose other cores are busy with other partitions."""
        model = copy.copy(self.model)
        model.n_jobs = 1
        return replace(self, model=model)

    def __call__(self, frame: pd.DataFrame | Panel) -> pd.DataFrame:
        table = self.with_statuses(frame)[0]
        return table if self.h is None else table.drop(columns="status")

    def with_statuses(self, frame: pd.DataFrame | Panel) -> tuple[pd.DataFrame, dict[str, int]]:
        """The result with a status column, and how many series or windows have each status."""
        panel = to_panel(frame, self.model.input_schema(), self.model.step_, self.all_times)
        if self.table is not None:
            table = rated = self.table(self.model, panel)
        elif self.h is None:
            table = rated = labelled(self.model.locate(panel), panel, self.labels)
        else:
            continues = self.for_command and self.model.history_ is not None
            whole = self.model.with_history(panel) if continues else panel
            point = "both" if self.for_command else "median"
            table = self.model.predict(
                self.h, df=whole, X_df=self.X_df, level=self.level, point=point
            )
            rated = self.model.status(whole)
            table = table.merge(rated, how="left")
            table = with_id_parts(table, panel) if self.for_command else table
        return table, rated["status"].value_counts().to_dict() if "status" in rated else {}


def shows_status(columns: Iterable[str], statuses: Iterable[str]) -> bool:
    """Whether a command's table keeps its status column.

    Forecasts have one only if it marks a fallback, since tools take it for one more model.
    """
    return "RIB" not in columns or not {"short", "empty"}.isdisjoint(statuses)


def refuse_joint(model: Any) -> None:
    if getattr(model, "joint", False) or getattr(model, "hierarchy", None) is not None:
        raise InputError(
            "A joint model, or one with totals, needs all series at once, so the data cannot be "
            "split into partitions. Fit without it, or forecast in memory."
        )


def with_id_parts(table: pd.DataFrame, *panels: Panel) -> pd.DataFrame:
    """Put the parts of a compound id beside it. A total has those that its series share."""
    names = [name for name in panels[0].id_parts if name in panels[0].static and name not in table]
    if not names:
        return table
    known = [
        panel.static.reindex(columns=names).set_axis(panel.ids.astype(str)) for panel in panels
    ]
    if panels[-1].schema.hierarchy is not None:
        from narrows.forecasting import Hierarchy  # A map has no need of the forecaster.

        totals = Hierarchy.of(panels[-1], panels[-1].schema.groupings)
        known.append(totals.columns.reindex(columns=names).set_axis(totals.ids))
    parts = pd.concat(known).groupby(level=0, sort=False).first()
    parts = parts.reindex(table.iloc[:, 0].astype(str)).set_axis(table.index)
    return pd.concat([table.iloc[:, :1], parts, table.iloc[:, 1:]], axis=1)


def labelled(places: pd.DataFrame, panel: Panel, labels: Sequence[str]) -> pd.DataFrame:
    """Join labels to a table of places by id. An answer whose name a label has makes way for it."""
    places = places.rename(columns={name: f"{name}_found" for name in _ANSWERS if name in labels})
    series = panel.ids.get_indexer(places[panel.schema.id_col])
    names = [name for name in labels if name not in places]
    return places.assign(**{name: panel.column(name).array.take(series) for name in names})
