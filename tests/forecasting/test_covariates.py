"""Covariates and the calendar are used, and lined up with the right series and steps."""

import numpy as np
import pandas as pd
import pytest

import narrows
from narrows import Forecaster, InputError

COUNT, DAYS, H = 40, 200, 4


@pytest.fixture(scope="module")
def shop():
    """Sales that follow the price, promotions, yesterday's visits and, by region, the weekend."""
    rng, shape = np.random.default_rng(0), (COUNT, DAYS + H)
    dates = pd.date_range("2024-01-01", periods=DAYS + H)
    price, visits, promoted = (
        rng.normal(10, 1, shape),
        rng.normal(0, 1, shape),
        rng.random(shape) < 0.2,
    )
    coastal = np.arange(COUNT)[:, None] % 2 == 0
    y = 100 - 4 * price + 10 * promoted + 5 * np.roll(visits, 1, axis=1) + rng.normal(0, 0.5, shape)
    columns = {
        "unique_id": np.arange(COUNT).repeat(DAYS + H),
        "ds": np.tile(dates, COUNT),
        "y": (y + 6 * coastal * (dates.day_of_week >= 5)).ravel(),
        "price": price.ravel(),
        "offer": np.where(promoted, "sale", "none").ravel(),
        "visits": visits.ravel(),
        "region": np.where(coastal, "coast", "inland").repeat(DAYS + H),
    }
    df = pd.DataFrame(columns)
    return df[df.ds < dates[DAYS]], df[df.ds >= dates[DAYS]]


@pytest.fixture(scope="module")
def model(shop):
    named = {"future_cols": ["price", "offer"], "past_cols": "visits", "static_cols": "region"}
    return Forecaster(**named, max_steps=500, random_state=0).fit(shop[0], h=2)


def test_all_kinds_together_leave_little_error(model, shop):
    errors = (
        (model.predict(H, X_df=shop[1]).RIB - shop[1].y.to_numpy())
        .abs()
        .to_numpy()
        .reshape(COUNT, H)
    )
    assert model.seasons_ == (7,)
    # The past covariate tells of lead 1 only; not knowing it costs an error of 4.
    assert errors[:, 0].mean() < 1.5
    assert 3 < errors[:, 1:].mean() < 5


@pytest.mark.parametrize("lead", range(H))
def test_a_change_moves_its_own_series_and_step(model, shop, lead):
    future = shop[1].assign(offer="none")
    chosen = ((future.unique_id == 3) & (future.ds == future.ds.iloc[lead])).to_numpy()
    changed = future.assign(offer=np.where(chosen, "sale", "none")).sample(frac=1, random_state=0)
    past = shop[0][shop[0].unique_id < 5]
    rise = (model.predict(H, past, changed).RIB - model.predict(H, past, future).RIB).to_numpy()
    assert rise[3 * H + lead] == pytest.approx(10, abs=3)
    assert np.abs(np.delete(rise, slice(3 * H + lead, 4 * H))).max() < 1e-3


@pytest.mark.slow
def test_a_static_covariate_tells_series_apart_that_look_alike(long):
    y, signs = np.random.default_rng(0).normal(size=(600, 20)), np.resize([-1, 1], 600)
    for t in range(1, 20):
        y[:, t] += 0.7 * signs * y[:, t - 1]
    df = long(y).assign(sign=signs.repeat(20))
    model = Forecaster(1, static_cols="sign", random_state=0).fit(df, h=1)
    twins = long([[1, -1, -1, 1, 1, -1, 0, 2]] * 2).assign(sign=np.repeat([-1, 1], 8))
    swinging, lasting = model.predict(1, df=twins).RIB
    assert lasting > swinging + 1


def test_blanks_and_new_categories_are_tolerated(model, shop):
    past = shop[0].assign(price=shop[0].price.where(shop[0].index % 7 > 0), region="moon")
    with pytest.warns(narrows.NarrowsWarning, match="'offer' is 'new'"):
        assert model.predict(2, past, shop[1].assign(offer="new")).RIB.between(20, 100).all()


def test_lacking_covariates_are_refused(model, shop):
    with pytest.raises(InputError, match="X_df"):
        model.predict(2)
    with pytest.raises(InputError, match="'visits'"):
        model.predict(2, shop[0].drop(columns="visits"), shop[1])
    with pytest.raises(InputError, match="held numbers"):
        model.predict(2, shop[0].assign(visits="many"), shop[1])


def test_codings_survive_a_file(model, shop, tmp_path):
    model.save(tmp_path / "m")
    found = narrows.load(tmp_path / "m").simulate(H, 3, X_df=shop[1])
    pd.testing.assert_frame_equal(found, model.simulate(H, 3, X_df=shop[1]))


def test_surprise_reads_the_covariates_up_to_the_last_step(model, shop):
    past = shop[0][: 2 * DAYS]
    last = past.groupby("unique_id").tail(1)
    expected = model.predict(1, df=past.drop(last.index), X_df=last).RIB
    found = model.surprise(past).groupby("unique_id").tail(1).RIB
    np.testing.assert_allclose(found, expected, rtol=5e-3)
