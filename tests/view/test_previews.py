"""Previews and summary statistics, against plain loops."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import welch
from scipy.stats import kurtosis

from narrows.data import offsets_of
from narrows.view.content import kept_rows, shorten
from narrows.view.pages._statistics import PERIODS, summary_statistics


@given(st.lists(st.integers(0, 90), min_size=1, max_size=6), st.integers(1, 3), st.integers(0, 99))
def test_shortening_keeps_each_stretchs_extremes_in_order(lengths, channels, seed):
    rng, offsets = np.random.default_rng(seed), offsets_of(np.array(lengths))
    values = rng.normal(size=(offsets[-1], channels))
    values[rng.random(values.shape) < 0.3] = np.nan
    short, counts = shorten(values, offsets, 20)
    for series, got in zip(
        np.split(values, offsets[1:-1]), np.split(short, np.cumsum(counts)[:-1]), strict=True
    ):
        if len(series) <= 20:
            np.testing.assert_array_equal(got, series)
            continue
        for k, c in np.ndindex(10, channels):
            stretch = series[k * len(series) // 10 : (k + 1) * len(series) // 10, c]
            seen = stretch[~np.isnan(stretch)]
            pair = got[2 * k : 2 * k + 2, c]
            expected = seen[sorted({seen.argmin(), seen.argmax()})] if len(seen) else []
            np.testing.assert_array_equal(pair[~np.isnan(pair)], expected)


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_a_preview_of_a_million_steps_keeps_single_spikes_and_gaps(scale):
    values = np.zeros((1_000_000, 1))
    values[[123_457, 900_001]], values[400_000:500_000] = [[scale], [-scale]], np.nan
    rows, counts = kept_rows(values, np.array([0, 0, len(values)]), 200)
    assert counts.tolist() == [0, 200]
    assert {123_457, 900_001, 400_000} < set(rows[:, 0])
    assert (np.diff(rows[:, 0]) > 0).all()


def test_statistics_agree_with_scipy():
    rng = np.random.default_rng(0)
    series = [np.convolve(rng.standard_t(5, n + 2), [1, 0.8, 0.3], "valid") for n in (512, 2560)]
    found = summary_statistics(
        1e-9 * np.concatenate(series)[:, None] + 5e-7, offsets_of(np.array([512, 2560]))
    )
    for y, row in zip(series, found, strict=True):
        z = (y - y.mean()) / y.std()
        frequency, power = welch(z, nperseg=256, noverlap=0, detrend=False)
        edges = [*(1 / np.array(PERIODS)), -1]
        shares = [
            power[(frequency <= edges[b]) & (frequency > edges[b + 1])].sum() for b in range(7)
        ]
        assert row[0] == pytest.approx(kurtosis(y, fisher=False))
        assert row[1] == pytest.approx(np.mean(z[1:] * z[:-1]))
        assert row[3:] == pytest.approx(shares / power.sum(), abs=0.005)


def test_statistics_survive_gaps_and_are_undefined_where_nothing_varies():
    sine = np.sin(np.arange(2000) * 2 * np.pi / 24)
    gappy = np.where(np.random.default_rng(0).random(2000) < 0.2, np.nan, sine)
    series = [sine, np.full(41, 0.1), gappy, sine[:0], np.full(5, np.nan), sine[:100]]
    found = summary_statistics(
        np.concatenate(series)[:, None], offsets_of(np.array([len(y) for y in series]))
    )
    np.testing.assert_allclose(found[2], found[0], atol=0.03)
    assert np.isnan(found[[1, 3, 4]]).all()
    assert found[5, 3:].argmax() == PERIODS.index(16)
    assert np.isnan(summary_statistics(np.empty((0, 1)), np.zeros(3, int))).all()


@pytest.mark.parametrize("period", [3, 7, 12, 20, 40, 50])
def test_a_cycle_of_any_period_has_more_rhythm_than_noise_or_drift(period):
    noise = np.random.default_rng(period).normal(size=1000)
    series = [np.sin(np.arange(1000) * 2 * np.pi / period) + 0.3 * noise, noise, noise.cumsum()]
    found = summary_statistics(np.concatenate(series)[:, None], 1000 * np.arange(4))[:, 2]
    assert found[0] > 0.6 > 0.2 > found[1:].max()
