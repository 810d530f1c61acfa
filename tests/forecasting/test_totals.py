"""Totals and their members, on random families of shops whose future is known."""

from copy import copy

import numpy as np
import pandas as pd
import pytest

import narrows
from narrows import Forecaster
from narrows.forecasting.distribution import KERNELS, SHARED_STEPS, across_series

pytestmark = pytest.mark.filterwarnings("ignore:.*(simple forecast|ended long before)")

# Each kind of step, with its season and a length of history.
STEPS = [("MS", 12, 48), ("D", 7, 150), ("W", 52, 170), ("h", 24, 300)]
H = 6


def frame(y, freq, **columns):
    """Series (count, steps) as a long frame, which has no row for a blank."""
    keys = [[f"s{i}" for i in range(len(y))], pd.date_range("2020", periods=y.shape[1], freq=freq)]
    df = pd.MultiIndex.from_product(keys, names=["unique_id", "ds"]).to_frame(index=False)
    df = df.assign(y=y.ravel(), **{name: values.ravel() for name, values in columns.items()})
    # A series with no value keeps its last row.
    is_planned = np.isnan(y).all(axis=1, keepdims=True) & (np.arange(y.shape[1]) == y.shape[1] - 1)
    return df[df.y.notna() | is_planned.ravel()]


def forecast(df, h=H, hierarchy=(), **options):
    """Each column of the forecast, as a table (series and totals, h)."""
    hierarchy = None if hierarchy is None else list(hierarchy)
    model = Forecaster(hierarchy=hierarchy, **{"max_steps": 0, "random_state": 0, **options})
    found = model.fit(df, h).predict(level=[80], point="mean")
    return found.pivot(index="unique_id", columns="ds")


def means(found, series):
    return found.RIB.loc[[f"s{i}" for i in series]].to_numpy()


def shops(rng, steps):
    """Four to eight shops that stay, and then two to six that come or go, and their levels."""
    staying = int(rng.integers(4, 9))
    levels = 10 ** rng.uniform(0, 4) * rng.uniform(0.9, 1.1, (staying + rng.integers(2, 7), 1))
    y = levels * (1 + rng.uniform(0.01, 0.04) * rng.standard_normal((len(levels), steps)))
    return y, levels, staying


# Each change is made to the last shops' values, and returns whether they go on, if that is known.
def planned(y, rng):
    y[:] = np.nan
    return True


def just_opened(y, rng):
    for shop in y:
        shop[: -rng.integers(2, 6)] = np.nan
    return True


def opened_one_by_one(y, rng):
    for shop in y:
        shop[: int(rng.uniform(0.4, 0.9) * len(shop))] = np.nan
    return True


def closed(y, rng):
    y[:, -y.shape[1] // 5 :] = np.nan
    return False


def closed_with_zeros(y, rng):
    for shop in y:
        shop[-rng.integers(3, 15) :] = 0


def opened_after_zeros(y, rng):
    for shop in y:
        shop[: -rng.integers(3, 15)] = 0


def late(y, rng):
    for shop in y:
        shop[-rng.integers(1, 6) :] = np.nan
    return True


def gaps(y, rng):
    y[rng.random(y.shape) < rng.uniform(0.05, 0.5)] = np.nan
    y[:, -1] = np.nanmean(y, axis=1)
    return True


CHANGES = [
    planned,
    just_opened,
    opened_one_by_one,
    closed,
    closed_with_zeros,
    opened_after_zeros,
    late,
    gaps,
]


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("seed", range(len(STEPS)))
@pytest.mark.filterwarnings("ignore:.*is 0 at .* far from its usual course")
def test_members_that_come_and_go_rob_no_others(change, seed):
    rng = np.random.default_rng(seed)
    freq, _, steps = STEPS[seed % len(STEPS)]
    y, levels, staying = shops(rng, steps)
    go_on = change(y[staying:], rng)
    found = forecast(frame(y, freq))
    ratios = means(found, range(len(y))).mean(axis=1) / levels[:, 0]
    np.testing.assert_allclose(ratios[:staying], 1, atol=0.04)
    if go_on is None:  # How long zeros last is for the network to say.
        return
    np.testing.assert_allclose(ratios[staying:], go_on, atol=0.2)
    total = levels.sum() if go_on else levels[:staying].sum()
    assert found.RIB.loc["total"].mean() == pytest.approx(total, rel=0.06)


@pytest.mark.parametrize("seed", range(len(STEPS)))
def test_a_shop_that_has_just_opened_keeps_its_own_forecast(seed):
    rng = np.random.default_rng(seed)
    freq, _, steps = STEPS[seed]
    y, _, _ = shops(rng, steps)
    y[0, : -rng.integers(1, 6)] = np.nan
    together, alone = (means(forecast(frame(y, freq), H, tiers), [0]) for tiers in ([], None))
    np.testing.assert_allclose(together, alone, rtol=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_a_constant_member_stays_constant(seed):
    y, levels, _ = shops(np.random.default_rng(seed), 48)
    y[0] = levels[0]
    np.testing.assert_allclose(means(forecast(frame(y, "MS")), [0]), levels[0, 0], rtol=1e-6)


def test_a_launch_that_is_planned_far_ahead_ends_no_other_series():
    y, levels, _ = shops(np.random.default_rng(0), 130)
    y[:, 100:] = np.nan
    y[0] = np.nan
    found = forecast(frame(y, "D"))
    assert found.RIB.loc["total"].mean() == pytest.approx(levels.sum(), rel=0.05)


@pytest.mark.parametrize("seed", range(3))
def test_totals_show_a_season_that_noise_hides_though_members_change(seed):
    rng = np.random.default_rng(seed)
    season = 1 + 0.5 * np.sin(2 * np.pi * np.arange(60) / 12 + rng.uniform(0, 7))
    y = rng.poisson(1.5 * season[:48], (120, 48)).astype(float)
    y[rng.random(y.shape) < 0.04] = np.nan
    y[100:110, :44] = np.nan
    y[110:, 30:] = np.nan
    y[:100, -1] = rng.poisson(1.5 * season[47], 100)
    df = frame(y, "MS")
    together = forecast(df, 12)
    alone = forecast(df[df.unique_id.isin(df.unique_id.unique()[:100])], 12, hierarchy=None)
    errors = [
        abs(means(found, range(100)).mean(axis=0) - 1.5 * season[48:]).mean()
        for found in (together, alone)
    ]
    assert errors[0] < 0.16
    assert errors[0] < errors[1]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("recurs", [True, False])
def test_a_member_is_off_season_only_where_its_blanks_recur(seed, recurs):
    rng = np.random.default_rng(seed)
    freq, season, steps = STEPS[seed % len(STEPS)]
    steps += int(rng.integers(season))
    y, levels, _ = shops(rng, steps)
    is_shut = (np.arange(steps + season) + rng.integers(season)) % season < season * 0.4
    y[0, is_shut[:steps] if recurs else rng.permutation(is_shut[:steps])] = np.nan
    found = forecast(frame(y, freq), season)
    expected = levels.repeat(season, axis=1)
    if recurs:
        expected[0, is_shut[steps:]] = 0
    np.testing.assert_allclose(means(found, range(len(y))), expected, rtol=0.12)
    np.testing.assert_allclose(found.RIB.loc["total"], expected.sum(axis=0), rtol=0.05)


def test_a_total_is_scored_while_a_member_is_off_season():
    y, _, _ = shops(np.random.default_rng(0), 70)
    y[0, 3::7] = np.nan
    y[1, -2] = np.nan
    found = Forecaster(hierarchy=[], max_steps=0).cross_validation(frame(y, "D"), 7)
    # The gap is of unknown size, and so is the total that day.
    known = np.delete(np.nansum(y, axis=0)[-7:], -2)
    np.testing.assert_allclose(found[found.unique_id == "total"].y, known)


@pytest.mark.parametrize(
    ("freq", "blank", "earlier_gap", "ended"),
    [
        ("MS", 10, 0, True),
        ("MS", 3, 0, False),
        ("MS", 10, 5, False),
        ("W", 20, 0, True),
        ("D", 7, 0, False),
        ("h", 20, 0, False),
        ("h", 30, 0, True),
    ],
)
def test_a_long_blank_is_an_end_unless_the_series_has_come_back_before(
    freq, blank, earlier_gap, ended
):
    y, levels, _ = shops(np.random.default_rng(0), 100)
    y[0, -blank:] = np.nan
    y[0, 40 : 40 + earlier_gap] = np.nan
    found = means(forecast(frame(y, freq)), [0])
    np.testing.assert_allclose(found, 0 if ended else levels[0, 0], rtol=0.1)


# Each draws the past (series, steps) of monthly series, and futures (draws, H) of their total.
def slow_sellers(rng):
    rates = rng.uniform(0.1, 0.5, (120, 1))
    return rng.poisson(rates, (120, 72)), rng.poisson(rates.sum(), (500, H))


def one_season(rng):
    rates = 8 + 4 * np.sin(2 * np.pi * np.arange(72 + H) / 12 + rng.uniform(0, 7))
    return rng.poisson(rates[:72], (120, 72)), rng.poisson(120 * rates[72:], (500, H))


def independent(rng):
    return rng.normal(100, 3, (40, 72)), rng.normal(4000, 3 * np.sqrt(40), (500, H))


def shared_shocks(rng):
    y, totals = independent(rng)
    return y + rng.normal(0, 3, 72), totals + 40 * rng.normal(0, 3, totals.shape)


def shared_drift(rng):
    y, totals = independent(rng)
    drift = rng.normal(0, 1.5, 72).cumsum()
    return y + drift, totals + 40 * (drift[-1] + rng.normal(0, 1.5, totals.shape).cumsum(axis=1))


@pytest.mark.parametrize(
    "family", [slow_sellers, one_season, independent, shared_shocks, shared_drift]
)
@pytest.mark.slow
def test_a_totals_interval_is_as_wide_as_its_future_is_unsure(family):
    """A season is estimated, so the right width is also that of the total's own forecast."""
    held = []
    widths = []
    for seed in range(5):
        y, futures = family(np.random.default_rng(seed))
        summed = forecast(frame(y, "MS")).loc["total"]
        direct = forecast(frame(y.sum(axis=0, keepdims=True), "MS"), hierarchy=None).loc["s0"]
        low = summed["RIB-lo-80"].to_numpy()
        high = summed["RIB-hi-80"].to_numpy()
        held.append(np.mean((low <= futures) & (futures <= high)))
        others = [2.56 * futures.std(axis=0), direct["RIB-hi-80"] - direct["RIB-lo-80"]]
        widths.append(np.mean(high - low) / np.mean(others, axis=1))
    over_noise, over_direct = np.mean(widths, axis=0)
    assert np.mean(held) > 0.68
    assert over_noise < 1.8
    assert over_direct == pytest.approx(1, abs=0.25)


def test_a_group_that_moves_together_stays_so_beside_one_that_does_not():
    rng = np.random.default_rng(0)
    y = np.vstack([shared_shocks(rng)[0], slow_sellers(rng)[0]])
    kinds = np.repeat(["fast", "slow"], [40 * 72, 120 * 72])
    found = forecast(frame(y, "MS", kind=kinds), hierarchy=["kind"])
    deviations = (found["RIB-hi-80"] - found["RIB-lo-80"]).mean(axis=1) / 2.56
    assert deviations["kind=fast"] == pytest.approx(40 * 3, rel=0.25)
    assert deviations["kind=slow"] == pytest.approx(np.sqrt(120 * 0.3), rel=0.4)


@pytest.mark.parametrize("sharing", [0, 0.4, 1])
def test_far_leads_are_shared_as_asked_and_independent_of_each_other(sharing):
    paths = np.arange(1500)
    leads = 70
    errors = np.random.default_rng(0).standard_normal(SHARED_STEPS) * np.ones((2, 1))
    draws = np.random.default_rng(1).standard_normal((2, len(paths), 2, leads))
    noise = np.eye(1, KERNELS).repeat(2, axis=0)
    shares = np.full((2, leads), sharing)
    scores = across_series(draws, errors, np.zeros(2, int), shares, noise, 1, 7, paths)
    np.testing.assert_allclose(np.cov(scores[:, 0].T), np.eye(leads), atol=0.13)
    assert np.mean(scores[:, 0] * scores[:, 1]) == pytest.approx(sharing, abs=0.04)
    sums = scores[:, 0].sum(axis=1)
    assert abs(np.corrcoef(sums[1:], sums[:-1])[0, 1]) < 0.08


@pytest.mark.parametrize("point", ["median", "mean"])
@pytest.mark.parametrize(("rate", "offset"), [(0.2, 0), (30, 0), (30, -35)])
@pytest.mark.slow
def test_a_totals_explanation_adds_up_to_its_forecast(point, rate, offset):
    rng = np.random.default_rng(0)
    promo = np.tile(rng.random(200 + H) < 0.3, (40, 1))
    promo[:, -H::2] = True
    y = rng.poisson(rate * (1 + promo)) + float(offset)
    df = frame(y, "D", promo=promo, half=np.arange(40).repeat(200 + H) % 2)
    is_past = df.ds <= df.ds.unique()[-H - 1]
    model = Forecaster(hierarchy=["half"], future_cols="promo", max_steps=0, random_state=0)
    found = model.fit(df[is_past], H).explain(X_df=df[~is_past], point=point)
    np.testing.assert_allclose(found.RIB, model.predict(X_df=df[~is_past], point=point).RIB)
    np.testing.assert_allclose(found.iloc[:, 3:].sum(axis=1), found.RIB, atol=1e-9)
    effects = found[found.unique_id == "total"].promo
    np.testing.assert_allclose(effects, 40 * rate * promo[0, -H:], atol=0.4 * 40 * rate)


@pytest.mark.slow
def test_the_network_adapts_to_the_members_and_still_reads_their_total(tmp_path):
    """The series follow the logistic map, which no candidate knows."""
    rng = np.random.default_rng(0)
    y = rng.uniform(0.1, 0.9, (60, 151))
    for t in range(1, 151):
        y[:, t] = 3.99 * y[:, t - 1] * (1 - y[:, t - 1])
    df = frame(y[:, :-1], "D")
    adapted = Forecaster(1, hierarchy=[], max_steps=600, random_state=0).fit(df, 1)
    found = adapted.predict(point="mean")
    errors = abs(found.RIB[:60] - y[:, -1])
    assert errors.mean() < 0.5 * abs(y[:, -1] - y.mean()).mean()
    assert found.RIB.iloc[-1] == pytest.approx(y[:, -1].sum(), abs=1.2)
    smooth = frame(y[:, :-1].sum(axis=0, keepdims=True), "D")
    pretrained = Forecaster(1, max_steps=0, random_state=0).fit(df, 1)
    reader = copy(adapted).set_params(hierarchy=None)
    reader.model_ = adapted.model_.for_totals()
    pd.testing.assert_frame_equal(*(m.predict(df=smooth, level=[80]) for m in (reader, pretrained)))
    adapted.save(tmp_path / "m")
    pd.testing.assert_frame_equal(narrows.load(tmp_path / "m").predict(point="mean"), found)


@pytest.mark.parametrize("factor", [0, 4])
@pytest.mark.slow
def test_what_a_total_adds_to_its_members_follows_their_effects(factor):
    """Noise hides a rise in the members, and a flag closes them or multiplies their sales."""
    added = np.zeros(2)
    for rng in map(np.random.default_rng, range(3)):
        flag = np.tile(rng.random(150 + H) < 0.2, (60, 1))
        flag[:, -H:] = np.arange(H) % 2
        y = rng.poisson(np.linspace(2, 4, 150 + H) * np.where(flag, factor, 1))
        df = frame(y, "D", flag=flag)
        is_past = df.ds <= df.ds.unique()[-H - 1]
        for hierarchy, sign in (([], 1), (None, -1)):
            model = Forecaster(1, hierarchy=hierarchy, future_cols="flag", max_steps=0)
            model.set_params(random_state=0).fit(df[is_past], H)
            sales = model.predict(X_df=df[~is_past], point="mean").RIB[: 60 * H].to_numpy()
            added += sign * sales.reshape(-1, 2).sum(axis=0)
    assert added[0] > 10
    assert added[1] == pytest.approx(factor * added[0], rel=0.2, abs=3)
