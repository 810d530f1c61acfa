"""Folding recovers planted periods and shapes, and survives curves that have none."""

import numpy as np
import pandas as pd
import pytest
from astropy.timeseries import LombScargle

from narrows import SeriesMap
from narrows.data import Schema, to_panel
from narrows.data.uneven import fold, trait_coordinates


def nights(seed=0, count=300, span=400):
    """Times of a survey that visits on random nights, within a few hours of midnight."""
    rng = np.random.default_rng(seed)
    return np.sort(50_000 + rng.integers(span, size=count) + rng.uniform(-0.15, 0.15, count))


def fold_one(t, y):
    values, _, traits = fold(t, np.asarray(y, float).reshape(len(t), -1), np.array([0, len(t)]))
    return values, traits.iloc[0]


@pytest.mark.parametrize("period", [0.071, 0.43, 0.57, 5.3, 130])
def test_a_planted_sinusoid(period):
    t = nights()
    y = 12 + np.sin(2 * np.pi * t / period) + np.random.default_rng(1).normal(0, 0.1, len(t))
    values, traits = fold_one(t, y)
    assert traits["fold_period"] == pytest.approx(period, rel=0.03 * period / 400)
    slow = LombScargle(t, y).power(1 / traits["fold_period"], method="slow")
    assert traits["fold_power"] == pytest.approx(slow, abs=0.005)
    assert traits["fold_amplitude"] == pytest.approx(2 / 14, rel=0.1)
    wave = np.exp(2j * np.pi * np.arange(len(values)) / 32)
    assert abs(np.mean(wave * values[:, 0])) == pytest.approx(0.5, rel=0.05)


def test_the_two_eclipses_of_a_binary_stay_apart():
    t = nights(count=900)
    phase = t / 1.7 % 1
    y = 10 + np.exp(-(((phase - 0.25) / 0.06) ** 2)) + 0.7 * np.exp(-(((phase - 0.75) / 0.06) ** 2))
    values, traits = fold_one(t, y)
    assert values[[0, 16, 32], 0] == pytest.approx([11, 10, 10.7], abs=0.05)
    assert traits["fold_asymmetry"] < -0.3


def test_even_times_give_no_mirror_period():
    t = np.arange(500.0)
    assert fold_one(t, np.sin(2 * np.pi * t / 7))[1]["fold_period"] == pytest.approx(7, rel=1e-3)


@pytest.mark.parametrize("factor", [1e-9, 1e9])
def test_units_and_the_origin_of_time_do_not_matter(factor):
    t = nights()
    y = 5 + (t / 3.3 % 1)
    (values, traits), (scaled, same) = fold_one(t, y), fold_one(t + 2_400_000, y * factor)
    np.testing.assert_allclose(scaled / factor, values, rtol=1e-6)
    np.testing.assert_allclose(same, traits, rtol=1e-5)


def test_unusable_curves_stop_nothing():
    t = nights()
    wave = np.sin(t)
    curves = {
        "good": (t, np.where(t % 7 < 1, np.nan, wave)),
        "spike": (t, t == t[5]),
        "seconds": (t * 86_400, wave),
        "short": (t[:3], wave[:3]),
        "one time": (0 * t, wave),
        "blank": (t, wave * np.nan),
        "flat": (t, 0 * t),
    }
    frames = [pd.DataFrame({"unique_id": k, "ds": t, "y": 1.0 * y}) for k, (t, y) in curves.items()]
    panel = to_panel(pd.concat(frames), Schema(fold=True))
    assert list(panel.ids) == list(curves)
    assert (
        list(np.isfinite(trait_coordinates(panel.static)).all(axis=1)) == [True] * 3 + [False] * 4
    )
    assert list(panel.static["fold_period"][[0, 2]]) == pytest.approx(
        [2 * np.pi, 2 * np.pi * 86_400], rel=1e-3
    )


def test_channels_share_the_first_one_s_period():
    t = nights()
    values, _ = fold_one(t, np.column_stack([np.sin(t), -2 * np.sin(t), t * np.nan]))
    np.testing.assert_allclose(values[:, 1], -2 * values[:, 0])
    assert np.isnan(values[:, 2]).all()


def test_the_map_tells_apart_curves_that_differ_only_in_period():
    rng = np.random.default_rng(0)
    periods = np.tile([0.6, 9.0], 12) * rng.uniform(0.9, 1.1, 24)
    times = [nights(seed, 120, 150) for seed in range(24)]
    mags = [15 + np.sin(2 * np.pi * t / period) for t, period in zip(times, periods, strict=True)]
    stars = pd.DataFrame({"mjd": times, "mag": mags})
    model = SeriesMap(fold=True, n_steps=200, random_state=0).fit(stars[:16])
    distances = np.linalg.norm(model.transform(stars[16:])[:, None] - model.embedding_, axis=2)
    assert list(distances.argmin(axis=1) % 2) == [0, 1] * 4
