"""The simple forecast, on series whose future is known."""

import numpy as np
import pytest

from narrows.data import to_panel
from narrows.forecasting.smoothing import smoothed


@pytest.mark.parametrize("blanks", [0, 3])
def test_a_line_with_a_season_is_carried_on_past_blanks(long, blanks):
    steps = np.arange(108)
    y = 0.5 * steps + np.tile([4, -1, 0, -3], 27)
    past = np.where(steps[:100] < 100 - blanks, y[:100], np.nan)
    means, deviations = smoothed(to_panel(long([past])), 4, 8)
    np.testing.assert_allclose(means[0], y[100:], atol=0.3)
    assert (np.diff(deviations[0]) > 0).all()


def test_noise_gets_its_mean_and_its_deviation():
    means, deviations = smoothed(to_panel(np.random.default_rng(0).normal(5, 2, (50, 200))), 1, 1)
    assert np.abs(means - 5).mean() < 0.5
    assert deviations.mean() == pytest.approx(2, rel=0.1)


def test_a_series_with_no_value_borrows_none_from_its_neighbours(long):
    means, deviations = smoothed(to_panel(long([[3, 3], [np.nan, np.nan], [np.nan, -7]])), 1, 2)
    np.testing.assert_array_equal(means, [[3, 3], [0, 0], [-7, -7]])
    np.testing.assert_array_equal(deviations, [[0, 0], [0, 0], [7, 7]])
