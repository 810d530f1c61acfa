"""Totals line series up in time, which must not take memory for years that no series has."""

import pandas as pd
import pytest

from narrows import InputError
from narrows.data import to_panel
from narrows.forecasting.features import lined_up


def starting(*years):
    parts = [
        pd.DataFrame({"unique_id": at, "ds": pd.date_range(year, periods=9, freq="h"), "y": 1.0})
        for at, year in enumerate(years)
    ]
    return to_panel(pd.concat(parts))


@pytest.mark.parametrize("year", ["1970", "2099"])
def test_a_series_from_another_era_is_named(year):
    with pytest.raises(InputError, match=f"Series 1 starts at {year}"):
        lined_up(starting("2025", year, "2025"))


def test_a_series_that_ended_last_year_is_padded():
    assert set(lined_up(starting("2025", "2024", "2025")).lengths) == {366 * 24 + 9}
