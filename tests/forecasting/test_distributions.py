"""Intervals and paths mean what they say."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from narrows import Forecaster, read
from narrows.forecasting import distribution
from narrows.forecasting.distribution import SCORES
from narrows.forecasting.training import _held_out


@pytest.fixture(scope="module")
def unseen(long, waves):
    """The past and the next 24 steps of series that no model was fitted on."""
    y = waves(150, 174, seed=5)
    return long(y[:, :150]), y[:, 150:]


def test_gaussian_knots_give_gaussian_quantiles_scores_and_mean():
    knots, scores = 3 + 2 * SCORES[None], np.linspace(-5, 5, 21)
    np.testing.assert_allclose(
        distribution.value_at(knots, scores[None])[0], 3 + 2 * scores, atol=1e-12
    )
    np.testing.assert_allclose(
        distribution.score_of(knots.repeat(21, 0), 3 + 2 * scores), scores, atol=1e-12
    )
    floored = stats.norm(3, 2).expect(lb=0)
    assert distribution.Marginals.plain(knots, np.zeros(1)).mean() == pytest.approx(
        floored, rel=2e-3
    )


def test_keyed_draws_are_independent_normals():
    draws = distribution.normals(np.arange(20, dtype=np.uint64)[:, None], 0, np.arange(5000))
    assert stats.kstest(draws.ravel(), "norm").pvalue > 0.01
    assert np.abs(np.corrcoef(draws) - np.eye(20)).max() < 0.06


def test_a_hurdle_gives_its_zeros_and_its_scores_invert_its_values():
    plain = distribution.Marginals.plain(np.exp(1 + SCORES[None] / 2), np.zeros(1))
    marginals = plain._replace(zero=np.array([0.7]), whole=np.array([True]))
    scores = stats.norm.ppf((np.arange(2000) + 0.5) / 2000)
    values = marginals.at(scores[None])[0]
    assert (values == 0).mean() == pytest.approx(0.7, abs=1e-3)
    assert marginals.mean() == pytest.approx(values.mean(), rel=0.01)
    low, high = marginals.take(np.zeros(2000, int)).score_range(values)
    assert ((low <= scores + 1e-9) & (scores <= high + 1e-9)).all()


def test_each_series_paths_have_its_own_correlation():
    basis, planted = distribution.kernels(np.arange(1, 17), 4), np.zeros((2, distribution.KERNELS))
    planted[0, [0, 1, 8]], planted[1, 2] = (0.5, 0.2, 0.3), 1
    scores = distribution.across_leads(
        np.random.default_rng(0).normal(size=(9000, 2, 16)), planted, 4
    )
    for own, weights in zip(scores.swapaxes(0, 1), planted, strict=True):
        np.testing.assert_allclose(np.cov(own.T), np.tensordot(weights, basis, 1), atol=0.05)


@pytest.mark.parametrize(("leads", "season"), [(1, 1), (2, 7), (40, 7), (200, 24)])
def test_the_quick_correlation_is_the_weighted_mean_of_the_kernels(leads, season):
    copulas = np.random.default_rng(0).dirichlet(np.ones(distribution.KERNELS), 3)
    units = np.eye(leads)[:, None].repeat(3, axis=1)
    factors = distribution.across_leads(units, copulas, season).swapaxes(0, 1)
    expected = np.tensordot(copulas, distribution.kernels(np.arange(1, leads + 1), season), 1)
    np.testing.assert_allclose(factors.mT @ factors, expected, atol=1e-5)


@pytest.mark.parametrize("stretch", [0.6, 1.0, 1.9])
def test_calibration_moves_towards_the_right_width(stretch):
    factors = _held_out.calibration_factors(
        stretch * np.random.default_rng(0).standard_normal(20_000)
    )
    np.testing.assert_allclose(factors[[2, 8]], stretch**_held_out._CALIBRATION, rtol=0.03)


@pytest.mark.slow
def test_training_learns_a_law_that_no_candidate_knows():
    """The logistic map is uncorrelated, so untrained weights do no better than its median."""
    y = np.random.default_rng(0).uniform(0.1, 0.9, (160, 150))
    for t in range(1, 150):
        y[:, t] = 3.99 * y[:, t - 1] * (1 - y[:, t - 1])
    model = Forecaster(1, random_state=0).fit(y[:60], h=1)
    errors = model.predict(1, df=y[60:, :-1]).RIB - y[60:, -1]
    assert errors.abs().mean() < 0.25 * np.abs(y[60:, -1] - np.median(y)).mean()


def test_it_beats_the_seasonal_naive_forecast_on_unseen_series(fitted, unseen):
    past, truth = unseen
    errors = fitted.predict(12, df=past).RIB.to_numpy().reshape(-1, 12) - truth[:, :12]
    naive = past.y.to_numpy().reshape(-1, 150)[:, -12:] - truth[:, :12]
    assert fitted.seasons_ == (12,)
    assert np.abs(errors).mean() < 0.8 * np.abs(naive).mean()


@pytest.mark.parametrize(("h", "count"), [(12, 150), (24, 50)], ids=["within", "past"])
def test_intervals_hold_about_the_fitted_horizon(fitted, unseen, h, count):
    forecast = fitted.predict(h, df=unseen[0][: count * 150], level=[80])
    y = pd.Series(unseen[1][:count, :h].ravel())
    held = y.between(forecast["RIB-lo-80"], forecast["RIB-hi-80"])[forecast.ds >= 138 + h]
    assert held.mean() == pytest.approx(0.8, abs=0.7 / np.sqrt(count))


@pytest.mark.filterwarnings("ignore:.*simple forecast")
@pytest.mark.parametrize("walks", [True, False])
@pytest.mark.slow
def test_totals_of_one_short_series_are_covered(walks):
    y = np.random.default_rng(0).standard_normal((60, 82))
    y, held = y.cumsum(axis=1) if walks else y, []
    for one in y:
        paths = Forecaster(1, random_state=0).fit(one[:70], h=12).simulate(12, 100).RIB.to_numpy()
        low, high = np.quantile(paths.reshape(100, 12).sum(axis=1), [0.1, 0.9])
        held.append(low <= one[70:].sum() <= high)
    assert np.mean(held) == pytest.approx(0.8, abs=0.12)


def test_totals_are_covered_and_series_are_independent(fitted, unseen):
    past, truth = unseen
    totals = fitted.simulate(12, 300, df=past).RIB.to_numpy().reshape(150, 300, 12).sum(axis=2)
    low, high = np.quantile(totals, [0.1, 0.9], axis=1)
    actual = truth[:, :12].sum(axis=1)
    assert np.mean((low <= actual) & (actual <= high)) == pytest.approx(0.8, abs=0.1)
    assert abs(np.corrcoef(totals)[np.triu_indices(150, 1)].mean()) < 0.01


@pytest.mark.parametrize("model", ["fitted", "poster"])
def test_predict_and_simulate_agree(request, model, unseen):
    model, past = request.getfixturevalue(model), unseen[0][:300]
    forecast = model.predict(14, df=past, level=[80])
    paths = model.simulate(14, 400, df=past).RIB.to_numpy().reshape(2, 400, 14)
    for column, share in (("RIB-lo-80", 0.1), ("RIB", 0.5), ("RIB-hi-80", 0.9)):
        below = (paths <= forecast[column].to_numpy().reshape(2, 1, 14)).mean(axis=1)
        np.testing.assert_allclose(below, share, atol=0.1)
        assert below.mean() == pytest.approx(share, abs=0.025)


def test_the_posters_form_learns_from_the_last_value_alone(poster, unseen):
    past, truth = unseen
    errors = poster.predict(1, df=past, point="mean").RIB - truth[:, 0]
    last = past.groupby("unique_id", sort=False).y.last() - truth[:, 0]
    assert poster.model_.sizes[:4] == (1, 1, 0, 0)
    assert errors.abs().mean() < 0.7 * last.abs().mean()


@pytest.mark.parametrize("model", ["fitted", "poster"])
def test_surprise_finds_a_spike_and_is_calm_elsewhere(request, model, long, waves):
    y = waves(10, 150, seed=9)
    y[0, 120] += 15
    found = request.getfixturevalue(model).surprise(long(y))
    first, rest = found[found.unique_id == "s0"].set_index("ds"), found[found.unique_id != "s0"]
    assert list(found) == ["unique_id", "ds", "y", "RIB", "tail", "bits"]
    assert first["tail"][30:].idxmin() == 120
    assert (rest[rest.ds > 30]["tail"] < 0.2).mean() == pytest.approx(0.2, abs=0.08)


@pytest.mark.parametrize(("spike", "low", "high"), [(15, 5, np.inf), (0, 0.5, 2)])
def test_the_posters_bits_rise_at_a_spike_and_not_without_one(
    poster, long, waves, spike, low, high
):
    y = waves(20, 150, seed=9)
    y[:, 120] += spike
    bits = poster.surprise(long(y)).groupby("ds").bits.mean()
    assert low < bits.loc[120:121].mean() / bits.loc[30:119].mean() < high


@pytest.mark.parametrize("model", ["fitted", "poster"])
def test_a_steps_surprise_is_the_same_when_it_is_the_last(request, model, seasonal):
    model, one = request.getfixturevalue(model), seasonal[:150].drop(index=[97, 98])
    whole = model.surprise(one).set_index("ds")
    for last in (3, 8, 96, 99, 100):
        found = model.surprise(one[one.ds <= last]).set_index("ds").loc[last]
        assert list(found.iloc[1:]) == pytest.approx(list(whole.loc[last].iloc[1:]), rel=1e-3)


def test_surprise_judges_by_the_forecast_that_predict_gives(fitted, seasonal):
    one = seasonal[:150]
    step = fitted.surprise(one).set_index("ds").loc[100]
    forecast = fitted.predict(1, df=one[:100], level=[max(100 * (1 - step["tail"]), 1)]).iloc[0, 2:]
    assert pytest.approx(forecast.RIB, rel=1e-6) == step.RIB
    assert np.abs(forecast[1:] - step.y).min() < 1e-4


def test_a_figure_of_a_few_series_shows_their_forecasts(fitted):
    ids, forecast = ["s31", "s2", "s31"], fitted.predict(5).set_index("unique_id").RIB
    figure = fitted.plot(5, ids=ids)
    for name, ax in zip(ids, figure.axes, strict=True):
        ends = [line.get_ydata()[-1] for line in ax.lines]
        assert pytest.approx(forecast[name].iloc[-1], rel=1e-5) in ends
    plt.close(figure)


def test_a_figure_names_the_values_as_their_file_did(fitted, seasonal, tmp_path):
    seasonal[:150].rename(columns={"y": "Load (kW)"}).to_csv(tmp_path / "a.csv", index=False)
    figure = fitted.plot(5, df=read(tmp_path / "a.csv"))
    assert figure.axes[0].get_ylabel() == "Load (kW)"
    plt.close(figure)


@pytest.mark.slow
def test_intervals_hold_on_a_few_real_series(data_dir):
    covered = []
    for name, season in (("m4_hourly", 24), ("electricity_35d", 24), ("los_loop_speed", 288)):
        df = pd.read_parquet(data_dir / "forecast" / f"{name}.parquet")[["unique_id", "y"]]
        few = df[df.unique_id.isin(df.unique_id.unique()[1::70])]
        found = Forecaster(season, random_state=0).cross_validation(few, 12, 16, level=[80])
        covered.append(found.y.between(found["RIB-lo-80"], found["RIB-hi-80"]).mean())
    assert np.mean(covered) == pytest.approx(0.8, abs=0.06)
