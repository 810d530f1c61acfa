"""Which columns of a table of events say which series are meant."""

import pandas as pd

from narrows.data import InputError, Panel
from narrows.data.update import plainly, roughly
from narrows.forecasting.events._table import Selector
from narrows.io.names import id_rank, plain


def selectors_of(others: pd.DataFrame, panel: Panel) -> tuple[Selector, ...]:
    """`others` are the columns of text beside the event and its times. Remarks are passed over."""
    given: dict[str | None, pd.Series] = {}
    for name, values in others.items():
        if (values == "").all() or not _selects(str(name), values, panel):
            continue
        column = _static_column(str(name), panel)
        if column in given:
            raise InputError(
                f"events= has both {given[column].name!r} and {name!r} to say which series are "
                "meant. Keep one, with the series' ids in it."
            )
        given[column] = values
    if None in given and panel.schema.hierarchy is not None:
        _spell_out_totals(given, panel)
    return tuple(
        Selector(column, tuple(values), _needs_exact_spelling(panel, column))
        for column, values in given.items()
    )


def _selects(name: str, values: pd.Series, panel: Panel) -> bool:
    in_files = (panel.reading or {}).get("id_col") or ()
    known = [panel.schema.id_col, *panel.static, *in_files]
    if id_rank(name) or plain(name) in {plain(str(column)) for column in known}:
        return True
    return bool(roughly(pd.Index(values[values != ""].unique())).isin(roughly(panel.ids)).all())


def _static_column(name: str, panel: Panel) -> str | None:
    """The static column of that name, or None if `name` is to be compared with the ids."""
    for column in panel.static:
        if plain(str(column)) != plain(name):
            continue
        if column in (*panel.schema.kept, *panel.id_parts):
            return column
        if not plainly(pd.Index(panel.static[column])).equals(plainly(panel.ids)):
            raise InputError(
                f"events= picks series by {name!r}, which the model does not keep. Name that "
                "column in static_cols=, or give the series' ids."
            )
    return None


def _spell_out_totals(given: dict[str | None, pd.Series], panel: Panel) -> None:
    """Replace an id such as ``shop=North/item=tea`` by the values that the group's series share."""
    ids = given[None]
    blank = pd.Series("", ids.index, object)
    is_total = ids.str.casefold() == "total"
    for grouping in filter(None, panel.schema.groupings):
        groups = panel.static[grouping].drop_duplicates().astype(str)
        names = ["/".join(map("{}={}".format, grouping, key)) for key in groups.to_numpy()]
        by_name = groups.set_axis(pd.Index(names).str.casefold())
        meant = by_name[~by_name.index.duplicated()].reindex(ids.str.casefold()).set_axis(ids.index)
        is_group = meant[grouping[0]].notna()
        is_total |= is_group
        if is_group.any():
            for column in grouping:
                given[column] = meant[column].where(is_group, given.get(column, blank))
    given[None] = ids.where(~is_total, "")


def _needs_exact_spelling(panel: Panel, column: str | None) -> bool:
    labels = panel.ids if column is None else pd.Index(panel.static[column].dropna().unique())
    return roughly(labels).has_duplicates
