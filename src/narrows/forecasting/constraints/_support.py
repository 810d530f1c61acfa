"""The values that a series can take: as the user states, or else as its history shows."""

from collections.abc import Collection
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from narrows.data import owners
from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting.constraints._bounds import Bounds
from narrows.forecasting.constraints._ceilings import find_ceilings
from narrows.forecasting.distribution import Marginals


class Support(NamedTuple):
    """What each series can take, once it is multiplied by its `sign`. All are (series,).

    Attributes
    ----------
    sign
        −1 for costs, which every stage sees negated, and otherwise 1.
    signed
        Whether the series may be negative even from an origin before which it never was.
    whole
        Whether it holds whole numbers only.
    """

    sign: Floats
    floor: Floats
    ceiling: Floats
    signed: NDArray[np.bool_]
    whole: NDArray[np.bool_]

    @classmethod
    def of(
        cls,
        y: Floats,
        offsets: Ints,
        sign: Floats,
        bounds: Bounds,
        seasons: Collection[int],
        new_may_be_negative: bool,
    ) -> Self:
        """The support of the values `y`, as `read_signs` gives them with each series' `sign`."""
        series = owners(offsets)
        y = sign[series] * y
        counts = np.bincount(series, ~np.isnan(y), len(sign))
        has_negative = np.bincount(series, y < 0, len(sign)) > 0
        has_fraction = np.bincount(series, y % 1 > 0, len(sign)) > 0
        whole = (counts > 1) & ~has_fraction
        floor = np.where(np.where(counts > 0, has_negative, new_may_be_negative), -np.inf, 0)
        ceiling = find_ceilings(y, offsets, seasons)
        signed = np.zeros(len(sign), bool)
        for chosen, stated in ((sign > 0, bounds), (sign < 0, bounds.negated())):
            signed[chosen] = stated.signed
            if stated.lower != "auto":
                floor[chosen] = stated.lowest
            if stated.upper != "auto":
                ceiling[chosen] = stated.highest
        floor = np.where(whole, np.ceil(floor), floor)
        ceiling = np.where(whole, np.floor(ceiling), ceiling)
        return cls(sign, floor, ceiling, signed, whole)

    def with_first_sale(self, y: Floats, offsets: Ints, first_sale: float) -> Self:
        """Zeros alone do not show whole numbers, where others' first sales were fractions.

        `first_sale` is their median, which of whole numbers may end in a half.
        """
        has_sold = np.bincount(owners(offsets), abs(y) > 0, len(self.sign)) > 0
        return self._replace(whole=self.whole & (has_sold | (2 * first_sale % 1 == 0)))

    def as_kept(self) -> Self:
        """The same support, for stages that see costs as the negative numbers they are kept as."""
        is_cost = self.sign < 0
        return self._replace(
            sign=np.ones(len(is_cost)),
            floor=np.where(is_cost, -self.ceiling, self.floor),
            ceiling=np.where(is_cost, -self.floor, self.ceiling),
        )

    def bound(self, forecasts: Marginals, series: Ints) -> Marginals:
        """`forecasts` (queries,) of `series`, held to what each can take, and with its sign."""
        floor = self.floor[series]
        ceiling = self.ceiling[series]
        return forecasts._replace(
            zero=np.where((floor <= 0) & (ceiling >= 0), forecasts.zero, 0),
            floor=floor,
            ceiling=ceiling,
            whole=self.whole[series],
            sign=self.sign[series],
        )
