"""The checks of the random families pass an oracle and fail silly answers."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.families import FAMILIES, Forecast, draw_from, faults
from benchmarks.families.forecasters import fooled_forecast, oracle_forecast

N_DRAWS = 4


@pytest.fixture(params=FAMILIES)
def draws(request):
    return [draw_from(request.param, number, seed=1) for number in range(N_DRAWS)]


def test_the_oracle_is_right_and_the_fooled_are_wrong(draws):
    for draw in draws:
        assert faults(draw, oracle_forecast(draw)) == []
        assert faults(draw, fooled_forecast(draw))


def test_a_wide_interval_or_a_wild_mean_is_wrong(draws):
    draw = draws[0]
    right = oracle_forecast(draw)
    far = 20 * np.nanmax(np.abs(draw.values))
    assert "too wide" in faults(draw, right._replace(high80=right.high80 + far))
    assert "mean" in faults(draw, right._replace(mean=right.mean + far))


@pytest.mark.parametrize("family", ["pure_noise", "random_walk", "level_shift", "odd_day"])
def test_no_interval_is_wrong(family):
    draw = draw_from(family, 0)
    assert faults(draw, Forecast(*[oracle_forecast(draw).median] * 6)) == ["too sure"]


@pytest.mark.parametrize("family", ["partly_booked", "last_value_multiplied", "fresh_shift"])
def test_certainty_about_a_doubtful_history_is_wrong(family):
    for number in range(N_DRAWS):
        draw = draw_from(family, number)
        certain = fooled_forecast(replace(draw, fooled=draw.futures().mean(axis=0)))
        assert faults(draw, certain) == ["one reading"]


@pytest.mark.parametrize(
    ("family", "bound", "limit"),
    [
        ("true_ceiling", "high95", lambda draw: 1.1 * draw.ceiling),
        ("dead_product", "low95", lambda draw: -0.1 * draw.values.max()),
        ("growth_past_round_number", "high80", lambda draw: draw.false_ceiling),
    ],
)
def test_a_bound_on_the_wrong_side_of_a_limit_is_wrong(family, bound, limit):
    draw = draw_from(family, 0)
    wrong = oracle_forecast(draw)._replace(**{bound: np.full(draw.fooled.shape, limit(draw))})
    assert "limits" in faults(draw, wrong)


def test_a_draw_follows_from_its_seed_and_number():
    first = draw_from("unit_slip", 0).values
    assert np.array_equal(first, draw_from("unit_slip", 0).values)
    assert not np.array_equal(first, draw_from("unit_slip", 1).values)
    assert not np.array_equal(first, draw_from("unit_slip", 0, seed=1).values)
