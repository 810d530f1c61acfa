"""Changes in about two years of values, and the sizes that are stated for changes."""

import re

import numpy as np
import pandas as pd
import pytest

import narrows

DRAWS = 6
YEARS = {"D": 365, "W": 52, "MS": 12}
WEEK = [1, 0.9, 0.95, 1, 1.2, 1.6, 0.6]


def changes(y, freq="D"):
    """The position and the words of each."""
    times = pd.date_range("2023-01-02", periods=len(y), freq=freq)
    table = narrows.segment(pd.DataFrame({"unique_id": "a", "ds": times, "y": y}))[1:]
    return list(zip(times.get_indexer(table["start"]), table["change"], strict=True))


def stated_factor(words):
    direction, percent = re.search(r"level (up|down) ([\d.]+)%", words).groups()
    return 1 + float(percent) / (100 if direction == "up" else -100)


def sales(rng, count, freq="D"):
    week = np.resize(WEEK, count) if freq == "D" else 1
    return 100 * week * rng.lognormal(0, 0.05, count)


def two_years(freq, seed):
    """The values, a place near their middle, and the steps in a month."""
    rng = np.random.default_rng(seed)
    count = int(YEARS[freq] * rng.uniform(2, 2.2))
    return sales(rng, count, freq), int(count * rng.uniform(0.35, 0.6)), YEARS[freq] // 12


@pytest.mark.parametrize("freq", YEARS)
@pytest.mark.parametrize("factor", [0, 2])
def test_a_step_in_two_years_is_no_season(freq, factor):
    for seed in range(DRAWS):
        y, cut, month = two_years(freq, seed)
        y[cut:] *= factor
        if factor:
            y[cut - month : cut] = np.nan
        [(place, words)] = changes(y, freq)
        assert place == cut
        assert stated_factor(words) == pytest.approx(factor, rel=0.1)


@pytest.mark.parametrize("freq", YEARS)
def test_a_ramp_in_two_years_is_no_season(freq):
    for seed in range(DRAWS):
        y, middle, month = two_years(freq, seed)
        y *= np.interp(np.arange(len(y)), [middle - month, middle + month], [1, 2])
        places = [place for place, _ in changes(y, freq)]
        assert places
        assert np.abs(np.subtract(places, middle)).max() <= 2 * month


@pytest.mark.parametrize("freq", YEARS)
def test_a_ramp_in_each_of_two_years_is_a_season(freq):
    for seed in range(DRAWS):
        y, _, _ = two_years(freq, seed)
        phase = (np.arange(len(y)) / YEARS[freq] + seed / DRAWS) % 1
        assert not changes(y * np.interp(phase, [0.2, 0.35, 0.7, 0.85], [1, 2, 2, 1]), freq)


def closing_day(rng, is_after):
    is_closed = is_after & (np.arange(len(is_after)) % 7 == rng.integers(7))
    return np.where(is_closed, 0, sales(rng, len(is_after)))


def more_orders(rng, is_after):
    chance = np.where(is_after, 0.5, rng.uniform(0.05, 0.12))
    return (rng.random(len(is_after)) < chance) * rng.poisson(20.0, len(is_after))


def skewed(rng, is_after):
    return rng.lognormal(is_after * 1.0, np.where(is_after, 0.8, 0.3))


def scaled(rng, is_after):
    return sales(rng, len(is_after)) * np.where(is_after, rng.uniform(0.2, 0.8), 1)


@pytest.mark.parametrize("family", [closing_day, more_orders, skewed, scaled])
def test_the_stated_size_is_the_ratio_of_the_means(family):
    for seed in range(DRAWS):
        rng = np.random.default_rng(seed)
        y = family(rng, np.arange(rng.integers(600, 900)) >= rng.integers(300, 450))
        [(cut, words)] = changes(y)
        assert stated_factor(words) == pytest.approx(y[cut:].mean() / y[:cut].mean(), rel=0.05)


def test_growth_and_spikes_are_no_part_of_the_stated_size():
    for seed in range(DRAWS):
        rng = np.random.default_rng(seed)
        y = sales(rng, 600) * np.exp(np.arange(600) / 400)
        y[350:] *= 0.7
        y[rng.integers(400, 600)] *= 100
        [(_, words)] = changes(y)
        assert stated_factor(words) == pytest.approx(0.7, rel=0.05)
