"""The Zurich sunspot record."""

from importlib.resources import files

import numpy as np
import pandas as pd


def sunspots() -> pd.DataFrame:
    """Load the 2,820 monthly mean sunspot numbers from 1749 to 1983.

    Collected by the Swiss Federal Observatory, Zurich, and printed in Andrews and Herzberg (1985).
    These are the values of R's ``sunspots`` data set, as pmdarima ships them.

    Returns
    -------
    pandas.DataFrame
        A long frame with columns ``unique_id``, ``ds`` and ``y``.
    """
    with files("narrows.datasets").joinpath("sunspots.txt").open() as file:
        values = np.loadtxt(file).ravel()
    months = pd.date_range("1749-01-01", periods=len(values), freq="MS")
    return pd.DataFrame({"unique_id": "sunspots", "ds": months, "y": values})
