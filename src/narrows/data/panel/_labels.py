"""Labels that are given by id."""

import pandas as pd

from narrows.errors import InputError


def once_each(labels: pd.Series, source: str) -> pd.Series:
    """Labels with each id once. Ids are compared as text, so that 7 and "7" agree."""
    pairs = pd.DataFrame({"id": labels.index.astype(str), "label": labels.array})
    distinct = ~pairs.duplicated().to_numpy()
    if len(twice := labels.index[distinct & pairs["id"].duplicated().to_numpy()]):
        raise InputError(f"{source} gives the id {twice.tolist()[0]!r} two different labels.")
    return labels[distinct]
