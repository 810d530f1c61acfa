"""Series that only sum up others, and would be counted twice."""

import re

import pandas as pd

from narrows.io import names
from narrows.io.inference._columns import Columns
from narrows.io.options import listing

# A total's name is looked for in this many rows at either end.
_END_ROWS = 50_000
# Its values are compared with the others' sum at about this many times.
_TIMES_COMPARED = 50
# It may miss that sum by this share, as published figures do.
_TOLERANCE = 0.005
# It has to agree at this share of the times. At the rest, a part may be blank or revised.
_AGREEING = 0.8
# Whole numbers count as rounded if they are this many times the count of parts. Smaller ones are
# counts, which an allowance of a half for each part would let agree by chance.
_ROUNDED_ABOVE = 10


def drop_totals(long: pd.DataFrame, channel: str, columns: Columns) -> pd.DataFrame:
    """Drop the series that are called a total or an average, and are that of the others."""
    totals = columns.options.totals
    if totals is None:
        totals = _find_totals(long, channel)
        columns.settle(totals=totals)
        if totals:
            columns.report.warnings.append(f"Skipped what only sums up others: {listing(totals)}")
    if not totals:
        return long
    return long[~long["unique_id"].astype(str).isin(totals)].reset_index(drop=True)


def _find_totals(long: pd.DataFrame, channel: str) -> tuple[str, ...]:
    # In a large table a total comes first, last, or with the others at each time.
    ends = pd.concat([long["unique_id"][:_END_ROWS], long["unique_id"][-_END_ROWS:]])
    if not any(map(re.compile(names.TOTAL).search, map(str, ends.unique().tolist()))):
        return ()
    times = long["ds"].unique()
    some = long[long["ds"].isin(times[:: len(times) // _TIMES_COMPARED + 1])]
    wide = some.groupby(["ds", some["unique_id"].astype(str)])[channel].first().unstack()
    called_total = wide.columns.str.contains(names.TOTAL)
    plain = wide.columns[~called_total]
    words = plain.to_series().str.findall(r"\w+").explode()
    series_with = words.groupby(words).groups
    totals = []
    for name in wide.columns[called_total]:
        # North/Total sums up the series of North, and Total/tea those of tea.
        members = plain
        for word in re.findall(r"\w+", re.sub(names.TOTAL, "", name)):
            members = members.intersection(series_with.get(word, members))
        own = wide[name].dropna()
        if _sums_up(own, wide.loc[own.index, members]):
            totals.append(name)
    return tuple(totals)


def _sums_up(total: pd.Series, parts: pd.DataFrame) -> bool:
    """Whether a series is the sum or the mean of some (times, parts)."""
    if not total.any():
        return False
    count = parts.shape[1]
    slack = _TOLERANCE * total.abs()
    if (total % 1 == 0).all() and total.abs().median() > _ROUNDED_ABOVE * count:
        slack = slack + count / 2
    summaries = [parts.sum(axis=1)]
    if count > 2:  # A mean temperature lies midway between a low and a high, and is data.
        summaries.append(parts.mean(axis=1))
    return any(((total - summary).abs() <= slack).mean() >= _AGREEING for summary in summaries)
