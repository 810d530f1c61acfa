"""The form in which covariates and the calendar hand their regressors over."""

from typing import NamedTuple

from numpy.typing import NDArray

from narrows.forecasting._arrays import Ints


class Term(NamedTuple):
    """Some columns of the regression.

    Attributes
    ----------
    effect, name
        The effect that users see, and which part of it this is.
    columns : (rows, k)
    smooth
        Whether the columns are alike, and shrunk together. Otherwise each answers for itself.
    variances : (rows, k) or None
        Of the columns, where their future is itself a forecast.
    """

    effect: str
    name: str
    columns: NDArray
    smooth: bool = False
    variances: NDArray | None = None


class Rows(NamedTuple):
    """The past and the future of some series, end to end.

    Attributes
    ----------
    series, positions, leads : (rows,)
        `leads` counts steps past the series' end, and is 0 within it.
    phases : (rows,)
        The place in the main season, from 0 to `bins` − 1.
    """

    series: Ints
    positions: Ints
    leads: Ints
    phases: Ints
    bins: int
