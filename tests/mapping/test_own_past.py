"""Alerts on gross faults, on a series' own past, and on channels that part from each other."""

import numpy as np
import pandas as pd
import pytest

import narrows
from benchmarks.planted_kinds import frame, pumps
from benchmarks.statements import faults

UNTRAINED = {"n_steps": 0, "n_lags": 0, "n_clusters": 1, "random_state": 0}
HOURS = np.arange(336)
TIMES = pd.date_range("2024-01-01", periods=672, freq="h")
# The first so many meters had outages while the map was fitted.
SOUND = slice(10, None)
FAULTS = {
    "zero 36% of the time": lambda y: y * (HOURS < 216),
    "unchanged for 24 hours": lambda y: np.where(HOURS >= 312, y[:, [312]], y),
    "spikes of": lambda y: y * np.where(HOURS == 100, 50, 1),
    "lower level": lambda y: y / 10,
    "higher level": lambda y: y * 4,
    "level shifts by": lambda y: y * np.where(HOURS < 216, 1, 0.1),
    "70% of values are missing": lambda y: np.where(HOURS < 100, y, np.nan),
}


def loads(seed, count=70):
    """Four weeks of meters of very different sizes, whose days peak at different hours."""
    rng = np.random.default_rng(seed)
    day = np.cos(2 * np.pi * (np.arange(672) - rng.normal(14, 2, (count, 1))) / 24)
    weekly = rng.lognormal(0, 0.05, (count, 4)).repeat(168, axis=1)
    shapes = (1 + rng.uniform(0.2, 0.6, (count, 1)) * day) * rng.lognormal(0, 0.07, day.shape)
    return rng.lognormal(4, 2, (count, 1)) * shapes * weekly


@pytest.fixture(scope="module", params=[0, 1])
def meters(request):
    past, later = np.split(loads(request.param), 2, axis=1)
    past[: SOUND.start, 150:270] = 0
    fitted = frame(past, TIMES[:336])
    return narrows.SeriesMap(**UNTRAINED).fit(fitted), fitted, later


@pytest.mark.parametrize("words", FAULTS)
def test_a_meters_fault_is_an_alert_whose_reason_leads_with_it(meters, words):
    model, _, later = meters
    table = model.locate(frame(FAULTS[words](later), TIMES[336:]))[SOUND]
    assert (table["severity"] > 1).all()
    assert table["reason"].str.startswith(words).mean() > 0.9


def test_reasons_about_the_past_are_true_also_after_saving(meters, tmp_path):
    model, fitted, later = meters
    model.save(tmp_path / "model")
    faulty = np.vstack([fault(later)[[10 + at]] for at, fault in enumerate(FAULTS.values())])
    new = frame(np.vstack([later[:10], faulty]), TIMES[336:])
    pd.testing.assert_frame_equal(narrows.load(tmp_path / "model").locate(new), model.locate(new))
    checked = list(faults(model, fitted, new))
    assert any("before" in clause for clause, _ in checked)
    assert [found for found in checked if found[1]] == []


def test_healthy_meters_are_no_alerts_under_their_own_ids_or_each_others(meters):
    model, _, later = meters
    for values in (later, later[::-1]):
        assert (model.locate(frame(values, TIMES[336:]))["severity"][SOUND] > 1).sum() <= 1


def test_one_meter_alone_is_judged_by_its_past_and_a_stranger_is_not(meters):
    model, fitted, later = meters
    new = frame(later / 10, TIMES[336:]).query("unique_id == 's30'")
    copy = fitted.query("unique_id == 's30'")
    assert "before" in model.locate(new)["reason"][0]
    assert "before" in model.locate(copy.assign(y=copy["y"] / 10))["reason"][0]
    assert model.locate(copy)["severity"][0] < 1
    assert model.locate(new.assign(unique_id="new"))["severity"][0] < 1


def test_zeros_are_no_fault_in_series_that_always_had_them():
    rates = np.geomspace(0.1, 5, 80)[:, None]
    past, later = np.random.default_rng(0).poisson(rates, (2, 80, 120)).astype(float)
    model = narrows.SeriesMap(**UNTRAINED).fit(frame(past))
    assert (model.locate(frame(later))["severity"] > 1).sum() <= 2


@pytest.mark.parametrize("lost", [HOURS >= 120, HOURS < 216, (HOURS + 12) % 48 >= 20])
def test_a_series_that_is_mostly_missing_is_not_ok(meters, lost):
    model, _, later = meters
    table = model.locate(frame(np.where([lost, HOURS < 30], np.nan, later[:2]), TIMES[336:]))
    assert table["status"].tolist() == ["mostly missing", "ok"]
    assert table["z1"].notna().all()
    assert "of values are missing" in table["reason"][0]


def test_blanks_at_the_end_of_a_row_are_padding_and_blank_rows_are_not(fitted, ringing):
    padded = np.where(np.arange(300) < 100, ringing(3), np.nan)
    for data in (padded, pd.DataFrame(padded, ["a", "b", "c"])):
        assert (fitted.locate(data)["status"] == "ok").all()
    assert (fitted.locate(frame(padded))["status"] == "mostly missing").all()


@pytest.mark.parametrize("channels", [["load"], []])
def test_each_channel_is_judged_given_the_others(channels):
    model = narrows.SeriesMap(target_col=[*channels, "temperature", "vibration"], **UNTRAINED)
    model.fit(pumps(60, 0))
    assert (model.locate(pumps(100, 1))["severity"] > 1).sum() <= 3
    faulty = {"temperature: higher level": {"heat": 25}, "vibration: ": {"shake": 3}}
    for words, fault in faulty.items():
        table = model.locate(pumps(40, 2, **fault))
        assert (table["severity"] > 1).mean() >= 0.95
        # Of two channels, nothing says which is at fault.
        first = table["reason"].str.split("; ").str[0] if channels else table["reason"]
        assert first.str.contains(words).mean() > 0.85
