"""Previews, against plain loops."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from narrows.data import offsets_of
from narrows.view.content import kept_rows, shorten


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
