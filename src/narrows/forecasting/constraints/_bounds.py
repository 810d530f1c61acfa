"""The bounds that a user states, and what becomes of a history that breaks them."""

import warnings
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

from narrows.data import InputError, NarrowsWarning, Panel, owners
from narrows.forecasting._arrays import Floats

Side = float | Literal["auto"] | None

# A series is refused if most of its values, and at least this many, lie outside the bounds.
_FEWEST_REFUSED = 4


@dataclass(frozen=True)
class Bounds:
    """The option ``bounds``. A side is a number, None for no bound, or "auto"."""

    lower: Side = "auto"
    upper: Side = "auto"

    @classmethod
    def of(cls, option: Any) -> Self:
        """From the option, once it is checked. One word stands for both sides."""
        sides = (option, option) if option is None or isinstance(option, str) else option
        return cls(*map(_plain, sides))

    @property
    def lowest(self) -> float:
        """The lower bound if it is a number, and otherwise −∞."""
        return self.lower if isinstance(self.lower, float) else -np.inf

    @property
    def highest(self) -> float:
        return -self.negated().lowest

    @property
    def signed(self) -> bool:
        """Whether the user has said that values may be negative."""
        return self.lower != "auto" and self.lowest < 0

    def negated(self) -> Self:
        """The bounds of −y."""
        return type(self)(_negated(self.upper), _negated(self.lower))

    def of_totals(self) -> Self:
        """The bounds of a sum of series. All that it keeps of theirs is leave to pass 0."""
        lower: Side = None if self.signed else "auto"
        upper: Side = None if self.negated().signed else "auto"
        return type(self)(lower, upper)

    def clip(self, y: Floats) -> Floats:
        return y.clip(self.lowest, self.highest)

    def check(self, panel: Panel) -> None:
        """Refuse a series that lies mostly outside the bounds, and warn of other values that do."""
        y = panel.values[:, 0]
        rows = np.flatnonzero((y < self.lowest) | (y > self.highest))
        if not len(rows):
            return
        series = owners(panel.offsets)
        outside = np.bincount(series[rows], minlength=len(panel))
        counts = np.bincount(series, ~np.isnan(y), len(panel)).astype(np.int64)
        is_refused = (2 * outside > counts) & (outside >= _FEWEST_REFUSED)
        row = rows[np.argmax(is_refused[series[rows]])]
        one = series[row]
        name = panel.ids.tolist()[one]
        if is_refused[one]:
            raise InputError(
                f"Series {name!r} has {outside[one]:,} of its {counts[one]:,} values outside "
                f"bounds=, such as {y[row]:.12g}. Give bounds in the data's units that hold for "
                "every series, or leave that one out."
            )
        time = panel.stamps(series[[row]], row - panel.offsets[[one]])[0]
        warnings.warn(
            f"Series {name!r} has {y[row]:.12g} at {time}, which is outside bounds=. Every such "
            "value counts as the nearest bound, or as a blank if it is a rare return.",
            NarrowsWarning,
            stacklevel=4,
        )


def _plain(side: Any) -> Side:
    if side is None or side == "auto":
        return side
    return float(side) if np.isfinite(float(side)) else None


def _negated(side: Side) -> Side:
    return -side if isinstance(side, float) else side
