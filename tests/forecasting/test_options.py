"""Every option of a fit takes effect, or is refused."""

from dataclasses import replace

import numpy as np
import pytest

from narrows import Forecaster, InputError, NarrowsWarning
from narrows.forecasting._settings import Settings
from narrows.forecasting.training import _schedule
from narrows.forecasting.training._method import Method, choose_method

NEED_TRAINING = [
    {"beta": 1e-4},
    {"beta": 0},
    {"latent_noise": False},
    {"joint": True},
    {"max_lead": 3},
    {"hidden_size": 8},
    {"window": 5},
    {"output": "gaussian"},
    {"lags": False},
]


def method_of(values, **options):
    return choose_method(Settings.of(Forecaster(**options).get_params()), values)


@pytest.mark.parametrize("options", NEED_TRAINING)
def test_an_option_that_needs_training_gets_it_or_is_refused(options):
    for values in (100, 499, 100_000):
        for hierarchy in (None, ["kind"]):
            method = method_of(values, hierarchy=hierarchy, **options)
            assert method not in (Method.PRETRAINED, Method.SIMPLE)
    with pytest.raises(InputError, match=f"max_steps=0 .* {next(iter(options))}="):
        method_of(100_000, max_steps=0, **options)


def test_without_such_options_the_data_decide():
    assert method_of(499) is Method.PRETRAINED
    assert method_of(500) is Method.ADAPTED
    assert method_of(500, hierarchy=["kind"]) is Method.ADAPTED
    assert method_of(500, max_steps=0, calibrate=False, window=12) is Method.PRETRAINED
    assert method_of(79, lags=False) is Method.SIMPLE


@pytest.mark.slow
def test_a_high_beta_narrows_the_bottleneck_of_few_values_and_of_a_hierarchy(long, waves):
    df = long(waves(3, 100)).assign(kind="a")
    for options in ({}, {"hierarchy": ["kind"]}):
        plain = Forecaster(12, random_state=0, **options).fit(df, 6)
        narrow = Forecaster(12, beta=5, max_steps=30, random_state=0, **options).fit(df, 6)
        assert narrow.n_steps_ > 0
        assert narrow.surprise().bits.mean() < 0.7 * plain.surprise().bits.mean()


def test_leads_are_trained_as_far_as_max_lead_even_past_h(waves):
    def forecast(max_lead):
        model = Forecaster(12, max_lead=max_lead, max_steps=40, random_state=0)
        return model.fit(waves(20, 100), 2).predict(12, level=[80])

    assert forecast(2).equals(forecast(None))
    assert not forecast(12).equals(forecast(None))


@pytest.mark.parametrize(
    ("estimator", "shape", "name"),
    [
        (Forecaster(beta=1), (1, 2), "beta"),
        (Forecaster(hidden_size=4), (3, 1), "hidden_size"),
        (Forecaster.paper(beta=1), (1, 50), "beta"),
        (Forecaster.paper(window=5), (25, 4), "window"),
        (Forecaster(joint=True), (4, 8), "joint"),
        (Forecaster(max_lead=2), (4, 8), "max_lead"),
        (Forecaster.paper(joint=True), (2, 30), "joint"),
        (Forecaster.paper(max_lead=5), (1, 60), "max_lead"),
        (Forecaster.paper(calibrate=True), (1, 60), "calibrate"),
        (Forecaster.paper(max_steps=0), (1, 500), r"paper\(\), .* has none"),
        (Forecaster.paper(holidays="DE"), (1, 500), "holidays"),
        (Forecaster(calibrate="no"), (1, 500), "calibrate"),
        (Forecaster(max_lead=2_000), (1, 500), "max_lead"),
    ],
)
def test_an_option_that_cannot_take_effect_is_refused(waves, estimator, shape, name):
    with pytest.raises(InputError, match=name):
        estimator.fit(waves(*shape))


@pytest.mark.parametrize("option", ["future_cols", "past_cols", "static_cols"])
@pytest.mark.parametrize("shape", [(2, 30), (25, 4)])
def test_covariates_that_no_network_would_read_are_refused(long, waves, option, shape):
    df = long(waves(*shape)).assign(size=lambda df: df.unique_id == "s0")
    with pytest.raises(InputError, match=option):
        Forecaster.paper(**{option: "size"}).fit(df)
    for plain in (Forecaster.paper(season_length=12), Forecaster(lags=False)):
        with pytest.warns(NarrowsWarning, match="simple forecast"):
            assert plain.fit(df).n_steps_ == 0


def test_new_weights_are_known_by_name_and_not_by_being_zero(long, waves):
    df = long(waves(2, 50)).assign(size=lambda df: df.unique_id == "s0")
    model = Forecaster(12, static_cols="size", max_steps=0).fit(df).model_
    zeros = {name: np.zeros_like(array) for name, array in model.weights.items()}
    ones = {name: np.ones_like(array) for name, array in model.weights.items()}
    moved = _schedule._part_way(replace(model, weights=zeros), ones, 0.25)
    static = np.char.startswith(model.builder.columns.side, "static[")
    assert static.any()
    np.testing.assert_array_equal(moved.pop("decoder_side")[:, 0], np.where(static, 1, 0.25))
    assert all((array == 0.25).all() for array in moved.values())
