"""Ordinary business data whose right forecast is known."""

import numpy as np
import pandas as pd
import pytest

from narrows import Forecaster, NarrowsWarning

YEAR = np.array([80, 75, 90, 95, 100, 105, 110, 108, 100, 105, 130, 220.0])


def dated(y, freq="MS", start="2020-01-01", tz=None, **columns):
    """Series (count, steps) as a long frame, with columns of the same shape."""
    y = np.atleast_2d(y)
    times = pd.date_range(start, periods=y.shape[1], freq=freq, tz=tz)
    frame = pd.MultiIndex.from_product([range(len(y)), times], names=["unique_id", "ds"])
    columns = {k: np.broadcast_to(v, y.shape).ravel() for k, v in {"y": y, **columns}.items()}
    return frame.to_frame(index=False).assign(**columns)


def split(df, h):
    later = df.groupby("unique_id").cumcount(ascending=False) < h
    return df[~later], df[later]


def forecast(df, h, level=None, point="median", **options):
    """The forecast of the last `h` steps of `df`, beside their true values."""
    past, future = split(df, h)
    model = Forecaster(random_state=0, **options).fit(past, h)
    X_df = future if model.future_cols else None
    return model.predict(h, X_df=X_df, level=level, point=point).assign(y=future.y.to_numpy())


def noise(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape)


WEEKS = 100 + 20 * np.sin(np.arange(52) / 8) + 120 * (np.arange(52) > 48)


@pytest.mark.parametrize(
    ("y", "freq", "h"),
    [
        (np.tile(YEAR, 3), "MS", 12),
        (np.tile(YEAR, 3)[5:], "MS", 12),
        (np.tile(WEEKS, 3), "W", 52),
        (np.tile([90, 120, 100, 170.0], 3), "QS", 4),
        ((100 + 6 * np.arange(60)) * np.tile(YEAR / 100, 5), "MS", 12),
        (100 * 1.05 ** np.arange(48), "MS", 12),
        (100 * 1.1 ** np.arange(20), "YS", 5),
        (100 * 1.02 ** np.arange(60) * np.tile(YEAR / 100, 5), "MS", 12),
        (50 + 3.0 * np.arange(16), "YS", 6),
    ],
)
def test_a_clean_pattern_is_carried_on(y, freq, h):
    found = forecast(dated(y, freq), h)
    assert (found.RIB / found.y - 1).abs().max() < 0.03


def test_a_season_shrinks_with_a_falling_trend():
    found = forecast(dated((900 - 6 * np.arange(60)) * np.tile(YEAR / 100, 5)), 12)
    assert (found.RIB / found.y - 1).abs().max() < 0.05


@pytest.mark.parametrize("max_steps", [0, 3000])
@pytest.mark.parametrize(("rate", "expected"), [(0.1, [0, 3, 6]), (1, [20, 28, 37])])
@pytest.mark.slow
def test_totals_of_slow_sellers(rate, expected, max_steps):
    y = np.random.default_rng(0).poisson(rate, (20, 365))
    model = Forecaster(max_steps=max_steps, random_state=0).fit(dated(y, "D"), 28)
    paths = model.simulate(28, 300).RIB.to_numpy().reshape(-1, 28)
    assert (paths % 1 == 0).all()
    np.testing.assert_allclose(
        np.quantile(paths.sum(axis=1), [0.05, 0.5, 0.95]),
        expected,
        atol=1 if max_steps else 2,
        rtol=0.12,
    )
    assert model.predict(28, point="mean").RIB.mean() == pytest.approx(
        rate, rel=0.15 if max_steps else 0.25
    )


@pytest.mark.parametrize("blanks", ["scattered", "a third", "a week", "closed on holidays"])
def test_blanks_leave_a_slow_seller_its_zeros_and_whole_numbers(blanks):
    rng = np.random.default_rng(0)
    y, shut = rng.poisson(0.3, (30, 307)).astype(float), np.arange(307) % 37 == 11
    if blanks == "closed on holidays":  # Such days are blanked out when their effect is removed.
        y[:, shut] = 0
    else:
        steps = {
            "scattered": shut[:-8],
            "a third": rng.random(299) < 1 / 3,
            "a week": np.s_[250:257],
        }
        y[:, :-8][:, steps[blanks]] = np.nan
    options = {"future_cols": "shut", "season_length": 7, "max_steps": 0}
    found = forecast(dated(y, "D", shut=shut), 7, [80], "both", **options)
    assert (found[["RIB", "RIB-lo-80", "RIB-hi-80"]] % 1 == 0).all(axis=None)
    assert found["RIB-mean"].mean() == pytest.approx(0.3, rel=0.2)


@pytest.fixture(scope="module")
def shop():
    """Twenty items sell 40 a day, and 60 on promotion. One stopped 60 days ago, and one 10."""
    rng = np.random.default_rng(0)
    promoted = rng.random((20, 379)) < 0.15
    y = rng.poisson(40 + 20 * promoted)
    y[0, -74:] = y[1, -24:] = 0
    df = dated(y, "D", promo=promoted)
    return forecast(df, 14, [80], future_cols="promo").assign(promo=promoted[:, -14:].ravel())


def test_a_dead_item_does_not_dilute_the_promotion_of_others(shop):
    means = shop[shop.unique_id > 1].groupby("promo").RIB.mean()
    np.testing.assert_allclose(means, [40, 60], atol=1.5)


def test_a_long_run_of_zeros_is_believed_and_a_short_one_doubted(shop):
    assert shop[shop.unique_id == 0].RIB.max() < 1
    doubted = shop[shop.unique_id == 1].tail(7)
    assert (doubted["RIB-lo-80"] < 1).all()
    assert (doubted["RIB-hi-80"] > 25).all()


@pytest.mark.parametrize("seed", range(3))
def test_a_promotion_counts_on_one_short_series(seed):
    promoted = np.random.default_rng(seed).random(72) < 0.2
    promoted[[-3, -8]] = True
    y = 300 + np.arange(72) + np.tile(YEAR, 6) + 100 * promoted + 5 * noise(72, seed=seed)
    found = forecast(dated(y, promo=promoted), 12, future_cols="promo")
    assert (found.RIB - found.y).abs().max() < 25


@pytest.mark.parametrize("day", ["is_month_start", "is_month_end"])
def test_a_day_of_the_month_counts(day):
    special = getattr(pd.date_range("2020-01-01", periods=1070), day)
    found = forecast(dated(100 + 60 * special + 3 * noise(1070), "D"), 45)
    np.testing.assert_allclose(found.RIB, 100 + 60 * special[-45:], atol=5)


def test_a_closure_seen_twice_is_forecast():
    closed = np.isin(np.arange(500), [100, 290, 495])
    y = (100 + 5 * noise(500)) * ~closed
    found = forecast(dated(y, "D", closed=closed), 10, future_cols="closed")
    np.testing.assert_allclose(found.RIB, 100 * ~closed[-10:], atol=4)


def test_holidays_move_with_the_calendar():
    days = pd.date_range("2021-01-01", "2024-04-10")
    easter = days.isin(pd.to_datetime(["2021-04-05", "2022-04-18", "2023-04-10", "2024-04-01"]))
    y = (100 - 30 * (days.day_of_week > 4)) * (1 - 0.5 * easter) + 2 * noise(len(days))
    found = forecast(dated(y, "D", days[0]), 14, holidays="DE-BY")
    assert (found.RIB - found.y).abs().max() < 8


@pytest.mark.parametrize("last", ["2024-03-30", "2024-04-01", "2024-10-26", "2024-10-28"])
@pytest.mark.parametrize("zone", ["Europe/Berlin", "UTC"], ids=["people", "sun"])
def test_a_daily_pattern_keeps_to_its_clock(last, zone):
    hours = pd.date_range(
        end=pd.Timestamp(last) + pd.Timedelta("2D"), periods=6000, freq="h", tz="Europe/Berlin"
    )
    y = 20 + 50 * (hours.tz_convert(zone).hour == 8) + noise(len(hours))
    found = forecast(dated(y, "h", hours[0]), 48, max_steps=0)
    assert (found.RIB - found.y).abs().max() < 8


@pytest.mark.parametrize("ceiling", [1, 100, 250])
def test_a_bound_is_kept(ceiling):
    y = ceiling * np.minimum(
        0.96 + 0.04 * noise(3, 200), 1 if ceiling == 250 else 1 - abs(noise(3, 200, seed=1)) / 500
    )
    model = Forecaster(random_state=0).fit(y, 20)
    assert model.simulate(20, 100).RIB.max() <= ceiling
    assert model.predict(20, level=[99])["RIB-hi-99"].max() == y.max()


@pytest.mark.parametrize("last", [0.99, 99, 97.5])
def test_a_steady_rise_passes_a_round_number(last):
    y = last * np.linspace(0.3, 1, 40) * (1 + noise(40) / 1000)
    assert Forecaster().fit(y).predict(10).RIB.iloc[-1] > 1.1 * last


@pytest.mark.parametrize("ago", [480, 30, 1])
def test_one_return_does_not_make_sales_negative(ago):
    y = np.random.default_rng(0).poisson(0.5, 500)
    y[-ago] = -1
    assert Forecaster(random_state=0).fit(dated(y, "D"), 14).simulate(14, 200).RIB.min() == 0


@pytest.mark.parametrize("season", [1, 7, 12])
def test_no_lumpy_item_runs_away(season):
    rng = np.random.default_rng(season)
    y = (rng.random((200, 60)) < 0.2) * np.ceil(rng.lognormal(1.5, 0.9, (200, 60)))
    means = Forecaster(season, max_steps=0).fit(y).predict(12, point="mean").RIB.to_numpy()
    assert (means.reshape(200, 12).max(axis=1) < y.max(axis=1)).all()


@pytest.mark.slow
def test_an_item_that_has_never_sold_may_sell():
    rng = np.random.default_rng(0)
    y = rng.poisson(rng.gamma(0.6, 0.2, (600, 1)), (600, 32))
    found = forecast(dated(y), 12, [95], "mean")
    never = found[found.unique_id.isin(np.flatnonzero(y[:, :20].sum(axis=1) == 0))]
    assert 0.5 < never.RIB.mean() / never.y.mean() < 2.5
    assert (never.y <= never["RIB-hi-95"]).mean() > 0.95


@pytest.mark.parametrize(
    ("column", "value", "named"), [("event", "Xmas", "'Xmas'"), ("price", 1000.0, "1000")]
)
def test_a_strange_covariate_is_named_and_tamed(column, value, named):
    price, event = 10 + noise(3, 210), np.where(np.arange(210) % 30 == 0, "xmas", "none")
    y = 100 - 5 * (price - 10) + 30 * (event == "xmas") + noise(3, 210, seed=1)
    past, future = split(dated(y, "D", price=price, event=event), 10)
    model = Forecaster(future_cols=["price", "event"], max_steps=0).fit(past, 10)
    with pytest.warns(NarrowsWarning, match=f"'{column}' is {named}"):
        found = model.predict(10, X_df=future.assign(**{column: value}))
    assert found.RIB.between(55, 125).all()
    with pytest.warns(NarrowsWarning, match="'new'"):
        model.predict(10, X_df=pd.concat([future, future[:10].assign(unique_id="new")]))


def test_noise_has_no_effects_and_a_flat_forecast():
    df = dated(50 + noise(5, 1128), "D", price=noise(5, 1128, seed=1))
    found = forecast(df, 28, [80], future_cols="price")
    assert (found.RIB - 50).abs().mean() < 0.12
    assert (found["RIB-hi-80"] - found["RIB-lo-80"]).mean() == pytest.approx(2.56, rel=0.08)
