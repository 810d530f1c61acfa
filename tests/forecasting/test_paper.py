"""The poster's model: its inputs against plain loops, its options, and what it learns."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import narrows
from narrows import Forecaster, NarrowsWarning
from narrows.data import to_panel
from narrows.forecasting.features import Queries, recent
from narrows.forecasting.paper import PaperBuilder


def builder_of(panel, window=8, members=1):
    return PaperBuilder.of(panel, season=1, max_lead=1, window=window, members=members)


def inputs_at(builder, panel, end):
    members = np.arange(builder.members)
    return builder.read(panel).inputs(Queries(np.array([0]), np.array([end]), 0, members, 1))


def test_x_is_the_place_in_the_range_and_y_the_next_value():
    y = np.random.default_rng(0).normal(size=30)
    panel = to_panel(y)
    features = builder_of(panel).read(panel)
    queries = Queries(np.array([0]), np.array([20]), np.arange(3), 0, 1)
    places = [6 * (y[t] - y[: t + 1].min()) / np.ptp(y[: t + 1]) - 3 for t in range(13, 21)]
    np.testing.assert_allclose(features.inputs(queries).x[:, 0, 0], places, atol=0.01)
    np.testing.assert_array_equal(features.truth(queries)[0], y[[21, 20, 19]])


def test_a_vector_is_read_as_errors_from_its_levels():
    y = np.random.default_rng(0).normal(size=(3, 40)).cumsum(axis=1)
    builder = builder_of(to_panel(y), members=3)
    levels = pd.DataFrame(y.T).ewm(alpha=builder.gain, adjust=False).mean()
    errors = y.T - levels.shift()
    scales = (errors**2).expanding().mean() ** 0.5
    inputs = inputs_at(builder, to_panel(y), 39)
    np.testing.assert_allclose(inputs.x[:, 0], (errors / scales)[-8:], rtol=1e-5)
    np.testing.assert_allclose(inputs.centre[0], levels.iloc[-1])


def test_the_level_is_quick_for_walks_and_slow_for_noise():
    noise = np.random.default_rng(0).normal(size=(5, 500))
    assert builder_of(to_panel(noise), members=5).gain == 0.05
    assert builder_of(to_panel(noise.cumsum(axis=1)), members=5).gain == 1


@pytest.mark.parametrize("members", [1, 3])
@pytest.mark.parametrize("seed", range(10))
def test_inputs_do_not_see_the_future(members, seed):
    rng = np.random.default_rng(seed)
    y = np.where(rng.random((3, 60)) < 0.2, np.nan, rng.normal(size=(3, 60)))
    end = rng.integers(60)
    other = np.where(np.arange(60) > end, 1e6, y)
    builder = builder_of(to_panel(y), members=members)
    found = [inputs_at(builder, to_panel(values), end) for values in (y, other)]
    for one, another in zip(*found, strict=True):
        assert one is None or np.isfinite(one).all()
        np.testing.assert_array_equal(one, another)


@pytest.mark.parametrize("members", [1, 2])
def test_a_sampled_value_is_read_as_a_seen_one(members):
    y = np.random.default_rng(0).normal(size=(2, 300))
    y[:, -2:] = [0.5, -0.5]
    past = to_panel(y[:, :-2])
    builder = builder_of(past, members=members)
    features = builder.read(past, h=2).copies(2)
    features.extend(np.full(4, 298), np.vstack([-y[:, -2:], y[:, -2:]]))
    second_copy = Queries(np.array([2 // members]), np.array([299]), 0, np.arange(members), 1)
    rolled = features.inputs(second_copy)
    seen = inputs_at(builder, to_panel(y), 299)
    np.testing.assert_allclose(rolled.x, seen.x, atol=0.02)
    np.testing.assert_allclose(rolled.centre, seen.centre, atol=0.02)


@pytest.mark.parametrize("window", [12, 200, 1_024])
def test_forecasts_read_the_whole_window_that_training_does(window, waves):
    panel = to_panel(waves(1, 3_000))
    builder = builder_of(panel, window)
    history = recent(panel, builder)
    kept = inputs_at(builder, history, history.lengths[0] - 1)
    assert kept.seen.all()
    np.testing.assert_allclose(kept.x, inputs_at(builder, panel, 2_999).x, rtol=0.1, atol=0.2)


@pytest.mark.slow
def test_the_sunspots_are_forecast_better_than_by_an_autoregression():
    """AR(24) has an RMSE of 0.0632. Training that was tuned for other networks gave 0.0648."""
    df = narrows.datasets.sunspots()
    found = Forecaster.paper(random_state=0).fit(df[:1_000], 1).surprise(df)[999:]
    assert np.sqrt(((found.y - found.RIB) ** 2).mean()) / df.y.max() < 0.0632


@pytest.mark.slow
def test_noise_is_forecast_by_its_mean_and_spread():
    y = np.random.default_rng(0).normal(size=2_000)
    found = Forecaster.paper(random_state=0).fit(y[:500], 1).surprise(y)[499:]
    assert (found.y - found.RIB).std() < 1.05
    assert (found["tail"] < 0.2).mean() == pytest.approx(0.2, abs=0.06)


@pytest.mark.parametrize("memory", [0, 0.9])
@pytest.mark.slow
def test_a_short_series_is_learned_from_and_not_by_heart(memory):
    held = []
    for seed in range(5):
        y = lfilter([1], [1, -memory], np.random.default_rng(seed).normal(size=400))
        found = Forecaster.paper(random_state=0).fit(y[:90]).surprise(y)[89:]
        assert (found.y - found.RIB).std() < 1.5  # With memory, the mean would score 2.3.
        held.append((found["tail"] > 0.2).mean())
    assert min(held) > 0.6
    assert np.mean(held) == pytest.approx(0.8, abs=0.08)


@pytest.mark.slow
def test_a_short_vector_is_not_learned_by_heart():
    held = []
    for seed in range(4):
        y = np.random.default_rng(seed).normal(size=(4, 300))
        found = Forecaster.paper(joint=True, random_state=0).fit(y[:, :100]).surprise(y)
        held.append((found.query("ds >= 100")["tail"] > 0.2).mean())
    assert min(held) > 0.6
    assert np.mean(held) == pytest.approx(0.8, abs=0.08)


@pytest.mark.parametrize("joint", [False, True])
@pytest.mark.parametrize("walks", [False, True])
@pytest.mark.slow
def test_blanks_at_the_end_widen_the_forecast_of_a_walk_and_not_of_noise(long, joint, walks):
    noise = np.random.default_rng(0).normal(size=(4, 300))
    y = 100 + (noise.cumsum(axis=1) if walks else noise)
    model = Forecaster.paper(joint=joint, max_steps=200, random_state=0).fit(long(y))
    for blanks in (3, 30):
        df = long(np.pad(y, [(0, 0), (0, blanks)], constant_values=np.nan))
        forecast = model.predict(3, df=df, level=[80])
        widths = (forecast["RIB-hi-80"] - forecast["RIB-lo-80"]).to_numpy().reshape(4, 3)
        variances = blanks + np.arange(1, 4) if walks else 1
        ratios = np.median(widths, axis=0) / (2.563 * np.sqrt(variances))
        assert ratios[0] > 0.75, (blanks, ratios)
        # Paths are drawn back towards the range so far, with or without blanks.
        assert (ratios > 0.6).all(), (blanks, ratios)
        assert (ratios < 1.5).all(), (blanks, ratios)


@pytest.mark.parametrize("season", [2, 7, 12])
def test_a_given_season_shows_the_decoder_the_value_at_the_targets_phase(season):
    y = np.random.default_rng(season).normal(size=60)
    panel = to_panel(y)
    builder = PaperBuilder.of(panel, season, max_lead=15, window=8, members=1)
    leads = np.arange(1, 16)
    inputs = builder.read(panel).inputs(Queries(np.array([0]), np.array([40]), 0, 0, leads))
    shown = inputs.side[..., builder.columns.side.index("season_ago")]
    expected = [y[: 40 + 1][(40 + lead) % season :: season][-1] for lead in leads]
    np.testing.assert_allclose((inputs.centre + inputs.scale * shown)[0], expected, atol=1e-5)
    assert "season_ago" not in builder_of(panel).columns.side


@pytest.fixture(scope="module", params=range(3))
def priced(request, long):
    """A series that is linear in its price, and a model of all but its last step."""
    price, noise = np.random.default_rng(request.param).normal(size=(2, 301))
    df = long([50 + 5 * price + 0.5 * noise]).assign(price=price)
    return df, Forecaster.paper(future_cols="price", random_state=0).fit(df[:300])


@pytest.mark.slow
def test_a_covariates_effect_is_no_incident_but_a_fault_beside_it_is(priced):
    df, model = priced
    assert model.anomalies(df).empty
    assert model.anomalies(df.assign(y=df.y + 10 * (df.ds == 200))).start.tolist() == [200]


@pytest.mark.slow
def test_a_covariate_far_outside_its_fitted_range_is_held_and_warned_of(priced):
    df, model = priced

    def forecast(price):
        return model.predict(1, X_df=df[300:].assign(price=price)).RIB[0]

    fitted = df.price[:300]
    for end, side in ((fitted.min(), -1), (fitted.max(), 1)):
        with pytest.warns(NarrowsWarning, match="'price' is .*1000"):
            far = forecast(side * 1_000.0)
        assert far == pytest.approx(forecast(end + side * 0.49999 * np.ptp(fitted)), abs=0.01)
    assert forecast(1.0) - forecast(-1.0) == pytest.approx(10, abs=1.5)


@pytest.mark.slow
def test_a_vector_follows_wandering_levels_and_a_shared_cycle(tmp_path):
    rng = np.random.default_rng(0)
    cycle = rng.uniform(-3, 3, (20, 1)) * np.sin(2 * np.pi * np.arange(700) / 7)
    noise = rng.normal(size=(20, 700))
    y = 50 + rng.normal(0, 0.3, (20, 700)).cumsum(axis=1) + cycle + noise
    model = Forecaster.paper(joint=True, max_steps=800, random_state=0).fit(y[:, :600], 1)
    found = model.surprise(y).query("ds >= 600")
    errors = (found.y - found.RIB).groupby(found.unique_id).std()
    assert errors.mean() < 1.35  # The best possible is 1.16.
    model.save(tmp_path / "m")
    pd.testing.assert_frame_equal(narrows.load(tmp_path / "m").simulate(3, 4), model.simulate(3, 4))


@pytest.mark.slow
def test_a_series_of_a_vector_is_forecast_from_its_leader():
    y = np.random.default_rng(0).normal(size=(4, 1_200))
    y[1] = np.roll(y[0], 1)
    model = Forecaster.paper(joint=True, max_steps=800, random_state=0).fit(y[:, :1_000], 1)
    found = model.surprise(y).query("ds >= 1_000")
    errors = (found.y - found.RIB).groupby(found.unique_id).std()
    assert errors[1] < 0.5
    assert errors.drop(1).between(0.85, 1.2).all()


@pytest.mark.slow
def test_covariates_are_learned_and_far_leads_are_forecast_directly(long):
    rng = np.random.default_rng(0)
    offer, rain, noise = rng.normal(size=(3, 10, 303))
    y = 30 + 2 * offer + 2 * np.roll(rain, 1, axis=1) + 0.3 * noise
    df = long(y).assign(offer=offer.ravel(), rain=rain.ravel(), kind="shop")
    columns = {"future_cols": "offer", "past_cols": "rain", "static_cols": "kind"}
    model = Forecaster.paper(max_lead=3, window=12, max_steps=800, random_state=0, **columns)
    forecast = model.fit(df[df.ds < 300], 1).predict(3, X_df=df[df.ds >= 300])
    assert model.model_.builder.max_lead == 3
    # Rain is known for the first lead alone.
    expected = 30 + 2 * offer[:, 300:] + 2 * rain[:, 299:300] * [1, 0, 0]
    errors = forecast.RIB.to_numpy().reshape(10, 3) - expected
    assert np.abs(errors).mean(axis=0).max() < 0.8
