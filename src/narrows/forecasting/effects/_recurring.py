"""Finding the days of the month or year, or near a holiday, on which a series is always odd.

A day passes two tests. Its mean score must be large beside its scatter, which one outlier cannot
achieve. And the ranks of its scores must be too extreme for chance, however heavy their tails.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from narrows.forecasting.days import Occurrences
from narrows.forecasting.effects._odd_days import OddDays

# In the mean of the series, normal noise passes the first test in this share of families.
_POOLED_CHANCE = 0.01
# In any one series, a day's mean score must stand this many standard errors out.
_OWN_EVIDENCE = 6.0
# The scatter of a day's scores is taken as the usual one, with the weight of this many values.
_PRIOR_VALUES = 2
# The share of the days that pass the test of ranks which may do so by chance.
_FALSE_DISCOVERIES = 0.1
# A day is left out if stronger ones cover at least this share of its occurrences.
_MOST_COVERED = 0.7
_MOST_DAYS = 32


class Family(NamedTuple):
    """Days that are tested together, and how often each must have occurred."""

    effect: str
    occurrences: Occurrences
    least_count: int = 2


def recurring_days(odd: OddDays, families: list[Family]) -> dict[str, tuple[int, ...]]:
    """For each family's effect, the codes of the days that recur. Earlier families win ties."""
    candidates = []
    for family in families:
        tried = max(len(np.unique(family.occurrences.codes)), 1)
        pooled = _evidence(odd.pooled, family, -ndtri(_POOLED_CHANCE / 2 / tried))
        own = _evidence(odd.own, family, _OWN_EVIDENCE)
        evidence = pd.concat([pooled, own]).groupby(level=0).max()
        candidates += [(strength, family, code) for code, strength in evidence.items()]

    chosen: dict[str, list[int]] = {family.effect: [] for family in families}
    seen = odd.pooled.dropna().index
    covered = np.zeros(0, np.int64)
    for _, family, code in sorted(candidates, key=lambda candidate: -candidate[0]):
        days = np.intersect1d(family.occurrences.days[family.occurrences.codes == code], seen)
        if np.isin(days, covered).mean() < _MOST_COVERED:
            chosen[family.effect].append(int(code))
            covered = np.union1d(covered, days)
    return {effect: tuple(sorted(codes[:_MOST_DAYS])) for effect, codes in chosen.items()}


def _evidence(scores: pd.DataFrame, family: Family, needed: float) -> pd.Series:
    """Each passing code's t statistic over that `needed`, in each column of `scores` it passes."""
    days, codes = family.occurrences
    by_code = scores.reindex(days).groupby(codes)
    counts = by_code.count()
    counts = counts.where(counts >= family.least_count)
    scatter = (_PRIOR_VALUES + (counts - 1) * by_code.var().fillna(0)) / (
        _PRIOR_VALUES + counts - 1
    )
    evidence = by_code.mean().abs() * np.sqrt(counts / scatter.clip(lower=1)) / needed

    normal_scores = ndtri((scores.rank() - 0.5) / scores.count())
    sums = normal_scores.reindex(days).groupby(codes).sum()
    chances = 2 * ndtr(-sums.abs() / np.sqrt(counts))
    passed = (evidence > 1) & (chances <= _discovery_threshold(chances))
    return evidence.where(passed).max(axis=1).dropna()


def _discovery_threshold(chances: pd.DataFrame) -> float:
    """The largest p-value that Benjamini and Hochberg's procedure accepts; −1 if there is none."""
    ordered = np.sort(chances.to_numpy(np.float64), axis=None)
    ordered = ordered[~np.isnan(ordered)]
    allowed = _FALSE_DISCOVERIES * np.arange(1, len(ordered) + 1) / max(len(ordered), 1)
    return float(ordered[ordered <= allowed].max(initial=-1))
