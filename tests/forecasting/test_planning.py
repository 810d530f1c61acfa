"""Totals, explanations, updates, new items and incidents, on data whose answers are planted."""

import copy
from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest

import narrows
from narrows import Forecaster, InputError, NarrowsWarning
from narrows.forecasting import backtest

H, DAYS = 7, pd.date_range("2024-01-01", periods=207, tz="Europe/Berlin")
TIERS = [["region"], ["region", "kind"]]


@pytest.fixture(scope="module")
def sales():
    """24 items that share a shock each day. A promotion adds 40, and a weekend 20."""
    rng, shape = np.random.default_rng(0), (24, len(DAYS))
    promo, items = rng.random(shape) < 0.15, np.arange(24)[:, None]
    y = 100 + 200 * (items % 2) + 40 * promo + 20 * (DAYS.day_of_week > 4)
    y = y + 4 * rng.standard_normal(len(DAYS)) + 3 * rng.standard_normal(shape)
    columns = {"y": y, "promo": promo, "region": np.array(list("NSW"))[items % 3]}
    columns["kind"] = np.array(["small", "large"])[items % 2]
    frame = pd.MultiIndex.from_product(
        [[f"i{i}" for i in range(24)], DAYS], names=["unique_id", "ds"]
    )
    return frame.to_frame(index=False).assign(
        **{k: np.broadcast_to(v, shape).ravel() for k, v in columns.items()}
    )


@pytest.fixture(scope="module")
def past(sales):
    return sales[sales.ds < DAYS[-H]]


@pytest.fixture(scope="module")
def future(sales):
    return sales[sales.ds >= DAYS[-H]]


def instant(**options):
    return Forecaster(max_steps=0, random_state=0, **options)


@pytest.fixture(scope="module")
def model(past):
    return instant(future_cols="promo", static_cols="kind").fit(past, H)


@pytest.mark.parametrize("covariate", [None, "promo"])
def test_means_and_paths_add_up_in_every_tier(past, future, covariate):
    model = instant(hierarchy=TIERS, future_cols=covariate).fit(past, H)
    X_df, kinds = (
        future if covariate else None,
        past.groupby("unique_id")[["region", "kind"]].first(),
    )
    members = {"total": kinds.index, "region=S": kinds.query("region == 'S'").index}
    members["region=N/kind=large"] = kinds.query("region == 'N' and kind == 'large'").index
    for found in (model.predict(X_df=X_df, point="mean"), model.simulate(n_paths=5, X_df=X_df)):
        values = {name: rows.RIB.to_numpy() for name, rows in found.groupby("unique_id")}
        assert len(values) == 24 + 1 + 3 + 6
        for total, ids in members.items():
            np.testing.assert_allclose(values[total], sum(values[i] for i in ids), rtol=1e-12)


@pytest.mark.slow
def test_the_intervals_of_totals_hold(sales):
    found = backtest(instant(hierarchy=TIERS, future_cols="promo"), sales, H, 10).by_tier["RIB"]
    assert list(found.index) == ["total", "region", "region/kind", "series"]
    np.testing.assert_allclose(found["coverage 80"], 0.8, atol=0.12)


def test_paths_are_correlated_as_errors_were_whatever_the_company(model, past, future):
    paths = model.simulate(1, 2000, X_df=future).RIB.to_numpy().reshape(24, -1)
    assert np.corrcoef(paths)[np.triu_indices(24, 1)].mean() == pytest.approx(16 / 25, abs=0.1)
    alone = model.simulate(1, 2000, df=past[past.unique_id == "i5"], X_df=future).RIB
    np.testing.assert_allclose(alone, paths[5], rtol=1e-4)


@pytest.mark.parametrize("shared", [True, False])
def test_paths_share_a_slow_change_that_hides_in_noise(shared):
    rng = np.random.default_rng(0)
    drift = rng.normal(0, 0.25, (1 if shared else 30, 300)).cumsum(axis=1)
    y = 100 + drift + rng.standard_normal((30, 300))
    paths = instant(season_length=1).fit(y).simulate(12, 400).RIB.to_numpy().reshape(30, 400, 12)
    # Twelve steps of the drift and what the noise hid of its level, against the noise itself.
    true = shared * (12 * 0.25**2 + 0.1) / (12 * 0.25**2 + 1.2)
    found = np.corrcoef(paths[..., -1])[np.triu_indices(30, 1)].mean()
    assert found == pytest.approx(true, abs=0.1)


@pytest.mark.parametrize(("blank_days", "counted"), [(2, True), (40, False)])
def test_a_series_that_has_ended_leaves_the_totals(past, blank_days, counted):
    data = past[(past.unique_id != "i1") | (past.ds < DAYS[-H - blank_days])]
    model = instant(hierarchy=["region"]).fit(data, H)
    with nullcontext() if counted else pytest.warns(NarrowsWarning, match="'i1', ended"):
        results = model.predict(point="mean"), model.simulate(n_paths=20), model.explain()
    own = past[past.region == "S"].query("@counted | unique_id != 'i1'")
    for found in results:
        means = found.groupby("unique_id").RIB.mean()
        assert (means["i1"] > 0) == counted
        assert means["region=S"] == pytest.approx(own.groupby("ds").y.sum().mean(), rel=0.04)


def test_totals_are_scored_after_one_of_their_series_has_ended(past):
    data = past[(past.unique_id != "i1") | (past.ds < DAYS[100])]
    with pytest.warns(NarrowsWarning, match="'i1', ended"):
        frame = instant(hierarchy=[]).cross_validation(data, H)
    truth = data.groupby("ds").y.sum().tail(H)
    np.testing.assert_allclose(frame[frame.unique_id == "total"].y, truth)


@pytest.mark.parametrize("covariate", [None, "promo"])
@pytest.mark.slow
def test_the_total_of_slow_sellers_is_right(long, covariate):
    rng = np.random.default_rng(0)
    df = long(rng.poisson(0.2, (150, 60))).assign(promo=rng.random(9000) < 0.1)
    model = Forecaster(1, hierarchy=[], future_cols=covariate, random_state=0).fit(
        df[df.ds < 56], 4
    )
    found = model.predict(X_df=df if covariate else None, point="mean")
    assert found[found.unique_id == "total"].RIB.mean() == pytest.approx(30, rel=0.15)


def test_a_hierarchy_survives_a_file_and_a_late_start(past, tmp_path):
    late = past[(past.unique_id != "i3") | (past.ds > DAYS[150])]
    model = instant(hierarchy=["region"]).fit(late, H)
    model.save(tmp_path / "m")
    found = narrows.load(tmp_path / "m").predict(level=[80])
    pd.testing.assert_frame_equal(found, model.predict(level=[80]))
    expected = past[past.ds >= DAYS[-5 * H]].groupby("ds").y.sum().mean()
    assert found[found.unique_id == "total"].RIB.mean() == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize(
    ("hierarchy", "change", "message"),
    [
        ("region", {}, "list of groupings"),
        ([["town"]], {}, "'town'"),
        ([["region"]], {"region": {"N": None}}, "no 'region'"),
        ([], {"unique_id": {"i0": "total"}}, "counted twice"),
    ],
)
def test_a_bad_hierarchy_is_refused(past, hierarchy, change, message):
    with pytest.raises(InputError, match=message):
        instant(hierarchy=hierarchy).fit(past.replace(change))


@pytest.mark.parametrize("point", ["median", "mean"])
def test_effects_are_found_and_add_up(model, future, point):
    found = model.explain(X_df=future, point=point)
    assert list(found)[:5] == ["unique_id", "ds", "RIB", "baseline", "promo"]
    np.testing.assert_allclose(found.RIB, model.predict(X_df=future, point=point).RIB)
    np.testing.assert_allclose(found.iloc[:, 3:].sum(axis=1), found.RIB)
    np.testing.assert_allclose(found.promo, 40 * future.promo, atol=2.5)
    weekend = found.groupby(found.ds.dt.day_of_week > 4)["season 7"].mean()
    assert weekend[True] - weekend[False] == pytest.approx(20, abs=2)


def test_an_effect_that_multiplies_is_given_in_the_datas_units(past, future):
    def doubled(df):
        return df.assign(y=(df.y - 40 * df.promo) * (1 + df.promo))

    found = instant(future_cols="promo").fit(doubled(past), H).explain(X_df=future)
    on = future.promo.to_numpy()
    np.testing.assert_allclose(found.promo[on], found.RIB[on] / 2, rtol=0.06)


def test_an_update_is_like_having_had_the_rows(model, past, future, tmp_path):
    early = past[(past.ds < DAYS[190]) & (past.unique_id != "i7")]
    wrong = early.index[-5]
    stale = copy.copy(model)
    stale.history_ = (
        instant(future_cols="promo", static_cols="kind")
        .fit(early.assign(y=early.y.mask(early.index == wrong, 0)))
        .history_
    )
    rest = past.drop(early.index.drop(wrong))
    for _, day in rest.groupby(rest.ds.clip(lower=DAYS[197])):
        stale.update(day.sample(frac=1, random_state=0)).save(tmp_path / "m")
        stale = narrows.load(tmp_path / "m")
    found, expected = (
        m.predict(X_df=future, level=[80]).set_index(["unique_id", "ds"]) for m in (stale, model)
    )
    pd.testing.assert_frame_equal(found.loc[expected.index], expected, rtol=1e-5)


@pytest.mark.parametrize(
    ("step", "rule", "agg", "size"),
    [("D", "W", "sum", 7), ("h", "D", "mean", 24), ("5min", "h", "max", 12)],
)
def test_an_update_takes_whole_bins_only(step, rule, agg, size, tmp_path):
    times = pd.date_range("2024-01-01", periods=31 * size, freq=step)
    df = pd.DataFrame({"unique_id": "a", "ds": times, "y": np.arange(len(times)) % 11})
    instant(resample=rule, agg=agg).fit(df[:-size]).save(tmp_path / "m")
    model = narrows.load(tmp_path / "m")
    for part in (df[-size:-1], df[1 - size :], df[-1:], df[size + 2 : size + 3]):
        with pytest.raises(InputError, match="partway through the bin"):
            model.update(part)
    pd.testing.assert_frame_equal(model.update(df[-size:]).predict(2), model.predict(2, df=df))


def test_every_whole_day_of_events_is_taken():
    days = np.sort(np.random.default_rng(0).uniform(0, 90, 3000))
    df = pd.DataFrame({"unique_id": "a", "ds": DAYS[0] + pd.to_timedelta(days, "D"), "y": 1})
    model = instant(resample="D", agg="sum").fit(df[df.ds < DAYS[50]])
    for _, day in df[df.ds >= DAYS[50]].groupby(df.ds.dt.date):
        model.update(day)
    assert model.history_.values.sum() == len(df)


def test_a_bad_update_changes_nothing(model, past):
    model, row = copy.copy(model), past.tail(1)
    for rows, message in [
        (row.assign(ds=row.ds.dt.tz_localize(None)), "time zone"),
        (row.drop(columns="promo"), "'promo'"),
        (row.drop(columns="ds"), "'ds'"),
    ]:
        with pytest.raises(InputError, match=message):
            model.update(rows)
    assert len(model.history_.values) == len(past)


@pytest.mark.parametrize(("kind", "level"), [("small", 106), ("large", 306)])
def test_a_new_item_is_forecast_from_those_like_it(model, past, future, kind, level):
    row = past.tail(1).assign(unique_id="new", y=np.nan, kind=kind)
    coming = future.head(H).assign(unique_id="new", promo=False)
    with pytest.warns(NarrowsWarning, match="1 have no value"):
        found = model.predict(df=row, X_df=coming, level=[80])
    assert found.RIB.mean() == pytest.approx(level, rel=0.12)
    known = model.predict(X_df=future, level=[80])
    widths = [(f["RIB-hi-80"] - f["RIB-lo-80"]).mean() for f in (found, known)]
    assert widths[0] > 1.3 * widths[1]


@pytest.fixture(scope="module")
def meters():
    rng, hours = np.random.default_rng(1), np.arange(500)
    return (
        100
        + 30 * np.sin(2 * np.pi * hours / 24 + rng.uniform(0, 7, (8, 1)))
        + 2 * rng.standard_normal((8, 500))
    )


def test_incidents_are_listed_worst_first_and_not_learned(meters):
    model, y = instant(season_length=24).fit(meters[:, :300]), meters.copy()
    y[0, 400:420], y[1, 350], y[2, 380:392], y[3, 410:430] = 0, 200, y[2, 380:392] + 20, y[3, 409]
    found = model.anomalies(y)
    assert found.unique_id.tolist()[0] == 0
    assert found["size"].is_monotonic_decreasing
    spans = found.set_index("unique_id").sort_index()[["start", "end"]]
    np.testing.assert_allclose(spans, [[400, 419], [350, 350], [380, 391], [410, 429]], atol=3)
    assert ((found.y < found["RIB-lo-99"]) | (found.y > found["RIB-hi-99"])).all()
    assert found.excess[0] == pytest.approx(-meters[0, 400:420].sum(), rel=0.05)
    deep = model.surprise(y[:1]).set_index("ds").loc[411]
    assert pytest.approx(meters[0, 411], abs=8) == deep.RIB
    assert deep["tail"] < 1e-5


def test_noise_has_no_incidents_and_one_sale_is_no_surprise(meters):
    assert instant(season_length=24).fit(meters).anomalies().empty
    slow = np.random.default_rng(0).poisson(0.03, (6, 300)).clip(0, 1)
    slow[:, 5] = 1
    model = instant().fit(slow)
    assert model.surprise().query("ds > 5")["tail"].min() > 1e-3
    assert model.anomalies().empty


@pytest.mark.parametrize("unit", [1, 0.5, 0.01])
def test_a_tick_of_a_coarse_sensor_is_no_incident_but_a_jump_is(unit):
    y = 20 + 0.1 * np.random.default_rng(0).standard_normal((4, 300)).cumsum(axis=1)
    y[2, 250] += 6
    found = instant().fit(unit * y.round()).anomalies()
    assert found[["unique_id", "start"]].to_numpy().tolist() == [[2, 250]]


def test_strong_surprises_rank_by_size(meters):
    y = np.tile(meters[0], (4, 1))
    y[:, -1] += [100, 1e3, 1e4, 1e6]
    tails = instant(season_length=24).fit(meters).surprise(y).query("ds == 499")["tail"]
    assert (np.diff(tails) < 0).all()
    assert tails.min() > 0


def test_backtests_count_every_value_once(past):
    gappy = past[(past.unique_id < "i12") & ((past.unique_id != "i0") | (past.ds < DAYS[194]))]
    found = backtest(instant(), gappy, H, 2)
    frame, scores = found.frame, found.summary.loc["RIB"]
    assert list(found.summary.index) == ["RIB", "SeasonalNaive", "Smoothing"]
    assert scores["coverage 80"] == pytest.approx(
        frame.y.between(frame["RIB-lo-80"], frame["RIB-hi-80"]).mean()
    )
    assert scores["WAPE"] == pytest.approx((frame.y - frame.RIB).abs().sum() / frame.y.sum())
    assert found.summary["bias"]["SeasonalNaive"] == pytest.approx(
        (found.naive - frame.y).sum() / frame.y.sum()
    )
    assert found.summary["MASE"]["Smoothing"] < found.summary["MASE"]["SeasonalNaive"]
