"""Newest values that may be errors: the mixture of two readings, its paths, and the warning."""

import warnings

import numpy as np
import pandas as pd
import pytest

from narrows import Forecaster, NarrowsWarning
from narrows.forecasting.distribution import PROBABILITIES, SCORES, Marginals, mixture


def monthly(seed, last_factor=1.0):
    rng = np.random.default_rng(seed)
    t = np.arange(rng.integers(48, 120))
    y = (100 + t) * (1 + 0.2 * np.sin(2 * np.pi * t / 12)) * rng.normal(1, 0.02, len(t))
    y = np.round(y * 10.0 ** rng.integers(0, 5), 1)
    y[-1] = np.round(y[-1] * last_factor, 1)
    days = pd.date_range("2010-01-01", periods=len(t), freq="MS")
    return pd.DataFrame({"unique_id": "shop", "ds": days, "y": y})


@pytest.mark.parametrize("seed", range(8))
def test_a_mixtures_knots_are_the_quantiles_of_its_draws(seed):
    rng = np.random.default_rng(seed)
    means = rng.normal(0, 10, 2)
    deviations = rng.uniform(0.3, 3, 2)
    weight = rng.choice([0.07, 0.3, 0.57, 0.85])
    parts = [
        Marginals.plain(mean + deviation * SCORES[None], np.array([-np.inf]))
        for mean, deviation in zip(means, deviations, strict=True)
    ]
    which = (rng.random(200_000) < weight).astype(int)
    draws = rng.normal(means[which], deviations[which])
    knots = mixture(*parts, np.array([weight])).knots[0]
    np.testing.assert_allclose((draws[:, None] < knots).mean(axis=0), PROBABILITIES, atol=0.006)


@pytest.mark.parametrize("factor", [0.4, 3])
@pytest.mark.parametrize("seed", range(3))
def test_a_far_last_value_is_named_and_its_paths_allow_both_readings(seed, factor):
    clean = Forecaster(random_state=0).fit(monthly(seed), 12).predict().RIB.sum()
    df = monthly(seed, factor)
    model = Forecaster(random_state=0).fit(df, 12)
    assert model.status_.status.tolist() == ["doubtful"]
    named = f"'shop' is {df.y.iloc[-1]:,.10g} at {df.ds.iloc[-1]:%Y-%m}"
    with pytest.warns(NarrowsWarning, match=named):
        totals = model.simulate(12, 1_000).groupby("sample_id").RIB.sum() / clean
    assert totals.median() == pytest.approx(1, abs=0.06)
    far_end = totals.quantile(0.025 if factor < 1 else 0.975)
    assert (far_end - 1) / (factor - 1) > 0.5


@pytest.mark.parametrize("seed", range(3))
def test_no_warning_comes_of_usual_values_or_of_a_past_cutoff(seed):
    df = monthly(seed)
    df.loc[len(df) - 7, "y"] *= 3
    model = Forecaster(random_state=0).fit(df, 6)
    with warnings.catch_warnings(action="error"):
        model.predict()
        model.cross_validation(df, 6)
    assert model.status_.status.tolist() == ["ok"]


def test_a_last_value_that_a_covariate_explains_is_not_in_doubt():
    df = monthly(0)
    df["promo"] = df.index.isin([5, 16, 31, len(df) - 1])
    df["y"] *= np.where(df.promo, 3, 1)
    assert Forecaster(future_cols="promo").fit(df, 6).status_.status.tolist() == ["ok"]
    assert Forecaster().fit(df, 6).status_.status.tolist() == ["doubtful"]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("last_day", [0, 1])
def test_a_closed_last_day_of_hours_is_in_doubt(seed, last_day):
    rng = np.random.default_rng(seed)
    times = pd.date_range("2025-03-03", periods=24 * rng.integers(30, 60), freq="h")
    rates = 50.0 * ((times.hour > 8) & (times.hour < rng.integers(15, 22)))
    rates[-24:] *= last_day
    df = pd.DataFrame({"unique_id": "shop", "ds": times, "y": rng.poisson(rates)})
    status = Forecaster(max_steps=0).fit(df, 24).status_.status
    assert status.tolist() == ["ok" if last_day else "doubtful"]
