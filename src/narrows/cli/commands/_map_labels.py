"""Labels in `narrows map`: reading, filling, keeping and suggesting them."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from narrows.cli._terminal import say
from narrows.cli.commands._map_table import MapTable
from narrows.cli.pipeline import read_side_file
from narrows.data import InputError, Panel, once_each
from narrows.mapping import LabelSpreader, SeriesMap, fitted_map, not_blank

# This many suggestions are named in the terminal.
_LISTED = 30
# A column with no blanks holds classes, and not names, if each has this many series on average.
_LEAST_PER_CLASS = 2


def with_labels(panel: Panel, path: Path, name: str, encoding: str | None) -> Panel:
    """Give the series the labels in a file such as a page exports; the others get blanks."""
    table = read_side_file(path, {"time_col": [], "keep": "label", "encoding": encoding})
    if not {"unique_id", "label"} <= set(table):
        raise InputError(f"{path} needs a column of ids, and one named 'label'.")
    labels = once_each(table.set_index("unique_id")["label"].dropna(), str(path)).convert_dtypes()
    rows = labels.index.astype(str).get_indexer(panel.ids.astype(str))
    if unknown := len(labels) - np.count_nonzero(rows >= 0):
        if unknown == len(labels):
            raise InputError(f"{path} labels none of these series, such as {panel.ids[0]!r}.")
        say(f"Skipped {unknown:,} ids of {path} that are not in the data")
    label = labels.array.take(rows, allow_fill=True)
    return replace(panel, static=panel.static.assign(**{name: label}))


def saved_name(model: SeriesMap) -> str | None:
    """What the labels that a model keeps are called."""
    labels = fitted_map(model).labels
    return None if labels is None else str(labels.name)


def saved_labels_job(model: SeriesMap) -> MapTable:
    """The job for data without labels, which predicts them if the model keeps any."""
    name = saved_name(model)
    if name is None:
        return MapTable(model=model)
    return MapTable(model=model, label=name, spreader=fitted_map(model).own_spreader, read=False)


def spreader_for(model: SeriesMap, placed: Any, name: str, required: bool) -> LabelSpreader | None:
    """What fills the blanks of a column, from its labels and any saved ones of that name.

    If its values are no classes, that is said, or is an error where filling is `required`.
    """
    column = placed.points.source.column(name)
    known = not_blank(column)
    if len(known) == len(column):
        return None
    try:
        if _are_measured(known):
            raise InputError("labels must be classes, and these are numbers with fractions.")
        spreader = fitted_map(model).spreader(placed, name, with_own=saved_name(model) == name)
    except InputError as error:
        if required:
            raise
        say(f"Left the blanks of {name!r} as they are: {error}")
        return None
    say(f"Filled the blanks of {name!r} from {len(known):,} labelled series")
    return spreader


def keep_labels(model: SeriesMap, panel: Panel, name: str) -> None:
    """Have a model that was just fitted on `panel` keep a column, if that holds classes."""
    known = not_blank(panel.column(name).set_axis(panel.ids))
    are_names = len(known) == len(panel) and known.nunique() * _LEAST_PER_CLASS > len(known)
    if not (are_names or _are_measured(known)):
        with suppress(InputError):  # Too few or too many classes, which can still colour the map.
            model.set_labels(known.rename(name))


def add_labels(model: SeriesMap, placed: Any, name: str) -> None:
    """Add a column's labels to those of that name which a saved model keeps."""
    points = placed.points
    column = points.source.column(name).iloc[points.series].reset_index(drop=True)
    known = not_blank(column.iloc[points.usable])
    matches = placed.matches[known.index]
    if (matches < 0).any():
        stranger = points.source.ids[points.series[known.index[matches < 0]]].tolist()[0]
        raise InputError(
            f"A model keeps labels only for the series that it was fitted on, and {stranger!r} is "
            "not one. Leave out --save, or fit again without --model."
        )
    labels = known.set_axis(model.ids_[matches])
    if saved_name(model) == name:
        labels = pd.concat([labels, fitted_map(model).labels])
    model.set_labels(labels[~labels.index.duplicated()].rename(name))


def say_unlabelled(table: pd.DataFrame, job: MapTable) -> None:
    if job.spreader is not None and (
        count := np.sum(table["confidence"].isna() & table["z1"].notna())
    ):
        say(f"{count:,} of {len(table):,} are like no class, and have no {job.label}")


def with_suggestions(table: pd.DataFrame, job: MapTable, placed: Any, count: int) -> pd.DataFrame:
    """Add the column ``suggested``: 1 for the series most worth labelling, and so on."""
    points = placed.points
    ids = fitted_map(job.model).suggest_among(placed, job.spreader, count)
    if job.spreader is None and job.label is not None:
        labelled = not_blank(points.source.column(job.label).set_axis(points.source.ids))
        ids = ids[~ids.isin(labelled.index)]
    listed = ", ".join(map(repr, ids[:_LISTED].tolist())) + (", ..." if len(ids) > _LISTED else "")
    say(f"Label these next: {listed}" if len(ids) else "No series is left to label")
    ranks = pd.Series(ids.get_indexer(points.source.ids[points.series]) + 1, dtype="Int64")
    return table.assign(suggested=ranks.mask(ranks == 0).array)


def _are_measured(known: pd.Series) -> bool:
    return known.dtype.kind == "f" and bool((known % 1).any())
