"""The time axis: every grid is found, continued and never guessed."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from narrows.data import InputError, Schema, Step, to_panel

FREQUENCIES = ["250ms", "5min", "h", "D", "2D", "W-WED", "B", "SMS", "SME", "MS", "ME", "BMS"]
FREQUENCIES += ["BME", "QS-FEB", "QE", "YS", "YE-JUN"]


def long(times, name="a"):
    return pd.DataFrame({"unique_id": name, "ds": times, "y": np.arange(len(times), dtype=float)})


def all_stamps(panel, extra=0):
    return list(panel.stamps(0, np.arange(panel.lengths[0] + extra)))


@pytest.mark.parametrize("freq", FREQUENCIES)
@given(
    day=st.integers(-20_000, 15_000),
    zone=st.sampled_from([None, "UTC", "Europe/Berlin", "Asia/Kolkata"]),
    unit=st.sampled_from(["ms", "us", "ns"]),
    absent=st.sets(st.integers(1, 38), max_size=5),
)
def test_grids_agree_with_pandas(freq, day, zone, unit, absent):
    start = pd.Timestamp("1990-01-01" if zone else "1970-01-01") + pd.Timedelta(
        days=day % 9000 if zone else day
    )
    full = pd.date_range(start, periods=55, freq=freq, tz=zone, unit=unit)
    panel = to_panel(long(full[:40].delete(list(absent))))
    assert panel.step == Step.parse(freq, "freq")
    assert all_stamps(panel, 15) == list(full)
    assert panel.stamps(0, 0).dtype == full.dtype
    assert set(np.flatnonzero(np.isnan(panel.values))) == absent
    assert all_stamps(panel.cut([0], 7, 20), 3) == list(full[7:23])


@pytest.mark.parametrize("day", [1, 15, 28, 29, 30, 31])
def test_months_keep_their_anchor_through_february(day):
    full = [pd.Timestamp(2020, 1, day) + pd.DateOffset(months=k) for k in range(52)]
    assert all_stamps(to_panel(long(full[1:26])), 26) == full[1:]


def test_series_keep_anchors_of_their_own():
    parts = [long(pd.date_range("2020", periods=24, freq=f), f) for f in ("MS", "ME")]
    panel = to_panel(pd.concat(parts))
    assert list(panel.stamps([0, 1], 25)) == [
        pd.Timestamp("2022-02-01"),
        pd.Timestamp("2022-02-28"),
    ]
    assert panel.ticks[0] == panel.ticks[1]


@pytest.mark.parametrize(("start", "freq"), [("2023-10-28", "h"), ("2023-03-01", "D")])
def test_clock_changes(start, freq):
    full = pd.date_range(start, periods=60, freq=freq, tz="Europe/Berlin")
    for known in (10, 50):
        assert all_stamps(to_panel(long(full[:known])), 60 - known) == list(full)


def test_utc_midnights_shown_in_a_local_zone_are_daily():
    full = pd.date_range("2023-03-01", periods=60, tz="UTC").tz_convert("Europe/Berlin")
    assert all_stamps(to_panel(long(full[:50]), like=Step("day", 1)), 10) == list(full)


def test_a_stated_frequency_must_agree():
    frame = long(pd.date_range("2020", periods=30, freq="MS"))
    assert to_panel(frame, Schema(freq="MS")).step == Step("month", 1)
    for wrong in ("D", "h", "QS", "B", "ME", 2):
        with pytest.raises(InputError, match="contradicts"):
            to_panel(frame, Schema(freq=wrong))


@pytest.mark.parametrize(
    ("actual", "loose", "wrong"),
    [("W-WED", "W", "W-MON"), ("QS-FEB", "QS", "QS-JAN"), ("YE-JUN", "YE", "YS")],
)
def test_a_stated_anchor_must_agree(actual, loose, wrong):
    frame = long(pd.date_range("2020", periods=30, freq=actual))
    assert to_panel(frame, Schema(freq=loose)).step == to_panel(frame, Schema(freq=actual)).step
    with pytest.raises(InputError, match="contradicts"):
        to_panel(frame, Schema(freq=wrong))


def test_a_mostly_empty_grid_must_be_stated():
    frame = long(np.cumsum(np.random.default_rng(0).integers(1, 20, 200)))
    with pytest.raises(InputError, match=r"uneven.*freq="):
        to_panel(frame)
    assert to_panel(frame, Schema(freq=1)).lengths[0] == np.ptp(frame["ds"]) + 1


@pytest.mark.parametrize("freq", ["2min", "h", "D"])
def test_another_step_than_the_models_is_refused(freq):
    frame = long(pd.date_range("2020", periods=300, freq=freq))
    with pytest.raises(InputError, match=f"30 min.*{Step.parse(freq, '')}.*resample="):
        to_panel(frame, like=Step.parse("30min", ""))


def test_the_models_step_settles_what_a_few_rows_cannot():
    week = pd.date_range("2024-01-01", periods=5)
    assert to_panel(long(week), like=Step("business", 1)).stamps(0, 5)[0].day == 8
    assert to_panel(long(week[[0, 2]]), like=Step("day", 1)).lengths[0] == 3
    assert to_panel(long(week[:1]), like=Step("month", 1)).stamps(0, 1)[0].month == 2


@pytest.mark.parametrize("steps", [("h", "D"), ("2min", "3min"), ("D", "MS"), ("MS", "QS")])
def test_mixed_steps_are_refused(steps):
    frame = pd.concat(long(pd.date_range("2020", periods=40, freq=f), f) for f in steps)
    with pytest.raises(InputError, match=r"different steps.*resample="):
        to_panel(frame)


@pytest.mark.parametrize("seed", range(5))
def test_uneven_times_are_refused(seed):
    rng = np.random.default_rng(seed)
    scattered = np.sort(rng.uniform(0, 500, 200))
    nightly = np.flatnonzero(rng.random(300) < 0.7) + rng.uniform(0, 0.25)
    nightly += rng.uniform(0, 0.25, len(nightly))
    for days in (scattered, nightly):
        for times in (days, pd.to_datetime(days, unit="D").floor("s")):
            with pytest.raises(InputError, match=r"resample=.*fold=True"):
                to_panel(long(times))


def test_a_drifting_clock_goes_onto_its_cadence():
    cadences = np.delete(np.arange(3000), np.r_[100:140, 2000])
    times = 500 + 0.0204 * cadences + 0.002 * np.sin(cadences / 900)
    panel = to_panel(long(times))
    assert np.array_equal(np.flatnonzero(~np.isnan(panel.values)), cadences)
    assert np.array_equal(panel.stamps(0, cadences), times)
    assert panel.stamps(0, 3009)[0] == pytest.approx(times[-1] + 0.204, abs=1e-4)


def test_a_jittery_logger_goes_onto_its_cadence():
    jitter = pd.to_timedelta(np.random.default_rng(0).integers(0, 3, 500), unit="s")
    panel = to_panel(long(pd.date_range("2020", periods=500, freq="5min") + jitter))
    assert (str(panel.step), panel.lengths[0]) == ("5 min", 500)


@pytest.mark.parametrize("freq", ["min", "D", "MS"])
def test_a_stray_date_is_refused(freq):
    times = pd.date_range("2020", periods=3000, freq=freq, unit="s")
    with pytest.raises(InputError, match="9999-12-01"):
        to_panel(long(times.append(pd.DatetimeIndex(np.array(["9999-12-01"], "M8[s]")))))


@pytest.mark.parametrize("form", ["%Y%m%d", "%Y%m"])
def test_dates_written_as_integers_are_not_steps(form):
    dates = pd.date_range("2020", periods=90, freq="D" if "d" in form else "MS")
    with pytest.raises(InputError, match="to_datetime"):
        to_panel(long(dates.strftime(form).astype(int)))


@pytest.mark.parametrize(
    "times",
    [
        pd.date_range("2020", periods=9, freq="YS", unit="ns"),
        pd.date_range("2262-01-01", periods=9, freq="12h", unit="ns"),
        np.arange(2**31 - 20, 2**31 - 11, dtype=np.int32),
    ],
)
def test_times_never_wrap_round(times):
    with pytest.raises(InputError, match="past the last time"):
        to_panel(long(times)).stamps(0, 300)


def test_numeric_times_resample_in_their_own_units():
    panel = to_panel(long(np.arange(12) / 10), Schema(resample=0.3))
    np.testing.assert_allclose(panel.values[:, 0], [1, 4, 7, 10])
    with pytest.raises(InputError, match="a number"):
        to_panel(long(np.arange(12) / 10), Schema(resample="1h"))
