"""Terms side by side, as the regression reads them."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting.effects._terms import Term


class Design(NamedTuple):
    """The regressors of some rows.

    Attributes
    ----------
    x, variances : (rows, columns)
        The regressors, and their variances where they are themselves forecasts.
    names, groups : (columns,)
        The name of each column, and the number of the prior variance that it takes.
    refines, needed, largest_variance, unfitted : (columns,)
        As in `Term`.
    shares : (columns, effects)
        How much of each column is credited to each effect. A row adds up to 1.
    """

    x: Floats
    variances: Floats
    names: list[str]
    groups: Ints
    refines: NDArray[np.bool_]
    needed: Floats
    largest_variance: Floats
    unfitted: NDArray[np.bool_]
    shares: Floats

    @classmethod
    def of(cls, credited: list[tuple[Term, list[int]]], rows: int, effects: int) -> Self:
        """The design of terms, each with the effects that share it equally."""
        names = [name for term, _ in credited for name in term.column_names]
        x = np.empty((rows, len(names)))
        variances = np.zeros(x.shape)
        shares = np.zeros((len(names), effects))
        opens_group = np.zeros(len(names), bool)
        start = 0
        for term, owners in credited:
            columns = slice(start, start + term.width)
            x[:, columns] = term.columns
            if term.variances is not None:
                variances[:, columns] = term.variances
            shares[columns, owners] = 1 / len(owners)
            opens_group[columns] = np.arange(term.width) == 0 if term.refines else True
            start = columns.stop

        def each_column(field: str, dtype: type) -> NDArray:
            values: NDArray = np.array([getattr(term, field) for term, _ in credited], dtype)
            return values.repeat([term.width for term, _ in credited])

        return cls(
            x=x,
            variances=variances,
            names=names,
            groups=opens_group.cumsum() - 1,
            refines=each_column("refines", bool),
            needed=each_column("needed", float),
            largest_variance=each_column("largest_variance", float),
            unfitted=each_column("unfitted", bool),
            shares=shares,
        )

    def only(self, columns: NDArray[np.bool_]) -> Self:
        """The design of some of its columns."""
        by_column = ("groups", "refines", "needed", "largest_variance", "unfitted", "shares")
        return self._replace(
            x=self.x[:, columns],
            variances=self.variances[:, columns],
            names=list(compress(self.names, columns)),
            **{field: getattr(self, field)[columns] for field in by_column},
        )

    def places_in(self, names: Sequence[str]) -> Ints:
        """The place of each column among `names`, or −1.

        A covariate may be called what a part of the calendar is, so equal names go by their order.
        """
        places = {name: place for place, name in enumerate(_numbered(names))}
        return np.array([places.get(name, -1) for name in _numbered(self.names)], np.int64)


def _numbered(names: Sequence[str]) -> list[tuple[str, int]]:
    """Each name, with how often it has come so far."""
    counts: Counter[str] = Counter()
    numbered = []
    for name in names:
        counts[name] += 1
        numbered.append((name, counts[name]))
    return numbered
