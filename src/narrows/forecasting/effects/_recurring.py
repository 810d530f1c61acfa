"""Finding the days of the month or year, or near a holiday, on which a series is always odd.

A day passes two tests. Its mean score must be large beside its scatter, which one outlier cannot
achieve. And the ranks of its scores must be too extreme for chance, however heavy their tails.
"""

from collections.abc import Iterator
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from narrows.forecasting._arrays import Floats, Ints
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
# Or if the mean score of its other occurrences is under this share of the mean of all.
_LEAST_REMAINING = 0.5
_MOST_DAYS = 32


class Family(NamedTuple):
    """Days that are tested together, and how often each must have occurred."""

    effect: str
    occurrences: Occurrences
    least_count: int = 2


class _Candidate(NamedTuple):
    """A code that passed, with its days and their scores in the series that shows it best."""

    evidence: float
    effect: str
    code: int
    days: Ints
    scores: Floats


def recurring_days(odd: OddDays, families: list[Family]) -> dict[str, tuple[int, ...]]:
    """For each family's effect, the codes of the days that recur. Earlier families win ties."""
    seen = odd.pooled.dropna().index
    candidates = [found for family in families for found in _candidates(odd, family, seen)]
    candidates.sort(key=lambda candidate: -candidate.evidence)
    chosen: dict[str, list[int]] = {family.effect: [] for family in families}
    for candidate in _without_overlap(_strongest(candidates), candidates):
        chosen[candidate.effect].append(candidate.code)
    return {effect: tuple(sorted(codes[:_MOST_DAYS])) for effect, codes in chosen.items()}


def _candidates(odd: OddDays, family: Family, seen: pd.Index) -> Iterator[_Candidate]:
    all_days, codes = family.occurrences
    tried = max(len(np.unique(codes)), 1)
    pooled = _evidence(odd.pooled, family, -ndtri(_POOLED_CHANCE / 2 / tried))
    own = _evidence(odd.own, family, _OWN_EVIDENCE)
    evidence = pd.concat([pooled, own], axis=1).dropna(how="all")
    for code, row in zip(evidence.index, evidence.to_numpy(np.float64), strict=True):
        best = int(np.nanargmax(row))
        scores = odd.own.iloc[:, best - 1] if best else odd.pooled.iloc[:, 0]
        days = np.intersect1d(all_days[codes == code], seen)
        yield _Candidate(
            row[best], family.effect, int(code), days, scores[days].fillna(0).to_numpy()
        )


def _strongest(candidates: list[_Candidate]) -> list[_Candidate]:
    """Those that are odd on days which no stronger one accounts for."""
    taken = []
    covered = np.zeros(0, np.int64)
    for candidate in candidates:
        is_covered = np.isin(candidate.days, covered)
        if is_covered.mean() >= _MOST_COVERED:
            continue
        if candidate.scores[~is_covered].mean() / candidate.scores.mean() >= _LEAST_REMAINING:
            taken.append(candidate)
            covered = np.union1d(covered, candidate.days)
    return taken


def _without_overlap(taken: list[_Candidate], candidates: list[_Candidate]) -> list[_Candidate]:
    """As few `candidates` or fewer that have each of the days of `taken` once, if there are such.

    A run of days can be counted from a month's start or from its end, and a mixture of the two
    counts some days twice.
    """
    if len(taken) < 2:
        return taken
    days, counts = np.unique(np.concatenate([one.days for one in taken]), return_counts=True)
    if counts.max() == 1:
        return taken

    from scipy.optimize import LinearConstraint, milp

    inside = [one for one in candidates if np.isin(one.days, days).all()]
    has_day = np.column_stack([np.isin(days, one.days) for one in inside])
    once = LinearConstraint(has_day, lb=1, ub=1)
    fewest = milp(np.ones(len(inside)), constraints=once, integrality=1, bounds=(0, 1))
    if not fewest.success or round(fewest.fun) > len(taken):
        return taken
    return list(compress(inside, fewest.x.round()))


def _evidence(scores: pd.DataFrame, family: Family, needed: float) -> pd.DataFrame:
    """Each code's t statistic over that `needed`, as (codes, series); NaN unless it passes."""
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
    return evidence.where(passed)


def _discovery_threshold(chances: pd.DataFrame) -> float:
    """The largest p-value that Benjamini and Hochberg's procedure accepts; −1 if there is none."""
    ordered = np.sort(chances.to_numpy(np.float64), axis=None)
    ordered = ordered[~np.isnan(ordered)]
    allowed = _FALSE_DISCOVERIES * np.arange(1, len(ordered) + 1) / max(len(ordered), 1)
    return float(ordered[ordered <= allowed].max(initial=-1))
