"""The history stage: which values are odd, which are in doubt, and what each origin reads."""

import numpy as np
import pandas as pd
import pytest

from narrows.data import to_panel
from narrows.forecasting.history import Grid, History, opening_steps, readings, runs
from narrows.forecasting.history.excursions._expectation import median

SEEDS = range(40)


def ordinary(rng):
    """A noisy series of random season, length and units, and its seasons."""
    season, long_season = [(1, 1), (4, 1), (7, 1), (12, 1), (24, 168)][rng.integers(5)]
    t = np.arange(rng.integers(5 * season + 30, 12 * season + 60))
    wave = 1 + (season > 1) * rng.uniform(0, 0.3) * np.sin(2 * np.pi * t / season)
    noise = 1 + rng.uniform(0.01, 0.04) * rng.standard_normal(len(t))
    return 10 ** rng.uniform(-3, 9) * wave * noise, (season, long_season)


def read(y, seasons, origins=None):
    """For each origin, the values that it reads, and how many of the last are in doubt."""
    origins = np.array([len(y) - 1]) if origins is None else origins
    history = History(Grid.plain(np.array([0, len(y)])), y)
    found = {}
    for run in runs(history, np.zeros_like(origins), origins, 2_000, opening_steps(seasons[0])):
        for one in readings(run, *seasons, 2_000):
            for window, row, before in zip(one.windows, one.origins, one.before_doubt, strict=True):
                start = one.offsets[np.searchsorted(one.offsets, row, side="right") - 1]
                found[window] = one.values[start : row + 1], row - before if before >= 0 else 0
    return [found[window] for window in range(len(origins))]


def share_right(is_right):
    return np.mean([is_right(np.random.default_rng(seed)) for seed in SEEDS])


def test_the_median_is_numpys():
    rng = np.random.default_rng(0)
    for count in range(1, 16):
        values = rng.integers(5, size=20).astype(float)
        assert median(values, count) == np.median(values[:count])


def test_a_bad_value_anywhere_is_replaced():
    def is_right(rng):
        clean, seasons = ordinary(rng)
        y = clean.copy()
        y[rng.integers(len(y) - 1)] *= rng.choice([0, 0.01, 0.3, 3, 100, 1e5])
        values, doubted = read(y, seasons)[0]
        return np.allclose(values, clean, rtol=0.25) and not doubted

    assert share_right(is_right) >= 0.95


def test_ordinary_values_are_left_alone():
    def is_right(rng):
        y, seasons = ordinary(rng)
        values, doubted = read(y, seasons)[0]
        return np.array_equal(values, y) and not doubted

    assert share_right(is_right) >= 0.85


def test_newest_values_that_are_far_stay_and_are_in_doubt():
    def is_right(rng):
        y, seasons = ordinary(rng)
        steps = rng.integers(1, 4)
        y[-steps:] *= rng.choice([0, 0.4, 3, 1_000])
        values, doubted = read(y, seasons)[0]
        return np.array_equal(values[-steps:], y[-steps:]) and doubted == steps

    assert share_right(is_right) >= 0.95


@pytest.mark.parametrize("factor", [0.5, 2])
def test_a_shift_that_lasts_is_kept(factor):
    def is_right(rng):
        y, seasons = ordinary(rng)
        y[len(y) // 2 :] *= factor
        values, doubted = read(y, seasons)[0]
        return np.allclose(values, y, rtol=0.25) and not doubted

    assert share_right(is_right) >= 0.9


def test_the_past_is_brought_to_new_units():
    def is_right(rng):
        clean, seasons = ordinary(rng)
        y = clean.copy()
        y[: len(y) // 2] *= rng.choice([1e-3, 0.01, 100, 1e3])
        return np.allclose(read(y, seasons)[0][0], clean, rtol=0.3)

    assert share_right(is_right) >= 0.9


@pytest.mark.parametrize(("seasons", "period"), [((12, 1), 12), ((7, 1), 7), ((24, 168), 168)])
def test_a_peak_that_recurs_is_kept_and_a_lone_one_is_not(seasons, period):
    for seed in range(10):
        rng = np.random.default_rng(seed)
        clean = 100 + rng.standard_normal(period * rng.integers(3, 7))
        phase = rng.integers(period - 1)
        recurring = clean.copy()
        recurring[phase::period] = rng.choice([-40, 10, 500])
        assert np.allclose(read(recurring, seasons)[0][0], recurring, atol=8)
        lone = np.where(np.arange(len(clean)) == period + phase, recurring, clean)
        assert np.allclose(read(lone, seasons)[0][0], clean, atol=8)


@pytest.mark.parametrize("rate", [0.03, 0.3, 1])
def test_a_slow_sellers_sales_are_not_odd(rate):
    sold = 0
    kept = 0
    for seed in SEEDS:
        y = np.random.default_rng(seed).poisson(rate, 150).astype(float)
        sold += y.sum()
        kept += read(y, (7, 1))[0][0].sum()
    assert kept == pytest.approx(sold, rel=0.02)


@pytest.mark.parametrize("seed", range(12))
def test_an_origin_reads_the_same_with_or_without_its_future(seed):
    rng = np.random.default_rng(seed)
    y, seasons = ordinary(rng)
    for start in rng.integers(len(y), size=6):
        y[start : start + rng.choice([1, 1, 3, 10, 1_000])] *= rng.choice([0.01, 0.4, 3, 50])
    y[1:][rng.random(len(y) - 1) < 0.03] = np.nan
    origins = rng.permutation(np.flatnonzero(~np.isnan(y)))[:60]
    for origin, (values, doubted) in zip(origins, read(y, seasons, origins), strict=True):
        alone, doubted_alone = read(y[: origin + 1], seasons)[0]
        np.testing.assert_allclose(values, alone, rtol=1e-9)
        assert doubted == doubted_alone


def halted(rng, depth):
    """Days with a long, deep fall; the same without it; and the first day after it."""
    t = np.arange(400)
    usual = 200 * (1 + 0.3 * np.sin(2 * np.pi * t / 7)) * rng.normal(1, 0.04, len(t))
    back = rng.integers(320, 350)
    return usual * np.where((back - rng.integers(40, 150) <= t) & (t < back), depth, 1), usual, back


@pytest.mark.parametrize("depth", [0, 0.003, 0.05, 0.2])
@pytest.mark.parametrize("seed", range(4))
def test_a_long_halt_is_filled_in_for_a_while_once_it_ends(seed, depth):
    y, usual, back = halted(np.random.default_rng(seed), depth)
    origins = np.arange(back - 3, len(y))
    found = read(y, (7, 1), origins)
    assert found[0][0][-20:].max() < 80
    np.testing.assert_allclose(found[6][0], usual[: back + 4], rtol=0.25)
    np.testing.assert_allclose(found[-1][0][back - 30 : back], y[back - 30 : back], atol=10)
    for origin, (values, _) in zip(origins, found, strict=True):
        np.testing.assert_allclose(values, read(y[: origin + 1], (7, 1))[0][0], rtol=1e-9)


@pytest.mark.parametrize("seed", range(6))
def test_a_return_after_a_slow_decline_does_not_multiply_the_past(seed):
    y, usual, back = halted(np.random.default_rng(seed), 1)
    y[back - 200 : back] *= np.geomspace(1, 0.001, 200)
    for values, _ in read(y, (7, 1), np.arange(back, len(y))):
        assert values.max() < 1.5 * usual.max()


def test_the_local_clock_keeps_the_first_of_a_repeated_hour():
    hours = pd.date_range("2024-10-27", periods=6, freq="h", tz="Europe/Berlin")
    panel = to_panel(pd.DataFrame({"unique_id": "a", "ds": hours, "y": np.arange(6.0)}))
    laid_out = [Grid.of(panel, 1, local).lay_out(panel.values[:, 0]) for local in (True, False)]
    np.testing.assert_array_equal(laid_out[0], [0, 1, 2, 4, 5, np.nan])
    np.testing.assert_array_equal(laid_out[1], [0, 1, 2, 3, 4, 5, np.nan])


@pytest.mark.parametrize("factor", [0.4, 2.5])
def test_one_value_at_the_old_level_does_not_undo_a_shift_but_two_do(factor):
    def is_right(rng):
        clean, seasons = ordinary(rng)
        y = clean.copy()
        y[-8:-2] *= factor
        one_back, two_back = read(y, seasons, np.array([len(y) - 2, len(y) - 1]))
        is_kept = np.array_equal(one_back[0][-7:], y[-8:-1]) and one_back[1] == 1
        y[-1] *= factor
        lasted = np.allclose(read(y, seasons)[0][0][-3:], factor * clean[-3:], rtol=0.3)
        return is_kept and lasted and np.allclose(two_back[0], clean, rtol=0.3)

    assert share_right(is_right) >= 0.85


@pytest.mark.parametrize("growth", [1.01, 1.03, 1.05])
def test_a_drop_to_an_old_level_of_a_growing_series_is_in_doubt(growth):
    def is_right(rng):
        t = np.arange(rng.integers(30, 70))
        y = 100 * growth**t * rng.normal(1, 0.02, len(t))
        y[-1] *= rng.uniform(0.25, 0.5)
        return read(y, (12, 1))[0][1] == 1

    assert share_right(is_right) >= 0.9


def test_placeholders_are_replaced_however_often_they_come():
    def is_right(rng):
        clean, seasons = ordinary(rng)
        y = clean.copy()
        y[3:-1][rng.random(len(y) - 4) < 0.08] = 1e5 * clean.max()
        return np.allclose(read(y, seasons)[0][0], clean, rtol=0.4)

    assert share_right(is_right) >= 0.85


def launch(y, cycle=12):
    history = History(Grid.plain(np.array([0, len(y)])), np.asarray(y, float))
    return history.launches(np.array([0]), np.array([len(y) - 1]), cycle)[0]


def test_zeros_before_a_launch_are_left_out():
    for rng in map(np.random.default_rng, SEEDS):
        before = rng.integers(15, 200)
        sales = rng.uniform(1, 2, rng.integers(4, 100))
        assert launch(np.r_[np.zeros(before), sales]) == before


def test_the_first_zeros_of_a_slow_seller_are_kept():
    def is_right(rng):
        return launch(rng.poisson(rng.uniform(0.03, 0.5), rng.integers(12, 200))) == 0

    assert share_right(is_right) >= 0.95


def test_a_first_off_season_is_kept_once_it_comes_again():
    for closed in range(5, 10):
        year = np.arange(12) >= closed
        assert not any(launch(np.resize(year, length)) for length in range(13, 40))
