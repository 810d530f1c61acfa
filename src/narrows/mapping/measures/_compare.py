"""The few measures in which a group of series, or one series, differs most from others."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import comb
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from narrows.mapping.measures._catalog import Catalog
from narrows.mapping.measures._measure import sizes


class Rules(NamedTuple):
    """What it takes for a difference to be spoken of. The page's lasso is given the same.

    Attributes
    ----------
    clauses
        The most that are made.
    size
        The least, as `sizes` gives it. This is a factor of 1.35.
    separation
        The share of pairs from the two groups that differ in that direction, less the share that
        differ in the other. It is also at least `errors` standard errors of a random group's,
        unless it is perfect and the group is one of at least `groups` that could be drawn.
    known
        The share of each group that must have a value.
    beside_first
        A further clause is at least this share as telling as the first.
    line_spread
        The members of a group have one line if its quartiles lie within this share of it.
    """

    clauses: int = 3
    size: float = 0.15
    separation: float = 0.55
    errors: float = 4
    groups: int = 5_000
    known: float = 0.75
    beside_first: float = 0.55
    line_spread: float = 0.03


RULES = Rules()
_ALL = slice(None)
# So many of the largest groups are tried as the one that another is compared with.
_RIVALS = 4
#: One series is sized against the distance from the median to this quantile of the others,
TAIL = 0.9
# and differs from this many such distances on, which is 2.8 deviations of a normal distribution,
_LEAST_EXCESS = 2.2
# and beyond doubt from this many.
_SURE_EXCESS = 5
# No such distance counts as less than this, on the scale of `Catalog.logs`.
_LEAST_REACH = 0.01


class Usual(NamedTuple):
    """What single series are compared with: `values`, and how far `logs` stray `below` and `above`.

    Each is (measures,), or has a row for each series.
    """

    who: str
    values: NDArray
    below: NDArray
    above: NDArray


@dataclass(frozen=True)
class Comparison:
    """Compares rows of a `Catalog.table`."""

    catalog: Catalog

    def logs(self, table: NDArray, columns: ArrayLike | slice = _ALL) -> NDArray:
        """Values on a scale of ratios, which turns linear below each measure's floor."""
        return np.arcsinh(table / self._knees[columns])  # type: ignore[index]

    def of_groups(self, table: NDArray, labels: NDArray, count: int) -> list[list[str]]:
        """The clauses that set each of `count` groups of rows apart from all other rows.

        A group that lies between others differs from no such whole. It is compared with one of
        the first few groups instead.
        """
        if not table.size:
            return [[] for _ in range(count)]
        ranks = _ranks(table)
        described = []
        for group in range(count):
            clauses = self._contrast(table, ranks, labels == group, "others")
            for other in range(min(count, _RIVALS) if count > 2 else 0):
                if not clauses and other != group:
                    both = np.isin(labels, [group, other])
                    inside = labels[both] == group
                    who = f"cluster {other} has"
                    clauses = self._contrast(table[both], _ranks(table[both]), inside, who)
            described.append(clauses)
        return described

    def _contrast(self, table: NDArray, ranks: NDArray, inside: NDArray, who: str) -> list[str]:
        known = ~np.isnan(table)
        low, ours, high = quantiles(table[inside], [0.25, 0.5, 0.75])
        (theirs,) = quantiles(table[~inside], [0.5])
        agreed = (high - low <= RULES.line_spread * ours) & (known[inside].mean(axis=0) > 0.5)
        scores = self._scores(ours, theirs, _separation(ranks, known, inside))
        lines = np.where(agreed, ours, np.nan)
        return [text for _, text in self.clauses(scores, ours, theirs, who, lines)]

    def usual(self, table: NDArray, who: str) -> Usual:
        low, middle, high = quantiles(table, [1 - TAIL, 0.5, TAIL])
        middle[np.mean(~np.isnan(table), axis=0) < RULES.known] = np.nan
        low, centre, high = self.logs(np.array([low, middle, high]))
        return Usual(who, middle, centre - low, high - centre)

    def of_series(self, table: NDArray, usual: Usual) -> NDArray:
        """How telling each measure of each row is; 0 unless it is well outside the usual."""
        change = self.logs(table) - self.logs(usual.values)
        reach = np.maximum(np.where(change > 0, usual.above, usual.below), _LEAST_REACH)
        excess = np.nan_to_num(change / reach)
        certainty = np.where(np.abs(excess) >= _LEAST_EXCESS, excess / _SURE_EXCESS, 0)
        return self._scores(table, usual.values, certainty.clip(-1, 1))

    def clauses(
        self, scores: NDArray, ours: NDArray, theirs: NDArray, who: str, lines: NDArray
    ) -> Iterator[tuple[int, str]]:
        """The position and words of the most telling measures, none covered by an earlier one."""
        measures = self.catalog.measures
        covered: set[str] = set()
        worth_naming = np.flatnonzero(scores > RULES.beside_first * scores.max(initial=0))
        made = 0
        for at in worth_naming[np.argsort(-scores[worth_naming], kind="stable")].tolist():
            measure = measures[at]
            if measure.topic in covered:
                continue
            covered |= {measure.topic, *measure.covers}
            line = lines[self.catalog.positions[measure.line]] if measure.line else np.nan
            yield at, measure.clause(float(ours[at]), float(theirs[at]), who, float(line))
            made += 1
            if made == RULES.clauses:
                return

    def _scores(self, ours: NDArray, theirs: NDArray, certainty: NDArray) -> NDArray:
        """`certainty` is from -1 to 1, by the direction of the difference, and 0 if in doubt."""
        measures = self.catalog.measures
        if not measures:
            return certainty
        size = sizes(measures, ours, theirs)
        direction = np.sign(ours - theirs)
        certainty = np.minimum(certainty * direction, certainty[..., self._supports] * direction)
        weights, lesser = np.transpose([(measure.weight, measure.lesser) for measure in measures])
        scores = weights * size * certainty * np.where(np.abs(ours) < np.abs(theirs), lesser, 1)
        return np.where((certainty > 0) & (size >= RULES.size), scores, 0)

    @cached_property
    def _knees(self) -> NDArray:
        """A band's share supports its amplitude, and so counts by ratio however small it is."""
        return np.array(
            [1e-12 if m.kind == "share" else m.floor or 1 for m in self.catalog.measures]
        )

    @cached_property
    def _supports(self) -> list[int]:
        return [self.catalog.positions[m.support or m.name] for m in self.catalog.measures]


def quantiles(table: NDArray, shares: Sequence[float]) -> NDArray:
    """Of each column's known values, (shares, columns). `np.nanquantile` is slow, and warns."""
    if not len(table):
        return np.full((len(shares), table.shape[1]), np.nan)
    ordered = np.sort(table, axis=0)
    places = np.outer(shares, np.maximum(np.sum(~np.isnan(table), axis=0) - 1, 0))
    low, high = (np.take_along_axis(ordered, f(places).astype(int), 0) for f in (np.floor, np.ceil))
    return low + (high - low) * (places % 1)


def _ranks(table: NDArray) -> NDArray:
    """How many known values of its column lie below each, with ties as a half; 0 for NaN."""
    return (pd.DataFrame(table).rank() - 1).fillna(0).to_numpy()


def _separation(ranks: NDArray, known: NDArray, inside: NDArray) -> NDArray:
    """Mann and Whitney's statistic for each column, from -1 to 1; 0 if it may be chance."""
    ours = known[inside].sum(axis=0)
    theirs = known[~inside].sum(axis=0)
    pairs = np.maximum(ours * theirs, 1)
    separation = 2 * (ranks[inside].sum(axis=0) - ours * (ours - 1) / 2) / pairs - 1
    needed = np.maximum(RULES.errors * np.sqrt((ours + theirs + 1) / 3 / pairs), RULES.separation)
    if comb(len(inside), min(inside.sum(), (~inside).sum(), 20)) >= RULES.groups:
        needed = np.minimum(needed, 1)
    measured = (ours >= RULES.known * inside.sum()) & (theirs >= RULES.known * (~inside).sum())
    return np.where(measured & (np.abs(separation) >= needed), separation, 0)
