"""Totals by period agree with pandas' own sums, and none is passed off as whole."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest

from narrows import Forecaster, InputError, NarrowsWarning, distributed
from narrows.data import Schema, to_panel
from narrows.forecasting import backtest
from narrows.forecasting.explore import backtest_view
from narrows.forecasting.periods import Per, Spans
from narrows.forecasting.prediction import Request

DAYS = pd.date_range("2025-01-01", "2025-06-10")


def untrained(**options):
    return Forecaster(max_steps=0, random_state=0, **options)


@pytest.fixture(scope="module")
def sales():
    keys = [["North", "South"], ["tea", "jam"], DAYS]
    df = pd.MultiIndex.from_product(keys, names=["shop", "item", "ds"]).to_frame(index=False)
    rates = np.where(df.item == "tea", 50, 0.4)
    y = np.random.default_rng(0).poisson(rates).astype(float)
    return df.assign(unique_id=df.shop + "/" + df.item, y=y)


@pytest.fixture(scope="module")
def model(sales):
    return untrained().fit(sales, 7)


@pytest.fixture(scope="module")
def tiered(sales):
    return untrained(hierarchy=["shop"]).fit(sales, 7)


@pytest.mark.parametrize(
    ("freq", "zone", "pers"),
    [
        ("D", None, ["D", "W", "W-TUE", "MS", "ME", "SMS", "QS-FEB", "QE", "YS-APR", "YE-JUN"]),
        ("B", None, ["D", "W", "MS", "BME"]),
        ("h", "Europe/Berlin", ["D", "W", "MS"]),
        ("h", "America/Santiago", ["W"]),
        ("15min", "Australia/Adelaide", ["h", "D"]),
        ("30min", None, ["6h"]),
        ("bh", None, ["D", "W"]),
        ("W-WED", None, ["MS", "QS"]),
        ("ME", None, ["QS", "YE-MAR"]),
    ],
)
def test_periods_are_those_of_pandas(freq, zone, pers):
    h = 800
    times = pd.date_range("2024-03-20", periods=2000, freq=freq, tz=zone, unit="s")
    rng = np.random.default_rng(0)
    starts, stops = rng.integers(1, 50, 4), rng.integers(400, 800, 4)
    stops[1] = stops[0]
    y = pd.Series(rng.normal(size=len(times)), times.rename("ds"), name="y")
    pieces = {
        k: y.iloc[start:stop] for k, (start, stop) in enumerate(zip(starts, stops, strict=True))
    }
    panel = to_panel(pd.concat(pieces, names=["unique_id"]).reset_index(), Schema(freq=freq))
    for per in pers:
        ahead, past = Spans.ahead(panel, Per.of(per), h), Spans.past(panel, Per.of(per), 5)
        for k, (start, stop) in enumerate(zip(starts, stops, strict=True)):
            leads = pd.Series(np.arange(len(times)) - stop, times).resample(per).agg(["min", "max"])
            expected = leads[leads["max"].between(0, h - 1)]
            own = ahead.take(ahead.series == k)
            assert panel.timeline.clock.index(own.labels).tolist() == expected.index.tolist()
            assert (own.stops - 1).tolist() == expected["max"].tolist()
            assert own.starts[1:].tolist() == expected["min"].tolist()[1:]
            is_whole = (leads["min"] >= start - stop) & (leads["max"] < 0)
            sums = y.resample(per).sum()[is_whole].tail(5)
            np.testing.assert_allclose(past.totals(panel)[past.series == k], sums)


@pytest.mark.parametrize(
    ("per", "labels", "stops"),
    [
        (14, ["2025-06-11", "2025-06-25"], [14, 28]),
        ("14D", ["2025-06-11", "2025-06-25"], [14, 28]),
        ("2W", ["2025-06-11", "2025-06-25"], [14, 28]),
        ("3 weeks", ["2025-06-11"], [21]),
        ("2W-SUN", ["2025-06-22", "2025-07-06"], [12, 26]),
        (pd.offsets.FY5253(weekday=5, startingMonth=6, variation="last"), ["2025-06-28"], [18]),
    ],
)
def test_counted_periods_start_with_the_forecast_and_retail_years_end_on_their_day(
    sales, per, labels, stops
):
    panel = to_panel(sales[: len(DAYS)], Schema())
    found = Spans.ahead(panel, Per.of(per), 30)
    assert panel.timeline.clock.index(found.labels).astype(str).tolist() == labels
    assert found.stops.tolist() == stops


@pytest.mark.parametrize("name", ["model", "tiered"])
def test_a_total_is_the_actual_values_and_the_steps_forecasts(request, name, sales):
    model = request.getfixturevalue(name)
    found = model.predict(60, per="MS", level=[90], point="both").set_index(["unique_id", "ds"])
    assert found.index.levels[1].month.tolist() == [6, 7]  # The horizon ends on 9 August.
    month = pd.Grouper(key="ds", freq="MS")
    steps = model.predict(60, point="mean").groupby(["unique_id", month]).RIB.sum()
    np.testing.assert_allclose(found["RIB-mean"], found.actual + steps[found.index])
    so_far = sales.groupby(["unique_id", month]).y.sum().reindex(found.index[:8], fill_value=0)
    assert found.actual[:8].tolist() == so_far.tolist()
    paths = model.simulate(51, 1000).groupby(["unique_id", month, "sample_id"]).RIB.sum()
    spread = paths.groupby(level=[0, 1]).std()[found.index]
    for column, share in (("RIB-lo-90", 0.05), ("RIB", 0.5), ("RIB-hi-90", 0.95)):
        expected = found.actual + paths.groupby(level=[0, 1]).quantile(share)[found.index]
        assert ((found[column] - expected).abs() <= 0.5 * spread + 1).all()
        assert (found[column] % 1 == 0).all()


def test_a_series_totals_do_not_depend_on_its_company_or_its_frame(model, sales):
    import dask.dataframe as dd

    ragged = sales[(sales.item == "tea") | (sales.ds < "2025-05-20")][["unique_id", "ds", "y"]]
    with pytest.warns(NarrowsWarning, match="2 series ended long before the others: 'North/jam'"):
        together = model.predict(25, df=ragged, per="MS", level=[80])
    assert together.ds.dt.month.tolist() == [6, 5, 6, 5]
    frame = dd.from_pandas(ragged, npartitions=3)
    batched = distributed.predict(model, frame, 25, [80], per="MS").compute(scheduler="sync")
    batched = batched.set_index("unique_id").loc[together.unique_id]
    np.testing.assert_allclose(batched.iloc[:, 1:], together.iloc[:, 2:])
    dated = pl.from_pandas(ragged).with_columns(pl.col("ds").cast(pl.Date))
    with pytest.warns(NarrowsWarning, match="ended long before"):
        found = model.predict(25, df=dated, per="month")
    assert found["ds"].to_list() == together.ds.dt.date.tolist()
    assert found["RIB"].to_list() == together.RIB.tolist()


@pytest.mark.parametrize("name", ["model", "tiered"])
@pytest.mark.parametrize("blank", [slice("2025-06-02", "2025-06-07"), slice("2025-06-05", None)])
def test_blanks_in_a_begun_period_are_estimated_and_counted(request, name, blank, sales):
    model = request.getfixturevalue(name)
    lost = (sales.unique_id == "North/tea") & sales.ds.isin(
        DAYS[DAYS.slice_indexer(blank.start, blank.stop)]
    )
    whole = model.predict(20, per="MS", level=[90])
    with pytest.warns(NarrowsWarning, match="'North/tea' for 2025-06-01 includes estimates"):
        found = model.predict(20, df=sales.assign(y=sales.y.mask(lost)), per="MS", level=[90])
    struck = found.unique_id.isin(["North/tea", "shop=North", "total"])
    assert found.blanks.tolist() == np.where(struck, 6, 0).tolist()
    np.testing.assert_allclose(found.RIB[struck], whole.RIB[struck], rtol=0.06)


def test_a_day_that_never_has_a_value_adds_nothing(model, sales):
    shut = (sales.unique_id == "North/tea") & (sales.ds.dt.day_of_week == 6)
    found = model.predict(12, df=sales[~shut], per="W", point="mean")
    weeks = found[found.unique_id.str.endswith("tea")]
    np.testing.assert_allclose(weeks.RIB, [300, 300, 350, 350], rtol=0.08)
    assert not found.blanks.any()


@pytest.mark.parametrize(
    ("kept", "message"),
    [
        ("ds >= '2025-06-03'", "began before the series' first row"),
        ("ds < '2025-06-03'", "ends after"),
    ],
)
@pytest.mark.filterwarnings("ignore:1 series ended long before")
def test_a_period_that_is_not_covered_has_no_total(model, sales, kept, message):
    df = sales.query(f"unique_id != 'South/tea' or {kept}")
    with pytest.warns(NarrowsWarning, match=f"'South/tea' for 2025-06-01 is blank.*{message}"):
        found = model.predict(20, df=df, per="MS", level=[80], point="both")
    is_blank = found.filter(like="RIB").isna()
    assert is_blank.eq(found.unique_id == "South/tea", axis=0).all(axis=None)


def test_a_member_that_began_within_the_period_counts_from_then(tiered, sales):
    df = sales.query("unique_id != 'South/tea' or ds >= '2025-06-03'")
    found = tiered.predict(20, df=df, per="MS", point="mean").set_index("unique_id")
    assert found.actual["total"] == df.y[df.ds >= "2025-06-01"].sum()
    assert found.RIB["total"] == pytest.approx(found.RIB[:4].sum())


@pytest.mark.parametrize(
    ("per", "message"),
    [
        ("MS", "Give h=20 or more"),
        (14, "Give h=14 or more"),
        ("h", "cannot be had from steps of 1 day"),
        *((bad, "is not a period") for bad in (0, -1, 2.5, True, "often", "", "-1W", "bh", [7])),
    ],
)
def test_a_bad_period_is_refused(model, per, message):
    with pytest.raises(InputError, match=message):
        model.predict(7, per=per)


def test_series_without_dates_take_only_a_count(waves):
    model = untrained().fit(waves(2, 60))
    with pytest.raises(InputError, match="need dates"):
        model.predict(6, per="MS")
    assert model.predict(7, per=3).ds.tolist() == [60, 63, 60, 63]


@pytest.mark.slow
def test_a_model_that_rolls_its_paths_gives_totals(poster, seasonal):
    found = poster.predict(7, df=seasonal[:300], per=3, point="mean")
    steps = poster.predict(6, df=seasonal[:300], point="mean").RIB.to_numpy()
    np.testing.assert_allclose(found.RIB, steps.reshape(-1, 3).sum(axis=1), rtol=0.02)


@pytest.mark.parametrize("name", ["model", "tiered"])
def test_few_paths_are_held_at_once(request, name, monkeypatch):
    model = request.getfixturevalue(name)
    expected = model.predict(28, per=14, level=[80])
    monkeypatch.setattr("narrows.forecasting.prediction._chunks.BUDGET", 2_000)
    sizes = []
    batches = Request.batches

    def watched(*arguments, **options):
        for paths in batches(*arguments, **options):
            sizes.append(paths.size)
            yield paths

    monkeypatch.setattr(Request, "batches", watched)
    pd.testing.assert_frame_equal(model.predict(28, per=14, level=[80]), expected)
    assert 0 < max(sizes) < 5_000


def test_a_backtest_scores_whole_periods_against_their_sums(sales):
    df = sales.assign(promo=np.random.default_rng(1).random(len(sales)) < 0.2)
    df["y"] = (df.y * (1 + df.promo)).mask((df.unique_id == "South/jam") & (df.ds == "2025-06-03"))
    model = untrained(hierarchy=[], future_cols="promo")
    result = backtest(model, df, 14, 2, level=[90], per=Per.of("W"))
    found = result.frame.set_index(["unique_id", "ds"]).sort_index()
    weeks = df.groupby(["unique_id", pd.Grouper(key="ds", freq="W")]).y.sum()
    assert found.y.drop("total").tolist() == weeks[found.drop("total").index].tolist()
    counts = found.groupby("unique_id").size()
    assert counts.to_dict() == dict.fromkeys(counts.index, 4) | {"South/jam": 3, "total": 3}
    assert result.summary.loc["RIB", "WAPE"] < 0.1
    view = backtest_view(result)
    assert view.panel.values[view.panel.offsets[1] - 4 : view.panel.offsets[1], 0].tolist() == (
        found.y["North/tea"].tolist()
    )
    assert view.page() is not None


def test_a_figure_shows_past_totals_and_their_forecasts(model, sales):
    figure = model.plot(51, ids="North/tea", per="MS")
    observed, median = (line.get_ydata() for line in figure.axes[0].lines)
    months = sales[sales.unique_id == "North/tea"].resample("MS", on="ds").y.sum()
    np.testing.assert_array_equal(observed, [*months[:5], np.nan, np.nan])
    assert median.tolist() == model.predict(51, per="MS").RIB[:2].tolist()
    plt.close(figure)
