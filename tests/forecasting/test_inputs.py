"""The compiled inputs against plain NumPy, and the seasons found in known cases."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from narrows.data import offsets_of, to_panel
from narrows.forecasting.features import find_seasons
from narrows.forecasting.format1._candidates import decoder_inputs
from narrows.forecasting.format1._encoder import INPUTS, encoder_inputs
from narrows.forecasting.format1._statistics import (
    AGE,
    MOTION,
    SCALE,
    SUM,
    VALUE,
    RunningStatistics,
    TimeScales,
)
from narrows.forecasting.smoothing import smooth
from narrows.forecasting.training import _sampler


def statistics_of(series, timescales, spare=0):
    offsets = offsets_of(np.array([len(y) for y in series]))
    return RunningStatistics.of(np.concatenate(series), offsets, timescales, spare)


def everything(statistics, series, position, leads, timescales):
    firsts, rows = (
        np.full(len(leads), n)
        for n in (statistics.firsts[series], statistics.starts[series] + position)
    )
    x = encoder_inputs(statistics.table, firsts, rows[:, None], timescales, INPUTS)[:, 0]
    table = statistics.table
    side = decoder_inputs(table, firsts, rows, leads, timescales)
    simple = smooth(
        table[VALUE], table[AGE] == 0, firsts, rows, leads, timescales.season, timescales.max_lead
    )
    return np.column_stack([x, side, *simple])


@given(st.integers(0, 2**32), st.sampled_from([1, 2, 7, 12, 100]), st.integers(0, 199))
def test_inputs_see_neither_the_future_nor_other_series(seed, season, position):
    rng, timescales = np.random.default_rng(seed), TimeScales(season, 7 * season, 64, 24, True)
    y = np.where(rng.random(200) < 0.1, np.nan, rng.normal(3, 1, 200))
    leads = rng.integers(1, 300, 6)
    alone = everything(
        statistics_of([y[: position + 1]], timescales), 0, position, leads, timescales
    )
    crowd = statistics_of([rng.normal(0, 1e9, 50), y, rng.normal(0, 1e9, 50)], timescales)
    assert np.isfinite(alone).all()
    np.testing.assert_array_equal(everything(crowd, 1, position, leads, timescales), alone)


@pytest.mark.parametrize("lead", [1, 5, 12, 13, 30])
def test_candidates_are_the_lags_they_claim_to_be(lead):
    y, timescales = np.random.default_rng(0).uniform(5, 9, 400), TimeScales(12, 84, 64, 24, True)
    statistics, t = statistics_of([y], timescales), len(y) - 1
    row = statistics.starts + t
    found = decoder_inputs(statistics.table, statistics.firsts, row, np.array([lead]), timescales)[
        0
    ]
    profiles = (y[t] + found[:60] * statistics.table[SCALE, row]).reshape(10, 6)
    lags = 12 * (np.ceil(lead / 12).astype(int) + np.arange(7))
    target, origin = y[t + lead - lags], y[t - lags]
    level = y[-12:].mean() / y[t - lags[0] - 11 : t - lags[0] + 1].mean()
    means = [
        target[0],
        target[1],
        target[:3].mean(),
        target.mean(),
        y[t + lead - 84],
        np.median(target),
    ]
    moves = [target[0] + y[t] - origin[0], target[0] * y[t] / origin[0], target[0] * level]
    np.testing.assert_allclose(profiles[[0, 1, 2, 3, 5, 9], 0], means, rtol=1e-5)
    np.testing.assert_allclose(profiles[0, [2, 4, 5]], moves, rtol=1e-5)


@pytest.mark.parametrize("season", [1, 7, 24])
@pytest.mark.parametrize("max_lead", [1, 100, 1_024])
def test_the_lookback_holds_every_lag_of_every_lead(season, max_lead):
    y = np.random.default_rng(0).uniform(5, 9, 3_000)
    timescales, leads = (
        TimeScales(season, 7 * season, 256, max_lead, True),
        np.arange(1, max_lead + 1),
    )

    def profiles(history):
        statistics = statistics_of([history], timescales)
        rows = np.full(max_lead, len(history))
        found = decoder_inputs(
            statistics.table, statistics.firsts.repeat(max_lead), rows, leads, timescales
        )
        return found[:, :42] * statistics.table[SCALE, -1]

    lookback = timescales.longest_lag + 64  # The margin of format 1.
    np.testing.assert_allclose(profiles(y[-lookback:]), profiles(y), atol=1e-4)


def test_extending_the_statistics_is_like_having_seen_the_values():
    y, timescales = np.random.default_rng(0).normal(size=40), TimeScales(4, 28, 64, 8, True)
    statistics = statistics_of([y[:30]], timescales, spare=10).copies(2)
    statistics.extend(np.array([30, 30]), np.stack([-y[30:], y[30:]]), timescales)
    whole, kept = statistics_of([y], timescales).table, [VALUE, SUM, MOTION]
    np.testing.assert_allclose(statistics.table[kept, statistics.starts[1] :], whole[kept, 1:])


def test_dated_series_are_held_out_at_the_same_times():
    spans = {"a": ("2020-01-01", 100), "b": ("2020-02-01", 65), "c": ("2020-01-01", 30)}
    parts = (
        pd.DataFrame({"unique_id": name, "ds": pd.date_range(start, periods=n), "y": 1.0})
        for name, (start, n) in spans.items()
    )
    panel = to_panel(pd.concat(parts))
    series, positions = panel.rows()
    held = pd.Series(
        _sampler.held_out(panel, series, positions, 7), panel.stamps(series, positions)
    )
    assert (held.groupby(level=0).nunique() == 1).all()
    assert held.sort_index().iloc[-1]
    assert 0.1 < held.mean() < 0.2


@pytest.mark.parametrize("season", [2, 4, 7, 12, 52, 288])
def test_a_planted_season_is_found(season):
    rng, steps = np.random.default_rng(season), np.arange(max(12 * season, 100))
    y = rng.normal(size=(8, season))[:, steps % season] + 0.01 * steps
    assert find_seasons(to_panel(y + rng.normal(0, 0.5, y.shape))) == (season,)


@pytest.mark.parametrize("weeks", [48, 60, 70, 80])
def test_a_clear_cycle_wins_over_a_year_that_cannot_be_tested(weeks):
    rng = np.random.default_rng(weeks)
    df = pd.DataFrame({"unique_id": "a", "ds": pd.date_range("2024", periods=weeks, freq="W")})
    noise = rng.normal(100, 6, weeks)
    for cycle in (3, 5, 6):
        orders = np.where(np.arange(weeks) % cycle == rng.integers(cycle), noise, 0)
        (season,) = find_seasons(to_panel(df.assign(y=orders)))
        assert season in (cycle, 2 * cycle)
    assert find_seasons(to_panel(df.assign(y=noise))) == ((52,) if weeks > 52 else ())


def test_daily_and_weekly_seasons_are_found_together():
    hours = np.arange(1000)
    y = (2 + np.sin(2 * np.pi * hours / 24)) * np.where(hours % 168 < 120, 1, 0.7)
    noise = np.random.default_rng(0).normal(0, 0.1, (5, 1000))
    assert find_seasons(to_panel(y + noise)) == (24, 168)


@pytest.mark.parametrize("seed", range(10))
def test_noise_walks_and_lines_have_no_season(seed):
    noise = np.random.default_rng(seed).normal(size=500)
    for y in (noise, noise.cumsum(), np.arange(500.0), np.zeros(500)):
        assert find_seasons(to_panel(y)) == ()


@pytest.mark.parametrize(
    ("name", "season"),
    [
        ("m4_hourly", 24),
        ("los_loop_speed", 288),
        ("pems_sf_daily", 7),
        ("tourism_monthly", 12),
        ("hospital", 12),
    ],
)
def test_real_seasons_are_found_without_dates(data_dir, name, season):
    df = pd.read_parquet(data_dir / "forecast" / f"{name}.parquet", columns=["unique_id", "y"])
    assert find_seasons(to_panel(df))[0] == season
