"""The default forecaster is right on a few draws of each random family.

`benchmarks/forecast_families.py --families NAME --sheet FILE.png` shows the draws that fail.
"""

import pytest

from benchmarks.families import FAMILIES, draw_from, faults
from benchmarks.families.forecasters import narrows_forecast, same_in_other_units

N_DRAWS = 4
# Each family must be right in three quarters of its draws.
LEAST_RIGHT = 3


@pytest.mark.parametrize("family", FAMILIES)
def test_most_draws_are_right(family):
    draws = [draw_from(family, number) for number in range(N_DRAWS)]
    found = [faults(draw, narrows_forecast(draw)) for draw in draws]
    assert found.count([]) >= LEAST_RIGHT, found


@pytest.mark.parametrize("family", FAMILIES)
def test_a_change_of_units_changes_no_forecast(family):
    draw = draw_from(family, 0)
    assert same_in_other_units(draw, narrows_forecast(draw, max_steps=0), max_steps=0)
