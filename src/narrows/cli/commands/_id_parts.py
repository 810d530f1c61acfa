"""The parts of a compound id, as columns of a command's table."""

import pandas as pd

from narrows.data import Panel
from narrows.forecasting import Hierarchy


def with_id_parts(table: pd.DataFrame, read: Panel, whole: Panel | None = None) -> pd.DataFrame:
    """Put the parts of a compound id beside it. A total has those that its series share.

    `read` is what the files held, and `whole` what the table is of, if that is more.
    """
    names = [name for name in read.id_parts if name in read.static and name not in table]
    if not names:
        return table
    panels = [read] if whole is None else [read, whole]
    known = [panel.static.filter(names).set_axis(panel.ids.astype(str)) for panel in panels]
    if panels[-1].schema.hierarchy is not None:
        totals = Hierarchy.of(panels[-1], panels[-1].schema.groupings)
        known.append(totals.columns.filter(names).set_axis(totals.ids))
    parts = pd.concat(known).groupby(level=0, sort=False).first()
    parts = parts.reindex(table.iloc[:, 0].astype(str)).set_axis(table.index)
    return pd.concat([table.iloc[:, :1], parts, table.iloc[:, 1:]], axis=1)
