"""Bounds, ceilings, returns, costs and the sizes of sales, on random families."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import narrows
from narrows import Forecaster, InputError, NarrowsWarning
from narrows.forecasting.constraints import with_usual_sizes, without_lone_trend
from narrows.forecasting.constraints._ceilings import find_ceilings
from narrows.forecasting.distribution import MEDIAN, SCORES, Marginals
from narrows.forecasting.features import Queries
from narrows.forecasting.history import without_returns

STEPS = [("D", 7), ("MS", 12), ("h", 24)]


def dated(y, freq="D", **columns):
    """Series (count, steps) as a long frame, with columns that broadcast to that shape."""
    y = np.atleast_2d(y)
    times = pd.date_range("2001-01-01", periods=y.shape[1], freq=freq)
    frame = pd.MultiIndex.from_product([range(len(y)), times], names=["unique_id", "ds"])
    columns = {k: np.broadcast_to(v, y.shape).ravel() for k, v in {"y": y, **columns}.items()}
    return frame.to_frame(index=False).assign(**columns)


def fitted(df, **options):
    return Forecaster(**{"max_steps": 0, "random_state": 0, **options}).fit(df, 12)


def numbers(frame):
    return frame.filter(like="RIB").to_numpy()


def family(draw, count=200):
    """Series of random length end to end, their offsets, and their season."""
    rng = np.random.default_rng(0)
    series = [draw(rng, rng.integers(48, 600)) for _ in range(count)]
    return np.concatenate(series) * 1.0, np.cumsum([0, *map(len, series)]), [7]


def normal(rng, n):
    return 100 + rng.uniform(1, 30) * rng.standard_normal(n)


def counts(rng, n):
    return rng.poisson(10 ** rng.uniform(-1, 2.5), n)


def rising(rng, n):
    y = np.linspace(1, rng.uniform(1.2, 3), n) * rng.lognormal(0, rng.uniform(0.002, 0.03), n)
    return np.rint(y * rng.uniform(950, 999) / y.max())


def weekly_peaks(rng, n):
    return np.where(np.arange(n) % 7, 1, 3) * rng.lognormal(0, rng.uniform(0.002, 0.05), n)


def on_and_off(rng, n):
    return np.where(rng.random(n) < rng.uniform(0.1, 0.8), 5, 1) + rng.normal(0, 0.03, n)


def cut_off(rng, n):
    y = normal(rng, n)
    return np.minimum(y, np.quantile(y, rng.uniform(0.4, 0.7)))


def cut_off_and_measured(rng, n):
    return cut_off(rng, n + 100) - abs(rng.normal(0, 0.005, n + 100)) * (rng.random(n + 100) < 0.2)


def sold_out(rng, n):
    seats = rng.integers(10, 200)
    return np.minimum(rng.poisson(1.1 * seats, n + 50), seats)


@pytest.mark.parametrize("draw", [normal, counts, rising, weekly_peaks, on_and_off])
def test_no_ceiling_is_found_where_there_is_none(draw):
    assert np.isfinite(find_ceilings(*family(draw))).mean() <= 0.005


@pytest.mark.parametrize("draw", [cut_off, cut_off_and_measured, sold_out])
def test_a_pile_at_the_top_is_a_ceiling_in_any_units(draw):
    y, offsets, seasons = family(draw)
    ceilings = find_ceilings(y, offsets, seasons)
    assert (ceilings == np.maximum.reduceat(y, offsets[:-1])).mean() > 0.9
    for unit in (1e-7, 0.3, 977):
        np.testing.assert_allclose(find_ceilings(unit * y, offsets, seasons), unit * ceilings)


def test_a_rise_passes_a_power_of_ten_in_any_units():
    rng = np.random.default_rng(0)
    y = np.linspace(1, 1.7, 350) * np.where(np.arange(350) % 7 < 5, 1, 0.5)
    y = y * rng.lognormal(0, 0.015, (6, 350))
    y *= 0.97 / y.max(axis=1, keepdims=True) * 10.0 ** np.arange(-2, 4)[:, None]
    model = fitted(dated(y))
    forecast = numbers(model.predict(90, level=[80]))
    assert (forecast[:, 0].reshape(6, -1).max(axis=1) > 1.04 * y.max(axis=1)).all()
    tripled = numbers(model.predict(90, dated(3 * y), level=[80]))
    np.testing.assert_allclose(tripled, 3 * forecast, rtol=1e-3)


def with_returns(rng, y, size):
    y = y * 1.0
    rows = rng.choice(len(y), 1 + len(y) // 100, replace=False)
    y[rows] = -size * rng.uniform(0.3, 3, len(rows))
    return y


def slow_seller(rng, n):
    return with_returns(rng, rng.poisson(rng.uniform(0.05, 2), n), 1)


def steady_seller(rng, n):
    unit = 10 ** rng.uniform(-3, 6)
    return with_returns(rng, unit * rng.lognormal(0, rng.uniform(0.02, 0.4), n), unit)


def temperature(rng, n):
    y = np.convolve(rng.standard_normal(n + 9), rng.uniform(0.3, 0.9) ** np.arange(10), "valid")
    return np.round(6 * (y - np.quantile(y, rng.uniform(0.005, 0.04))) / y.std() - 0.1, 1)


def negative_every_third_week(rng, n):
    return np.where(np.arange(n + 50) % 21 == 20, -40, rng.normal(80, 5, n + 50))


def fall_through_zero(rng, n):
    y = np.arange(n, 0, -1) + rng.normal(0, 0.3, n)
    return y - y[-rng.integers(1, 3)] - 0.1


@pytest.mark.parametrize("draw", [slow_seller, steady_seller])
def test_returns_and_nothing_else_become_blanks(draw):
    y, offsets, seasons = family(draw)
    kept = without_returns(y, offsets, seasons)
    np.testing.assert_array_equal(kept[y >= 0], y[y >= 0])
    assert (np.fmin.reduceat(kept, offsets[:-1]) >= 0).mean() > 0.97


@pytest.mark.parametrize("draw", [temperature, negative_every_third_week, fall_through_zero])
def test_other_negative_values_stay(draw):
    y, offsets, _ = family(draw)
    kept = without_returns(y, offsets, [7, 21])
    assert (np.minimum.reduceat(kept, offsets[:-1]) < 0).mean() > 0.95


def test_a_price_that_is_negative_each_sunday_noon_is_forecast():
    rng = np.random.default_rng(0)
    hours = np.arange(7 * 168)
    expected = np.where(hours % 168 == 156, -40, 80 + 15 * np.sin(hours * np.pi / 12))
    y = expected[:-168] + rng.normal(0, 3, (3, 6 * 168))
    forecast = fitted(dated(y, "h")).predict(168).RIB.to_numpy().reshape(3, -1)
    assert ((forecast < 0) == (expected[-168:] < 0)).all()


def test_an_item_with_a_return_and_no_sale_is_not_costs():
    y = np.random.default_rng(0).poisson(0.3, (5, 100))
    y[0] = 0
    y[0, 50] = -1
    assert fitted(dated(y)).simulate(12, 200).RIB.min() == 0


@pytest.mark.filterwarnings("ignore:.*simple forecast")
@pytest.mark.parametrize(
    ("freq", "season", "options"),
    [
        ("D", 7, {"future_cols": "offer", "max_steps": 30}),
        ("MS", 12, {"future_cols": "offer", "hierarchy": [["shop"]]}),
        ("h", 24, {"joint": True, "max_steps": 30}),
    ],
)
def test_costs_are_forecast_as_sales_negated(freq, season, options):
    rng = np.random.default_rng(season)
    offer = (rng.random(132) < 0.2) * 1.0
    rates = np.array([0.3, 2, 40, 900, 9])[:, None] * (1 + offer[:120])
    y = rng.poisson(rates * (1.5 + np.sin(np.arange(120) * 2 * np.pi / season))) * 1.0
    y[2, 70] = -55
    y[3] *= 0.37
    y[4] = np.nan
    X_df = dated(np.zeros((5, 132)), freq, offer=offer).groupby("unique_id").tail(12)
    X_df = X_df.drop(columns="y") if "future_cols" in options else None

    def answers(sign):
        df = dated(sign * y, freq, offer=offer[:120], shop=np.array([*"aabbb"])[:, None])
        model = fitted(df, **options)
        forecast = model.predict(X_df=X_df, level=[90], point="both")
        band = forecast[["RIB-lo-90", "RIB-hi-90"]].to_numpy()[:, ::sign]
        surprise = model.surprise()
        return [
            sign * forecast[["RIB", "RIB-mean"]].to_numpy(),
            sign * band,
            sign * numbers(model.simulate(n_paths=20, X_df=X_df)),
            sign * model.explain(X_df=X_df).iloc[:, 2:].to_numpy(),
            sign * numbers(surprise),
            surprise["tail"],
        ]

    sales = answers(1)
    assert sales[2].min() == 0
    for found, expected in zip(answers(-1), sales, strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-9)


def test_a_model_that_reads_costs_as_they_are_kept_holds_them_under_zero():
    y = -np.random.default_rng(0).lognormal(3, 0.9, (3, 100))
    y[0, 60] = 200
    model = fitted(dated(y))
    builder = replace(model.model_.builder, negates_costs=False)
    model.model_ = replace(model.model_, builder=builder)
    assert model.simulate(12, 200).RIB.max() == 0
    assert model.predict().RIB.mean() == pytest.approx(-20, abs=8)


def test_costs_and_sales_that_move_together_do_so_in_paths():
    rng = np.random.default_rng(0)
    sales = rng.normal(100, 10, 300)
    model = fitted(dated([sales, -0.5 * sales + rng.normal(0, 1, 300)]))
    paths = model.simulate(1, 500).RIB.to_numpy().reshape(2, -1)
    assert np.corrcoef(paths)[0, 1] < -0.5


@pytest.mark.parametrize(("freq", "season"), STEPS)
@pytest.mark.parametrize("sign", [1, -1])
def test_a_balance_passes_zero_only_if_it_may(freq, season, sign):
    rng = np.random.default_rng(season)
    n = rng.integers(60, 200)
    slope = 10 ** rng.uniform(-3, 5)
    df = dated(sign * slope * (np.arange(n, 0, -1) + 5 + rng.normal(0, 0.5, (3, n))), freq)

    def ends(bounds):
        forecast = fitted(df, bounds=bounds).predict(30).groupby("unique_id").RIB.last()
        return sign * forecast.to_numpy() / slope

    np.testing.assert_allclose(ends(None), -24, atol=10)
    np.testing.assert_allclose(ends((-sign * 5 * slope, "auto")[::sign]), -5)
    assert (ends("auto") >= 0).all()


@pytest.mark.filterwarnings("ignore:.*simple forecast")
@pytest.mark.parametrize(("lower", "upper"), [(0, 100), (0.25, 0.5), (-900, -200), (-3, 7)])
def test_every_answer_keeps_the_bounds(lower, upper, tmp_path):
    rng = np.random.default_rng(0)
    shares = np.linspace(0.05, 0.95, 80) + rng.uniform(-0.04, 0.04, (3, 80))
    shares[1] = shares[1, ::-1]
    shares[2] = np.nan
    df = dated(lower + (upper - lower) * shares)
    fitted(df, bounds=(lower, upper)).save(tmp_path / "model")
    model = narrows.load(tmp_path / "model")
    paths = numbers(model.simulate(40, 100))
    assert (paths.min(), paths.max()) == (lower, upper)
    for answer in (
        model.predict(40, level=[99], point="both"),
        model.explain(40),
        model.surprise(),
        model.cross_validation(df, 5, level=[99]),
    ):
        assert lower - 1e-9 <= numbers(answer).min() <= numbers(answer).max() <= upper + 1e-9


def test_a_total_is_not_held_to_its_members_bounds():
    y = np.random.default_rng(0).uniform(70, 100, (4, 100))
    model = fitted(dated(y, shop="a"), bounds=(50, 100), hierarchy=[["shop"]])
    forecast = model.predict(level=[99]).set_index("unique_id")
    np.testing.assert_allclose(forecast.RIB["total"], 340, rtol=0.05)
    assert forecast["RIB-hi-99"].drop(["total", "shop=a"]).max() == 100


def test_a_few_values_outside_are_clipped_and_most_are_refused():
    y = np.random.default_rng(0).uniform(70, 100, (2, 100))
    y[1, 97] = 100
    model = fitted(dated(y), bounds=(0, 100))
    y[1, 97] = 950
    with pytest.warns(NarrowsWarning, match="Series 1 has 950 at 2001-04-08") as caught:
        found = fitted(dated(y), bounds=(0, 100)).predict()
    assert len(caught) == 1
    pd.testing.assert_frame_equal(found, model.predict())
    with pytest.raises(InputError, match="100 of its 100 values outside bounds="):
        fitted(dated(y), bounds=(0, 1))
    with pytest.raises(InputError, match="outside bounds="):
        model.predict(df=dated(10 * y))


@pytest.mark.parametrize(
    "bounds", [5, "none", (1,), (0, 1, 2), (3, 3), (4, 1), (np.nan, 1), (True, 2), (np.inf, None)]
)
def test_bad_bounds_are_refused(bounds):
    with pytest.raises(InputError, match="bounds must be"):
        Forecaster(bounds=bounds).fit(np.arange(30.0))


def test_the_papers_model_refuses_bounds():
    with pytest.raises(InputError, match="bounds= needs"):
        Forecaster.paper(bounds=(0, 100)).fit(np.arange(30.0))


def test_the_command_takes_bounds(command):
    dated(np.arange(65.0, 5, -1) + np.sin(np.arange(60))).to_csv("in.csv", index=False)
    line = "forecast in.csv --horizon 30 --no-train --bounds"
    command(f"{line} -4,auto -o held.csv")
    command(f"{line} none -o free.csv")
    assert pd.read_csv("free.csv").RIB.min() < pd.read_csv("held.csv").RIB.min() == -4
    assert "--bounds must be" in command(f"{line} 100", status=1).stderr


def read(y):
    """The stages' view of the ends of some series."""
    model = fitted(dated(y))
    features = model.model_.builder.read(model.history_, 1)
    series = np.arange(len(y))
    queries = Queries(series, model.history_.lengths - 1, 0, 0, np.ones((len(y), 1), int))
    return features.history, features.inputs(queries)


def test_only_an_uncertain_sale_is_held_to_the_sizes_that_were_sold():
    rng = np.random.default_rng(0)
    sizes = 10 ** rng.uniform(-2, 4, 4)
    history, inputs = read(sizes[:, None] * (rng.random((4, 100)) < 0.3))
    knots = (sizes * [50, 50, 0.5, 50])[:, None] * np.exp(SCORES / 10)
    forecasts = Marginals.plain(knots, np.zeros(4))._replace(zero=np.array([0.7, 0.01, 0.7, 0.7]))
    hurdle = inputs.hurdle & [True, True, True, False]
    firsts = history.grid.row_offsets[:-1]
    held = with_usual_sizes(forecasts, history, firsts, history.ends, hurdle, 0.0).knots
    assert sizes[0] <= held[0, MEDIAN] < held[0, -1] < 3 * sizes[0]
    np.testing.assert_array_equal(held[1:], knots[1:])


def test_only_a_lone_value_loses_its_trend():
    y = np.random.default_rng(0).normal(50, 5, (2, 60))
    y[0, :-1] = np.nan
    knots = np.tile(SCORES + 2, (2, 1))
    np.testing.assert_allclose(without_lone_trend(knots, read(y)[1]), [SCORES, SCORES + 2])


@pytest.mark.parametrize("seed", range(6))
def test_payments_on_a_schedule_are_kept_and_returns_at_random_are_not(seed):
    rng = np.random.default_rng(seed)
    days = pd.date_range("2001-01-01", periods=900)
    paid = days.day.isin(rng.choice(np.arange(1, 29), 1)) & (days.month % rng.choice([1, 3]) == 0)
    for is_negative, is_kept in ((paid, True), (rng.permutation(paid), False)):
        y = np.where(is_negative, -4000, 200) * rng.normal(1, 0.04, len(days))
        assert (fitted(dated(y)).predict(92).RIB.min() < -3000) == is_kept


@pytest.mark.parametrize("seed", range(4))
def test_a_few_single_units_make_no_season_but_large_sales_do(seed):
    rng = np.random.default_rng(seed)
    units = rng.poisson(0.08, (300, 24))
    means = fitted(dated(units, "MS")).predict(12, point="mean").RIB
    assert means.mean() == pytest.approx(units.mean(), rel=0.25)
    rush = np.where(np.arange(36) % 12 == 11, rng.integers(400, 600, 36), 0)
    assert fitted(dated(rush, "MS")).predict(12, point="mean").RIB.iloc[-1] > 300
