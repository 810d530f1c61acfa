"""Alerts on series that are shorter, longer or gappier than the fitted ones."""

import warnings
from functools import cache

import numpy as np
import pytest

from benchmarks.planted_hosts import hosts, hourly
from narrows import NarrowsWarning, SeriesMap

KINDS = ["backup", "long backup", "cpu", "office"]
# Hours since the first of two fitted weeks.
MONDAY, FRIDAY_EVENING, SATURDAY, SUNDAY = 336, 450, 456, 480
FAULTY = 4


@cache
def fleet(kind):
    values = hosts(kind, 40, 1_400, seed=len(kind))
    model = SeriesMap(n_steps=0, n_lags=0, n_clusters=1, random_state=0)
    return model.fit(hourly(values, 0, MONDAY)), values


def locate(kind, start, length, fault=lambda y: y):
    """The first few hosts get the fault."""
    model, values = fleet(kind)
    values = values.copy()
    some = np.s_[:FAULTY, start : start + length]
    values[some] = fault(values[some])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", NarrowsWarning)
        return model.locate(hourly(values, start, length))


def assert_only_the_faulty_alert(table, words=""):
    assert (table["severity"][:FAULTY] > 1).all()
    assert table["reason"][:FAULTY].str.startswith(words).all()
    assert (table["severity"][FAULTY:] > 1).sum() <= 2


@pytest.mark.parametrize("kind", KINDS)
def test_healthy_series_are_no_alerts_at_any_length(kind):
    spans = [(MONDAY, 24), (SATURDAY, 24), (FRIDAY_EVENING, 47), (MONDAY, 300), (MONDAY, 1_008)]
    for start, length in spans:
        assert (locate(kind, start, length)["severity"] > 1).sum() <= 2


@pytest.mark.parametrize("kind", ["backup", "office"])
@pytest.mark.parametrize("factor", [3, 1 / 3])
def test_a_known_series_that_changes_threefold_is_an_alert_at_any_length(kind, factor):
    for start, length in [(MONDAY, 24), (SATURDAY, 24), (MONDAY, 168)]:
        table = locate(kind, start, length, lambda y: factor * y)
        assert_only_the_faulty_alert(table, "higher level" if factor > 1 else "lower level")


def test_odd_behaviour_in_part_of_a_long_series_is_an_alert():
    hours = np.arange(1_008)
    tone = 1 + 0.2 * np.sin(2 * hours) * (hours < 336)
    assert_only_the_faulty_alert(locate("cpu", MONDAY, 1_008, lambda y: y * tone))


def test_a_spike_in_one_day_is_an_alert():
    spike = np.where(np.arange(24) == 12, 20, 1)
    assert_only_the_faulty_alert(locate("cpu", MONDAY, 24, lambda y: y * spike), "spikes of")


@pytest.mark.parametrize("kind", ["backup", "cpu", "office"])
def test_many_blanks_are_an_alert_where_the_fitted_series_have_none(kind):
    def blank(count):
        return lambda y: np.where(np.arange(168) < 168 - count, y, np.nan)

    assert_only_the_faulty_alert(locate(kind, MONDAY, 168, blank(60)), "36% of values are missing")
    assert (locate(kind, MONDAY, 168, blank(6))["severity"] > 1).sum() <= 2


def test_part_of_a_cycle_that_matters_gets_a_warning():
    model, values = fleet("office")
    with pytest.warns(NarrowsWarning, match="40 of 40 .* over the week.* 168 steps") as caught:
        model.locate(hourly(values, MONDAY, 24))
    assert caught[0].filename == __file__
    with warnings.catch_warnings():
        warnings.simplefilter("error", NarrowsWarning)
        model.locate(hourly(values, MONDAY, 168))
        model, values = fleet("cpu")
        model.locate(hourly(values, MONDAY, 24))


def test_a_day_of_zeros_is_a_dead_sensor_unless_that_day_is_always_closed():
    assert not (locate("shop", SUNDAY, 24)["severity"] > 1).any()
    assert_only_the_faulty_alert(locate("shop", MONDAY, 24, lambda y: 0 * y), "dead sensor")
