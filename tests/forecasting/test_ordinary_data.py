"""Ordinary inputs that are easy to get silently wrong."""

import tracemalloc
from copy import copy

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from narrows import Forecaster, InputError, NarrowsWarning
from narrows.forecasting.candidates.kernels import _autoregression, _pooling, _smoothing
from narrows.forecasting.prediction import _chunks


def numbers(frame):
    return frame.filter(like="RIB").to_numpy()


@pytest.fixture(params=["fitted", "poster"])
def model(request):
    return request.getfixturevalue(request.param)


def test_blanks_give_finite_results(long, waves):
    y = waves(20, 150)
    y[0, 70], y[1, -1], y[2, 40], y[3, :30], y[4, 60:] = np.nan, np.nan, np.inf, np.nan, np.nan
    y[5:][np.random.default_rng(0).random((15, 150)) < 0.2] = np.nan
    model = Forecaster(12, max_steps=80, random_state=0).fit(long(y), h=12)
    forecast = model.predict(15, level=[80])
    assert (forecast.ds.min(), forecast.ds.max()) == (150, 164)
    assert np.abs(numbers(forecast) - 50).max() < 40
    assert np.isfinite(model.surprise(long(y)).iloc[:, 2:]).all(axis=None)


def test_blanks_at_the_end_lengthen_the_lead(fitted, seasonal):
    blanked = seasonal[:150].assign(y=lambda df: df.y.where(df.ds < 145))
    direct = fitted.predict(8, df=seasonal[:145], level=[80])
    np.testing.assert_allclose(
        numbers(fitted.predict(3, df=blanked, level=[80])), numbers(direct)[5:], rtol=1e-5
    )


def test_short_series_are_labelled_with_one_warning(long, waves):
    df = long([*waves(50, 60), [np.nan], [3], [3, 5], [3, 5, 4, 6]])
    with pytest.warns(NarrowsWarning, match="1 of 54 series") as caught:
        model = Forecaster(12, max_steps=80, random_state=0).fit(df, h=6)
    assert len(caught) == 1
    assert model.status_.status.tolist() == ["ok"] * 50 + ["empty"] + ["constant", "ok", "ok"]
    forecast = model.predict(20, level=[80])
    assert np.isfinite(numbers(forecast)).all()
    assert forecast.groupby("unique_id").RIB.first()[["s51", "s52", "s53"]].between(2.5, 8).all()
    with pytest.warns(NarrowsWarning, match="status"):
        model.predict(2, df=df)


@pytest.mark.filterwarnings("ignore:.*simple forecast")
@pytest.mark.parametrize(("make", "status"), [(Forecaster, "ok"), (Forecaster.paper, "simple")])
def test_too_little_data_to_train_on_gets_a_sound_forecast(make, status):
    y = 20 + 0.5 * np.arange(48)
    model = make().fit(y[:36] + np.random.default_rng(0).normal(0, 0.2, 36))
    assert (model.n_steps_, model.status_.status[0]) == (0, status)
    np.testing.assert_allclose(model.predict(12).RIB, y[36:], atol=2)


def test_constants_stay_constant(model, long):
    df = long([np.full(40, 7), np.zeros(40), np.full(40, -0.1)])
    forecast = numbers(model.predict(30, df=df, level=[80])).reshape(3, 30, 3)
    np.testing.assert_allclose(forecast.T, np.broadcast_to([7, 0, -0.1], (3, 30, 3)))
    assert model.status(df).status.tolist() == ["constant"] * 3


@pytest.mark.filterwarnings("ignore:.*simple forecast")
@pytest.mark.parametrize("y", [np.full(40, 7), np.zeros(400), np.arange(40) == 15, np.ones(1)])
@pytest.mark.parametrize("make", [Forecaster, Forecaster.paper])
def test_a_fit_on_a_constant_or_a_lone_spike_stays_flat(make, y):
    forecast = make(random_state=0).fit(y).predict(12, level=[80])
    assert np.isfinite(numbers(forecast)).all()
    np.testing.assert_allclose(forecast.RIB, float(y[-1]), atol=0.1)


@pytest.mark.parametrize("centre", [0, 50])
@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_forecasts_scale_with_the_units(model, seasonal, unit, centre):
    df = seasonal[:300].assign(y=lambda df: df.y - centre)
    plain, scaled = (model.predict(14, df=df.assign(y=df.y * k), level=[80]) for k in (1, unit))
    np.testing.assert_allclose(numbers(scaled) / unit, numbers(plain), atol=0.01)


@pytest.mark.slow
def test_a_fit_depends_on_neither_order_nor_units(seasonal):
    other = seasonal.sample(frac=1, random_state=0).assign(y=lambda df: df.y * 2.0**-30)
    model = Forecaster(max_steps=20, random_state=3)
    first, second = (clone(model).fit(df, h=12).predict(level=[80]) for df in (seasonal, other))
    first, second = (numbers(frame.sort_values(["unique_id", "ds"])) for frame in (first, second))
    np.testing.assert_allclose(second * 2.0**30, first, rtol=1e-5)


def test_sparse_counts_neither_go_negative_nor_run_away(long):
    rng = np.random.default_rng(0)
    counts = [
        *rng.poisson(0.15, (20, 150)),
        *rng.binomial(3, np.linspace(0.8, 0.1, 150), (20, 150)),
    ]
    model = Forecaster(12, max_steps=200, random_state=0).fit(long(counts), h=12)
    paths, forecast = model.simulate(52, 40).RIB, model.predict(12, level=[99])
    assert min(paths.min(), numbers(forecast).min()) == 0
    assert paths.mean() < 0.8
    assert paths.quantile(0.999) < 8


def test_negative_values_lift_the_floor_unless_they_are_returns(long, waves):
    y = np.abs(waves(2, 900) - 44)
    y[0, :100:3] = y[1, 3] = -30
    model = Forecaster(12, max_steps=20, random_state=0).fit(long(y), h=12)
    lowest = model.simulate(12, 500).groupby("unique_id").RIB.min()
    assert lowest["s0"] < 0 == lowest["s1"]


@pytest.mark.filterwarnings("ignore:.*simple forecast")
def test_trends_go_on_rising(long):
    rng = np.random.default_rng(0)
    slopes = rng.uniform(0.5, 2, (20, 1))
    y = slopes * np.arange(120) + rng.normal(0, 1, (20, 120))
    model = Forecaster(12, max_steps=150, random_state=0).fit(long(y), h=12)
    rises = model.predict(36).RIB.to_numpy().reshape(20, 36)[:, -1:] - slopes * 119
    np.testing.assert_allclose(rises, 36 * slopes, rtol=0.2)


@pytest.mark.slow
def test_a_season_far_larger_than_the_noise_is_followed_to_its_peaks(long):
    rng, steps = np.random.default_rng(0), np.arange(264)
    y = 1000 * np.sin(2 * np.pi * steps / 24 + rng.uniform(0, 7, (20, 1))) + rng.normal(
        size=(20, 264)
    )
    model = Forecaster(24, calibrate=False, latent_noise=False, max_steps=30, random_state=0)
    forecast = model.fit(long(y[:, :240]), h=24).predict().RIB
    assert np.abs(forecast - y[:, 240:].ravel()).max() < 15


@pytest.mark.slow
def test_company_and_chunks_change_nothing(model, seasonal, long, waves, monkeypatch):
    one = seasonal[seasonal.unique_id == "s1"]
    crowd = pd.concat([seasonal[:600], long(waves(1, 3000) * 1e6, ["big"])])[::-1]
    calls = [
        lambda df: model.predict(14, df=df, level=[80]),
        lambda df: model.simulate(14, 10, df=df),
        lambda df: model.surprise(df),
    ]
    alone = [call(one) for call in calls]
    monkeypatch.setattr(_chunks, "BUDGET", 30_000)
    for call, expected in zip(calls, alone, strict=True):
        found = call(crowd).query("unique_id == 's1'").reset_index(drop=True)
        pd.testing.assert_frame_equal(found, expected, rtol=1e-3, atol=1e-4)


def test_threads_change_nothing(model, seasonal, monkeypatch):
    monkeypatch.setattr(_chunks, "BUDGET", 30_000)
    df, one, three = seasonal[:900], *(copy(model).set_params(n_jobs=n) for n in (1, 3))
    pd.testing.assert_frame_equal(one.predict(14, df=df), three.predict(14, df=df))
    pd.testing.assert_frame_equal(one.surprise(df), three.surprise(df))
    for wrong in ("all", True, 1.5, 4_097, -4_097):
        with pytest.raises(InputError, match="n_jobs"):
            copy(model).set_params(n_jobs=wrong).predict(1)


def test_surprise_never_looks_ahead(model, seasonal):
    df = seasonal[:150]
    changed = df.assign(y=df.y.where(df.ds < 100, df.y * -1000))
    pd.testing.assert_frame_equal(
        *(model.surprise(one)[:99] for one in (changed, df)), rtol=5e-3, atol=0.03
    )


def test_bounds_never_cross(seasonal):
    model = Forecaster(max_steps=1, random_state=0).fit(seasonal[:900], h=12)
    forecast = model.predict(14, level=[90, 5, 60, 80])
    order = (
        [f"RIB-lo-{k}" for k in (90, 80, 60, 5)]
        + ["RIB"]
        + [f"RIB-hi-{k}" for k in (5, 60, 80, 90)]
    )
    assert (np.diff(forecast[order]) >= 0).all()
    with pytest.raises(InputError, match="percentages"):
        model.predict(3, level=[0.9])


@pytest.mark.slow
def test_memory_follows_the_data(fitted, long, waves):
    df = long([np.resize(waves(1, 1200), 1_000_000), *waves(1000, 30)])
    tracemalloc.start()
    clone(fitted).set_params(max_steps=5).fit(df, h=12).predict(12)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 400e6  # padding to the longest series would take 8 GB


def test_new_lengths_and_counts_compile_nothing(fitted, waves):
    kernels = _smoothing._smooth, _pooling._pool, _autoregression._run
    before = [len(kernel.signatures) for kernel in kernels]
    for length in range(20, 60):
        fitted.predict(length % 7 + 1, df=waves(length % 3 + 1, length))
    assert [len(kernel.signatures) for kernel in kernels] == before


def test_many_ids(fitted):
    y = np.random.default_rng(0).normal(50, 1, (10_000, 24))
    forecast = fitted.predict(1, df=y)
    np.testing.assert_array_equal(forecast.unique_id, np.arange(10_000))
    np.testing.assert_allclose(forecast.RIB[-5:], fitted.predict(1, df=y[-5:]).RIB, rtol=1e-5)
