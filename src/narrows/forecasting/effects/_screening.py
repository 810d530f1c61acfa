"""A first guess at the outliers, which needs no filter and so cannot be misled by them."""

import numpy as np
import pandas as pd

from narrows.data import owners
from narrows.forecasting._arrays import Floats
from narrows.forecasting.effects._likelihood import Data

# The steps whose median stands for the level.
_WINDOW = 7
# A value is suspect beyond this many times this quantile of the series' distances.
_SUSPECT = 4
_QUANTILE = 0.75


def first_weights(data: Data, coefficients: Floats) -> Floats:
    """Weights (rows,) that are small where a value, less its effects, is far from its neighbours.

    A value that is repeated a season earlier or later is not far. A blank has weight 0.
    """
    y = pd.Series(data.without_effects(coefficients))
    series = owners(data.offsets)
    by_series = y.groupby(series)
    level = by_series.rolling(_WINDOW, center=True, min_periods=1).median().to_numpy()
    distances = (y - level).abs()
    limits = _SUSPECT * distances.where(distances > 0).groupby(series).transform(
        "quantile", _QUANTILE
    )
    for shift in (-data.season, data.season):
        distances = np.fmin(distances, by_series.diff(shift).abs())
    weights = np.where(distances > limits, (limits / distances) ** 2, 1.0)
    # A filter starts from its first value whatever the weight, so a suspect one is left out.
    is_first = y.notna().groupby(series).cumsum() == 1
    return np.where(y.isna() | (is_first & (weights < 1)), 0.0, weights)
