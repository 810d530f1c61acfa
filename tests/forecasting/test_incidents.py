"""Incidents, on series whose faults are planted."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

from narrows import Forecaster, InputError, NarrowsWarning
from narrows.forecasting.incidents._windows import quantile, window_means, window_medians

planted = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "incident_families.py"))
HOURS = pd.date_range("2025-03-03", periods=480, freq="h")
MONTH = pd.date_range("2025-03-03", periods=672, freq="h")
FLEET = (40, len(MONTH))


def frame_of(series, times=HOURS):
    parts = [pd.DataFrame({"unique_id": k, "ds": times, "y": y}) for k, y in enumerate(series)]
    return pd.concat(parts, ignore_index=True)


def incidents(df, **options):
    return Forecaster(max_steps=0, **options).fit(df, h=1).anomalies(df)


def meters(count, seed=0):
    rng = np.random.default_rng(seed)
    return np.array([planted["load"](rng, np.arange(len(HOURS)))[0] for _ in range(count)])


@pytest.fixture(scope="module")
def faulty():
    """A meter with each kind of incident, and a model fitted on them as they are."""
    y = meters(7)
    y[0, 300] += 60
    y[1, 310:313] -= 50
    y[2, 200:330] += 40
    y[3, 360:] = 0
    y[4, 330:350] = y[4, 330]
    y[5, 340:380] = np.nan
    df = frame_of(y)
    return Forecaster(max_steps=0).fit(df, h=1), df


def test_each_kind_is_named_with_its_extent(faulty):
    model, df = faulty
    found = model.anomalies(df)
    assert found["size"].is_monotonic_decreasing
    found = found.sort_values("unique_id", ignore_index=True)
    assert found.kind.tolist() == ["spike", "drop", "shift", "outage", "stuck", "missing"]
    assert found.start.tolist() == HOURS[[300, 310, 200, 360, 330, 340]].tolist()
    assert found.end.tolist() == HOURS[[300, 312, 329, 479, 349, 379]].tolist()
    lost = -meters(7)[3, 360:].sum()
    np.testing.assert_allclose(found.excess[:4], [60, -150, 5200, lost], rtol=0.2)
    assert ((found.y < found["RIB-lo-99"]) | (found.y > found["RIB-hi-99"]))[:5].all()


def test_a_series_is_judged_alike_in_any_company_and_any_units(faulty):
    model, df = faulty
    together = model.anomalies(df).query("unique_id == 2").reset_index(drop=True)
    pd.testing.assert_frame_equal(model.anomalies(df[df.unique_id == 2]), together)
    for unit in (1e-9, -1e12):
        scaled = model.anomalies(df.assign(y=df.y * unit)).sort_values("unique_id")
        assert scaled.start.tolist() == HOURS[[300, 310, 200, 360, 330, 340]].tolist()


def test_costs_are_judged_as_the_sales_that_they_mirror(faulty):
    model, df = faulty
    sales = model.anomalies(df)
    costs = model.anomalies(df.assign(y=-df.y))
    assert costs.kind.tolist() == sales.kind.replace({"spike": "drop", "drop": "spike"}).tolist()
    np.testing.assert_array_equal(
        -costs[["RIB", "RIB-hi-99", "RIB-lo-99", "excess"]],
        sales[["RIB", "RIB-lo-99", "RIB-hi-99", "excess"]],
    )


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"direction": "up"}, {0, 2, 4, 5}),
        ({"direction": "down"}, {1, 3, 4, 5}),
        ({"since": HOURS[349]}, {3, 4, 5}),
        ({"since": str(HOURS[350])}, {3, 5}),
        ({"since": "2d"}, {3}),
        ({"since": pd.Timedelta(hours=100)}, {3, 5}),
    ],
)
def test_direction_and_since_choose_among_them(faulty, options, expected):
    model, df = faulty
    assert set(model.anomalies(df, **options).unique_id) == expected


@pytest.mark.parametrize(
    "bad",
    [{"sensitivity": 0}, {"direction": "left"}, {"since": "soon"}, {"since": 5}, {"since": ""}],
)
def test_a_bad_option_is_named(faulty, bad):
    with pytest.raises(InputError, match=f"{next(iter(bad))} must be"):
        faulty[0].anomalies(**bad)


def test_sensitivity_finds_fainter_faults(faulty):
    y = 100 + np.random.default_rng(0).standard_normal((10, len(HOURS)))
    y[:, 400] = 105
    counts = [
        (faulty[0].anomalies(frame_of(y), sensitivity).start == HOURS[400]).sum()
        for sensitivity in (0.5, 2)
    ]
    assert counts == [0, 10]


@pytest.mark.slow
def test_random_families_have_their_faults_found_and_little_else():
    rng = np.random.default_rng(5)
    found, false, steps = [], 0, 0
    for family in planted["FAMILIES"].values():
        hits, others = planted["score"](family, planted["fitted_on_the_same"], rng, 1, 2)
        found += hits.values()
        false += others
        steps += 2 * family.steps
    assert np.mean(found) > 0.95
    assert false < steps / 5_000


@pytest.mark.parametrize("seed", range(3))
def test_a_day_at_night_level_is_an_incident_but_a_weekend_is_not(seed):
    hours = np.arange(len(HOURS))
    is_open = (abs(hours % 24 - 13) < 6) & (HOURS.day_of_week < 5)
    noise = 1 + 0.04 * np.random.default_rng(seed).standard_normal(len(hours))
    is_dark = hours // 24 == 18
    found = incidents(frame_of([np.where(is_open & ~is_dark, 1000, 110) * noise]))
    assert found[["start", "end"]].to_numpy().tolist() == [[HOURS[440], HOURS[450]]]


@pytest.mark.parametrize("at", [[0], [300], [479], [100, 400]])
def test_a_burst_among_zeros(at):
    y = np.zeros(len(HOURS))
    y[at] = 1000
    found = incidents(frame_of([y, 0 * y]))
    assert sorted(found.start) == HOURS[at].tolist()
    assert set(found.kind) == {"spike"}


@pytest.mark.parametrize("rest", [0, 5])
def test_a_long_burst_is_the_incident_and_not_the_calm_around_it(faulty, rest):
    rng = np.random.default_rng(rest)
    y = np.full((8, len(HOURS)), float(rest))
    starts = np.append(rng.integers(100, 440, 7), 460)
    for row, start in zip(y, starts, strict=True):
        row[start : start + 20] += rng.uniform(500, 1000, 20)
    found = faulty[0].anomalies(frame_of(y)).sort_values("unique_id")
    assert found.start.tolist() == HOURS[starts].tolist()
    assert set(found.kind) == {"spike"}


def test_a_dozen_faults_do_not_excuse_each_other(faulty):
    rng = np.random.default_rng(0)
    times = pd.date_range("2025", periods=3000, freq="h")
    y = planted["load"](rng, np.arange(3000))[0]
    at = np.arange(100, 3000, 290) + rng.integers(100, size=10)
    y[at] += 120
    assert sorted(faulty[0].anomalies(frame_of([y], times)).start) == times[at].tolist()


def test_a_leak_is_found_though_it_fills_a_quarter_of_the_series():
    steps = np.arange(2000)
    y = np.random.default_rng(0).normal(50, 1, (5, 2000)) + 0.08 * np.maximum(steps - 1500, 0)
    times = pd.date_range("2025", periods=2000, freq="5min")
    found = incidents(frame_of(y, times))
    assert found.unique_id.nunique() == 5
    assert (found.start > times[1450]).all()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("shut", [0, np.nan])
def test_an_off_season_is_no_outage_but_a_week_in_season_is(shut, seed):
    days = pd.date_range("2022", periods=1150 + 400 * seed)
    is_open = (days.month >= 4) & (days.month <= 10)
    y = np.where(is_open, np.random.default_rng(seed).poisson(50, len(days)), shut)
    y[900:907] = 0
    assert incidents(frame_of([y], days)).start.tolist() == [days[900]]


def pumps(rng):
    """On or off, for seven hours on average."""
    is_on = (rng.random(FLEET) < 1 / 7).cumsum(axis=1) % 2
    return is_on * rng.normal(50, 1, FLEET)


def panels(rng):
    """Each day has its own clouds."""
    sun = np.maximum(np.sin(np.pi * (MONTH.hour.to_numpy() - 6) / 12), 0).round(6)
    clouds = rng.uniform(0.3, 1, (FLEET[0], len(MONTH) // 24)).repeat(24, axis=1)
    return 50 * sun * clouds * rng.uniform(0.9, 1, FLEET)


def availability(rng):
    return 100 - rng.exponential(0.05, FLEET) * (rng.random(FLEET) < 0.15)


@pytest.mark.parametrize(("draw", "fault"), [(pumps, 160), (panels, 120), (availability, 99)])
def test_two_states_clouds_and_routine_dips_are_usual_but_a_fault_is_not(faulty, draw, fault):
    y = draw(np.random.default_rng(0))
    assert len(faulty[0].anomalies(frame_of(y, MONTH))) < y.size / 2_500
    y[:, 371:377] = fault * np.linspace(0.999, 1.001, 6)
    found = faulty[0].anomalies(frame_of(y, MONTH))
    assert found.worst.between(MONTH[371], MONTH[376]).sum() >= 0.9 * len(y)


def test_the_worst_value_is_outside_its_band_on_the_side_of_its_kind(faulty):
    rng = np.random.default_rng(1)
    y = np.vstack([pumps(rng), panels(rng), availability(rng), rng.lognormal(3, 1, FLEET)])
    found = faulty[0].anomalies(frame_of(y, MONTH), sensitivity=3)
    spikes = found[found.kind == "spike"]
    drops = found[found.kind == "drop"]
    assert min(len(spikes), len(drops)) > 20
    assert (spikes.y > spikes["RIB-hi-99"]).all()
    assert (drops.y < drops["RIB-lo-99"]).all()


def test_a_launch_and_a_late_start_are_no_incidents():
    y = meters(2)
    y[0, :150] = 0
    y[1, :150] = np.nan
    assert incidents(frame_of(y)).empty


def test_a_series_that_stops_while_others_go_on_is_missing(faulty):
    df = frame_of(meters(4))
    stops = HOURS[[479, 478, 400, 100]]
    found = faulty[0].anomalies(df[df.ds <= stops[df.unique_id]], since="1h")
    assert found[["unique_id", "start", "end", "kind"]].to_numpy().tolist() == [
        [2, HOURS[401], HOURS[-1], "missing"]
    ]


@pytest.mark.parametrize("second", [0, 1])
def test_both_hours_of_a_clock_change_are_judged(second):
    times = pd.date_range("2025-10-12", periods=len(HOURS), freq="h", tz="Europe/Berlin")
    y = np.where(times.hour < 7, 50, 100) + np.random.default_rng(0).standard_normal(len(times))
    at = np.flatnonzero((times.day == 26) & (times.hour == 2))[second]
    y[at] += 30
    assert incidents(frame_of([y], times)).start.tolist() == [times[at]]


def test_holidays_covariates_and_events_explain_what_they_should():
    rng = np.random.default_rng(0)
    days = pd.date_range("2023-01-01", periods=800)
    promotion = np.isin(np.arange(800), [100, 330, 520, 700])
    is_christmas = (days.month == 12) & days.day.isin([25, 26])
    y = (200 + 5 * rng.standard_normal(800)) * np.where(is_christmas, 0.3, 1) + 150 * promotion
    y[600:610] = np.nan
    y[610:615] = 0
    y[650] += 150
    df = frame_of([y], days).assign(promotion=promotion)
    events = pd.DataFrame({"event": ["refit"], "start": days[[600]], "end": days[[614]]})
    found = incidents(df, holidays="DE", future_cols="promotion", events=events)
    assert found.start.tolist() == [days[650]]
    assert set(days[[100, 600, 610]]) <= set(incidents(df).start)


def test_no_incidents_keep_their_types_in_polars():
    df = pl.from_pandas(frame_of(meters(1), pd.date_range("2024", periods=len(HOURS))))
    found = incidents(df.cast({"ds": pl.Date, "unique_id": pl.String}))
    assert found.is_empty()
    assert found.dtypes == [pl.String, *[pl.Date] * 3, *[pl.Float64] * 6, pl.String]


@pytest.mark.parametrize("steps", [1, 2, 11, 12, 13, 49])
def test_short_constant_and_blank_series_have_none(faulty, steps):
    y = np.array([meters(1)[0, :steps], np.full(steps, 3.0), np.full(steps, np.nan)])
    with pytest.warns(NarrowsWarning, match=f"{3 if steps < 12 else 1} series have under 12"):
        assert faulty[0].anomalies(frame_of(y, HOURS[:steps])).empty


def test_windows_agree_with_plain_ones():
    x = np.random.default_rng(0).standard_normal((3, 40))
    windows = np.lib.stride_tricks.sliding_window_view(x, 7, axis=1)
    np.testing.assert_allclose(window_medians(x, 7), np.median(windows, axis=2))
    np.testing.assert_allclose(window_means(x, 7), windows.mean(axis=2))
    x[x > 1] = np.nan
    np.testing.assert_allclose(quantile(x, 0.3), np.nanquantile(x, 0.3, axis=1, keepdims=True))
