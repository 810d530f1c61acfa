"""Closed periods, bins and repeated rows, against pandas."""

import numpy as np
import pandas as pd
import pytest
from pandas.tseries import offsets

import narrows
from narrows.data import InputError, NarrowsWarning, Schema, Step, future_covariates, to_panel
from narrows.persistence.migrations._options import options_from_format1


def long(times, name="a", y=None):
    values = np.random.default_rng(0).normal(size=len(times)) if y is None else y
    return pd.DataFrame({"unique_id": name, "ds": times, "y": values})


def stamps(panel, extra=0):
    return list(panel.stamps(0, np.arange(panel.lengths[0] + extra)))


def open_times(freq, keep, zone=None):
    times = pd.date_range("2024-02-07", "2024-05-20", freq=freq, tz=zone)
    return times[keep(times.day_of_week, times.hour + times.minute / 60)]


CALENDARS = {
    "Monday to Saturday": ("D", lambda day, hour: day < 6, (6,)),
    "Sunday to Thursday": ("D", lambda day, hour: (day < 4) | (day == 6), (5,)),
    "three days": ("D", lambda day, hour: day.isin([0, 2, 4]), (3,)),
    "office hours": ("h", lambda day, hour: (day < 5) & (hour >= 9) & (hour < 17), (8, 40)),
    "every day, by day": ("h", lambda day, hour: (hour >= 7) & (hour < 22), (15, 105)),
    "a short Saturday": ("h", lambda d, h: (d < 6) & (h >= 9) & (h < 18 - 5 * (d == 5)), (49,)),
    "a lunch break": ("30min", lambda d, h: (d < 5) & (abs(abs(h - 12.25) - 2) < 1.3), None),
    "a night club": ("h", lambda day, hour: (hour >= 22) | (hour < 2), (4, 28)),
    "whole weekdays": ("15min", lambda day, hour: day < 5, (96, 480)),
}


@pytest.mark.parametrize("zone", [None, "Europe/Berlin"])
@pytest.mark.parametrize("name", CALENDARS)
def test_closed_periods_are_found_and_get_no_forecast(name, zone):
    freq, keep, seasons = CALENDARS[name]
    full = open_times(freq, keep, zone)
    known, absent = 2 * len(full) // 3, [4, 11]
    panel = to_panel(long(full[:known].delete(absent)))
    assert stamps(panel, len(full) - known) == list(full)
    assert list(np.flatnonzero(np.isnan(panel.values))) == absent
    assert seasons is None or panel.step.seasons() == seasons
    assert Step.from_json(panel.step.to_json()) == panel.step
    assert stamps(to_panel(long(full[-9:-5]), like=panel.step), 5) == list(full[-9:])


def test_a_few_days_show_opening_hours():
    full = pd.date_range("2024-01-03 09:00", periods=80, freq="bh")
    assert stamps(to_panel(long(full[:48])), 32) == list(full)


def test_blank_rows_at_closed_times_are_closed_too():
    days = pd.date_range("2024-01-01", periods=70)
    panel = to_panel(long(days, y=np.where(days.day_of_week == 6, np.nan, 1.0)))
    assert (panel.lengths[0], str(panel.step)) == (60, "1 open day (Mon–Sat)")


@pytest.mark.parametrize("freq", ["D", "h"])
def test_chance_gaps_are_not_closed_periods(freq):
    rng = np.random.default_rng(0)
    for count, share in zip(rng.integers(15, 400, 150), rng.uniform(0, 0.4, 150), strict=True):
        times = pd.date_range("2024-01-01", periods=count, freq=freq)
        assert to_panel(long(times[rng.random(count) > share])).step.calendar is None


def test_weekly_series_on_different_weekdays_stay_weekly():
    parts = [
        long(pd.date_range("2024", periods=30, freq=f).delete(4), f) for f in ("W-MON", "W-TUE")
    ]
    assert to_panel(pd.concat(parts)).step == Step("day", 7)


@pytest.mark.parametrize(
    "freq",
    [
        "bh",
        "2bh",
        "WOM-2TUE",
        "SMS-20",
        offsets.CustomBusinessDay(weekmask="Sun Mon Tue", holidays=["2024-01-15", "2024-04-02"]),
        offsets.CustomBusinessHour(start="22:00", end="03:00", weekmask="Fri Sat"),
        offsets.BusinessHour(start=["08:30", "14:00"], end=["12:30", "17:00"]),
        offsets.FY5253Quarter(),
        offsets.DateOffset(months=2),
    ],
    ids=str,
)
def test_freq_takes_any_pandas_offset(freq):
    full = pd.date_range("2024-01-01", periods=60, freq=freq)
    assert stamps(to_panel(long(full[:30].delete(7)), Schema(freq=freq)), 30) == list(full)
    with pytest.raises(InputError, match="contradicts"):
        to_panel(long(pd.date_range("2024", periods=60, freq="20min")), Schema(freq=freq))


@pytest.mark.filterwarnings("ignore::narrows.NarrowsWarning")
@pytest.mark.parametrize("stated", [False, True])
def test_both_estimators_keep_a_calendar_in_their_files(tmp_path, stated):
    freq = offsets.CustomBusinessDay(weekmask="1111110", holidays=["2024-04-27"] * stated)
    full = pd.date_range("2024-01-01", periods=106, freq=freq)
    frame = pd.concat(long(full[:96], k, np.sin(k * np.arange(96.0))) for k in range(1, 9))
    options = {"freq": freq} if stated else {}
    narrows.Forecaster(max_steps=5, **options).fit(frame, h=10).save(tmp_path / "f")
    narrows.SeriesMap(n_steps=5, **options).fit(frame).save(tmp_path / "m")
    forecaster = narrows.load(tmp_path / "f")
    for forecast in (forecaster.predict(), forecaster.predict(df=frame)):
        assert list(forecast["ds"][:10]) == list(full[96:])
    assert narrows.load(tmp_path / "m").locate(frame)["z1"].notna().all()


def test_future_covariates_may_cover_closed_days_and_differ_in_type():
    days = pd.date_range("2024-01-01", periods=70)
    table = long(days).assign(day=days.day, promo=(days.day % 2).astype(str))
    panel = to_panel(table[:55][days.day_of_week[:55] < 6], Schema(future_cols=["day", "promo"]))
    X_df = table.drop(columns="y").astype({"day": str, "promo": int})
    future = future_covariates(panel, X_df, ["day", "promo"], 2)
    assert (list(future["day"][0]), list(future["promo"][0])) == ([26, 27], ["0", "1"])


RULES = ["30min", "7h", "D", "3D", "B", "W", "W-WED", "2W-MON", "SMS", "MS", "ME", "2MS", "QS-FEB"]


@pytest.mark.filterwarnings("ignore:Left out:narrows.NarrowsWarning")
@pytest.mark.parametrize("agg", [None, "sum", "max"])
@pytest.mark.parametrize("zone", [None, "Asia/Kolkata", "Europe/Berlin"])
@pytest.mark.parametrize("rule", [*RULES, "QE-NOV", "YS-JUL", "YE-JUN"])
def test_resampling_agrees_with_pandas(rule, zone, agg):
    seconds = np.random.default_rng(0).integers(0, 86_400 * (40 if "30" in rule else 1500), 900)
    frame = long(pd.to_datetime(seconds + 10**9, unit="s").tz_localize("UTC").tz_convert(zone))
    expected = frame.set_index("ds")["y"].resample(rule).agg(agg or "mean")
    panel = to_panel(frame, Schema(resample=rule, agg=agg))
    start = expected.index.get_loc(stamps(panel)[0])
    assert start <= 1
    assert len(expected) - start - panel.lengths[0] <= 1
    expected = expected.iloc[start : start + panel.lengths[0]]
    assert stamps(panel) == list(expected.index)
    np.testing.assert_allclose(panel.values[:, 0], expected, atol=1e-12)


@pytest.mark.parametrize("agg", [None, "sum"])
@pytest.mark.parametrize(
    ("freq", "rule", "whole", "extra"),
    [("h", "D", 240, 5), ("bh", "D", 80, 3), ("B", "MS", 130, 9)],
)
def test_only_a_partly_covered_last_bin_is_left_out(freq, rule, whole, extra, agg):
    times = pd.date_range("2024-01-01", periods=whole + extra, freq=freq)
    expected = to_panel(long(times[:whole]), Schema(resample=rule, agg=agg))
    assert len(expected.values) == len(long(times[:whole]).resample(rule, on="ds").size())
    with pytest.warns(NarrowsWarning, match=f"Left out {extra} rows"):
        panel = to_panel(long(times), Schema(resample=rule, agg=agg))
    np.testing.assert_array_equal(panel.values, expected.values)


@pytest.mark.parametrize("digits", [6, 9, 17])
@pytest.mark.parametrize("step", [1 / 12_000, 8.33333e-05])
def test_data_at_the_step_asked_for_keeps_every_value(digits, step):
    slow = long(np.round(np.arange(24_000) / 12_000, digits), "slow")
    fast = long(np.round(np.arange(24_000) / 48_000, digits), "fast")
    panel = to_panel(pd.concat([slow, fast]), Schema(resample=step))
    expected = [*slow["y"], *fast["y"].to_numpy().reshape(-1, 4).mean(axis=1)]
    np.testing.assert_allclose(panel.values[:, 0], expected)


def test_durations_at_the_step_asked_for_keep_every_value():
    frame = long(pd.to_timedelta(np.arange(9000) / 12_000, unit="s"))
    panel = to_panel(frame, Schema(resample=str(to_panel(frame).step)))
    np.testing.assert_array_equal(panel.values[:, 0], frame["y"])


@pytest.mark.parametrize("freq", ["250ms", "5min", "2h", "D", "7D", "B", "SMS", "MS", "QS"])
def test_a_printed_step_is_taken_back(freq):
    step = Step.parse(freq, "freq")
    assert Step.parse(str(step), "freq") == step


@pytest.mark.parametrize("agg", ["sum", "count", "mean", "median", "last"])
def test_events_are_combined_and_days_without_any_are_zero(agg):
    rng = np.random.default_rng(0)
    days = pd.Timestamp("2024") + pd.to_timedelta(np.sort(rng.integers(0, 60, 400)), "D")
    frame = long(days, rng.choice(["tea", "jam", "rare"], 400, p=[0.6, 0.3, 0.1]))
    with pytest.raises(InputError, match=r"series '\w+' at 2024.*agg="):
        to_panel(frame.assign(y=1))
    panel = to_panel(frame, Schema(agg=agg))
    for at, name in enumerate(panel.ids):
        expected = frame[frame["unique_id"] == name].groupby("ds")["y"].agg(agg).asfreq("D")
        if agg in ("sum", "count"):
            expected = expected.reindex(pd.date_range(expected.index[0], days[-1])).fillna(0)
        np.testing.assert_allclose(panel.take([at]).values[:, 0], expected)


@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize(
    ("zone", "start"), [("Europe/Berlin", "2024-10-26"), ("Australia/Sydney", "2024-04-06")]
)
def test_the_repeated_autumn_hour(zone, start, backwards):
    times = pd.date_range(start, periods=200, freq="15min", tz=zone)
    frame = pd.concat(long(times.tz_localize(None), name, np.arange(200)) for name in "ab")
    frame = frame[::-1] if backwards else frame
    with pytest.raises(InputError, match=r"clock change.*timezone="):
        to_panel(frame)
    panel = to_panel(frame, Schema(timezone=zone))
    assert (stamps(panel), list(panel.values[:, 0])) == (list(times), [*range(200)] * 2)


@pytest.mark.parametrize("resample", [None, "W"])
@pytest.mark.parametrize("year", [2042, 2025, 2004])
def test_a_mistyped_year_is_named(year, resample):
    days = list(pd.date_range("2024-01-01", periods=140))
    days[130] = days[130].replace(year=year)
    with pytest.raises(InputError, match=rf"{year}-05-10 in series 'a'.*freq="):
        to_panel(long(days), Schema(resample=resample))
    assert to_panel(long(days), Schema(freq="D")).lengths[0] > 400


@pytest.mark.parametrize("rule", ["W-WED", "QE-NOV"])
def test_format_1_bins_by_the_length_of_a_frequency_alone(rule):
    frame = long(pd.date_range("2024-01-05", periods=400))
    panel = to_panel(frame, Schema(**options_from_format1({"resample": rule})))
    starts = frame["ds"].dt.to_period(rule[0]).dt.start_time
    expected = frame.groupby(starts)["y"].mean()
    assert stamps(panel) == list(expected.index)
    np.testing.assert_allclose(panel.values[:, 0], expected)
