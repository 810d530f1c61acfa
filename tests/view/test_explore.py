"""What the estimators hand to pages and figures, against their own public results."""

import warnings
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
from playwright.sync_api import expect
from scipy.spatial.distance import cdist

import narrows
from narrows import Forecaster, SeriesMap
from narrows.data import InputError, NarrowsWarning
from narrows.forecasting import backtest
from narrows.forecasting.explore import backtest_view, forecast_view
from narrows.mapping import build_view, place
from narrows.mapping.explore import _details, _view

COUNT, STEPS = 40, 120
IDS = 9007199254740993001 + np.arange(COUNT)


@pytest.fixture(scope="module")
def df():
    """Noisy sines of two periods, monthly."""
    periods = np.where(np.arange(COUNT) % 2, 12, 4)
    noise = np.random.default_rng(0).normal(0, 0.3, (COUNT, STEPS))
    return pd.DataFrame(
        {
            "unique_id": IDS.repeat(STEPS),
            "ds": np.tile(pd.date_range("2010-01-31", periods=STEPS, freq="ME"), COUNT),
            "y": (10 + np.sin(2 * np.pi * np.arange(STEPS) / periods[:, None]) + noise).ravel(),
            "period": periods.repeat(STEPS),
        }
    )


@pytest.fixture(scope="module")
def model(df):
    return SeriesMap(n_steps=100, random_state=0).fit(df)


@pytest.fixture(scope="module")
def forecaster(df):
    return Forecaster(max_steps=0, random_state=0).fit(df[:60], h=6)


def test_labels_are_joined_by_id_or_taken_in_order(model, df):
    labels = df.groupby("unique_id")["period"].first()
    by_row = df.set_index("unique_id")["period"]
    forms = [labels[::-1], by_row, labels[::-1].to_dict(), labels.set_axis(IDS.astype(str))]
    forms += [
        labels.to_numpy(),
        list(labels),
        labels.reset_index(drop=True),
        pl.Series(labels.tolist()),
    ]
    for placed in (None, place(model, df)):
        for color in forms:
            map_view = build_view(model, placed, color)
            assert map_view.columns[map_view.color].tolist() == labels.tolist()
    map_view = build_view(model, None, {IDS[1]: IDS[2]})
    assert map_view.columns["label"].dropna().to_dict() == {1: IDS[2]}


def test_labels_that_cannot_be_joined_are_refused(model, df):
    for color, message in (
        ("y", r"one of \['novelty', 'period', 'cluster', 'severity'\]"),
        (df["period"], "there are 40 series"),
        ({"nobody": 1}, "no label for any id"),
        (df.set_index("unique_id")["y"], "two different labels"),
    ):
        with pytest.raises(InputError, match=message):
            model.plot(df, color=color)
    with pytest.raises(InputError, match="needs a fitted Forecaster"):
        model.explore(df, horizon=3)
    assert not plt.get_fignums()


def test_the_page_has_the_models_places_neighbours_and_decoder(model, df):
    map_view = build_view(model, place(model, df))
    neighbors, decoded, *_ = map_view.details()
    np.testing.assert_allclose(map_view.z, model.embedding_, atol=1e-4)
    assert not map_view.is_new.any()
    assert IDS[neighbors].ravel().tolist() == model.neighbors(df, k=6)["neighbor_id"].tolist()
    node = [decoded.x[2], decoded.y[4]]
    assert decoded.magnification[4, 2] == pytest.approx(model.magnification(node)[0])
    for row, cycles in ((0, STEPS / 4), (1, STEPS / 12)):
        x, y = (
            np.abs(axis - at).argmin()
            for axis, at in zip(decoded[:2], map_view.z[row], strict=True)
        )
        assert np.abs(np.fft.rfft(decoded.series[y, x, 0]))[1:].argmax() + 1 == pytest.approx(
            cycles, abs=2
        )


def test_in_a_large_collection_neighbours_are_sought_nearby(model, df, monkeypatch):
    placed = place(model, df)
    exact = build_view(model, placed).details().neighbors
    monkeypatch.setattr(_details, "_CANDIDATES", 20)
    monkeypatch.setattr(_details, "_TILE", 32)
    found = build_view(model, placed).details().neighbors
    assert (found == exact).mean() > 0.9


def test_a_few_new_series_are_shown_among_the_fitted_ones(model, df, visit):
    new = df[: 3 * STEPS].assign(unique_id=np.repeat(["same", "new", "flat"], STEPS))
    new.loc[STEPS:, "y"] = np.r_[np.arange(STEPS) % 12 // 6, np.zeros(STEPS)]
    with pytest.warns(NarrowsWarning):
        map_view = build_view(model, place(model, new), "period")
    assert map_view.ids.tolist() == ["same", "new", "flat", *IDS[1:]]
    assert map_view.is_new[[0, 1, 3]].tolist() == [False, True, False]
    nearest = cdist(model.encode(new[STEPS : 2 * STEPS]), model.encode(df)).argmin()
    tab = visit(map_view)
    tab.search("new\n")
    expect(tab.locator("#side h2")).to_have_text("new")
    expect(tab.locator("#side .tile b").first).to_have_text(str(IDS[nearest]))
    tab.locator("#side .tile").first.click()
    expect(tab.locator("#side")).to_contain_text("not given to this page")


@pytest.mark.parametrize("n_components", [1, 3])
def test_other_dimensions_channels_and_models_without_data(df, n_components, tmp_path):
    values = df["y"].to_numpy().reshape(-1, 2, STEPS)
    fitted = SeriesMap(n_components, n_steps=10, random_state=0).fit(values)
    fitted.save(tmp_path / "model", with_data=False)
    loaded = narrows.load(tmp_path / "model")
    map_view = build_view(loaded, place(loaded, values))
    np.testing.assert_allclose(map_view.z[:, 0], fitted.embedding_[:, 0], atol=1e-4)
    assert map_view.details().grid.series.shape[2:] == (2, STEPS)
    assert map_view.page().save(tmp_path / "map.html") is None
    assert len(map_view.figure().axes[0].child_axes[0].lines) == 2


def test_windows_are_forecast_from_their_own_ends(df, forecaster, visit):
    two = df[: 2 * STEPS]
    model = SeriesMap(window=48, stride=12, n_steps=10, random_state=0).fit(two)
    map_view = build_view(model, place(model, two), ["a", "b"], forecaster, 3)
    assert map_view.columns["label"].tolist() == ["a"] * 7 + ["b"] * 7
    assert build_view(model, place(model, two), "unique_id").columns["unique_id"].nunique() == 2
    neighbors, _, forecasts, *_ = map_view.details()
    assert not set(neighbors[0]) & {0, 1, 2, 3}  # Itself, and the windows that overlap it.
    np.testing.assert_allclose(forecasts.median[1], forecaster.predict(3, df=two[12:60])["RIB"])
    expect(visit(map_view).locator("#recording option")).to_have_text([str(i) for i in IDS[:2]])


def test_windows_that_overlap_too_much_to_copy_are_refused(df, monkeypatch):
    model = SeriesMap(window=48, stride=2, n_steps=10, random_state=0).fit(df[:STEPS])
    monkeypatch.setattr(_view, "_WINDOW_VALUES", 1000)
    with pytest.raises(InputError, match="37 windows hold 1,776 values"):
        model.explore(df[:STEPS])


def test_a_forecast_page_has_the_forecasters_own_results(forecaster, df):
    gappy = pl.from_pandas(df[: 3 * STEPS].drop(index=[100, 235]))
    view = forecast_view(forecaster, gappy, 5, [95, 50])
    frame, (paths, surprises) = forecaster.predict(5, df=gappy, level=[50, 95]), view.details()
    np.testing.assert_array_equal(view.forecasts.median.ravel(), frame["RIB"])
    np.testing.assert_array_equal(view.forecasts.lower[:, 0].ravel(), frame["RIB-lo-50"])
    np.testing.assert_array_equal(view.forecasts.upper[:, 1].ravel(), frame["RIB-hi-95"])
    np.testing.assert_array_equal(paths.ravel(), forecaster.simulate(5, 5, df=gappy)["RIB"])
    assert np.isnan(surprises.tail[[100, 235]]).all()
    np.testing.assert_allclose(surprises.tail[-10:], forecaster.surprise(gappy)["tail"][-10:])


def test_one_step_with_no_interval_from_the_stored_history(forecaster, visit):
    tab = visit(forecaster.explore(1, level=None))
    expect(tab.locator("#name")).to_have_text(str(IDS[0]))
    assert len(tab.pixels(".picture", "#0072b2", 10)) > 10
    figure = forecaster.plot(1, level=None)
    plt.close(figure)
    assert figure.axes[0].lines[1].get_ydata() == forecaster.predict(1)["RIB"].item()


def test_a_backtest_puts_each_forecast_at_its_time(df, visit):
    uneven = pd.concat([df[STEPS - 30 : STEPS].drop(index=117), df[2 * STEPS - 30 : 2 * STEPS - 2]])
    late = df[3 * STEPS - 2 : 3 * STEPS]
    uneven = pd.concat([uneven, late])
    result = backtest(
        Forecaster(max_steps=0, random_state=0), uneven, h=4, n_windows=3, step_size=2
    )
    view = backtest_view(result)
    window, lead = np.nonzero(np.isfinite(view.forecasts.median))
    times = view.panel.stamps(view.forecasts.series[window], view.forecasts.origin[window] + lead)
    assert times.tolist() == result.frame["ds"].tolist()
    np.testing.assert_array_equal(view.forecasts.upper[window, 0, lead], result.frame["RIB-hi-80"])
    np.testing.assert_array_equal(view.forecasts.naive[window, lead], result.naive)
    worst = result.by_series["RIB", "MASE"].idxmax()
    tab = visit(view)
    expect(tab.locator("#name")).to_have_text(str(IDS[worst]))
    tab.search(f"{IDS[2]}\n")
    expect(tab.locator("#about")).to_contain_text("it starts after the last cutoff")
    assert view.figure().axes[0].get_title("left").startswith(str(IDS[worst]))


def test_new_and_fitted_windows_are_selected_together_with_their_times(df, visit):
    model = SeriesMap(window=48, stride=3, n_steps=10, random_state=0).fit(df[:STEPS])
    view = build_view(model, place(model, df[STEPS : 2 * STEPS]))
    assert "a window every 3 steps" in view.summary
    assert {True, False} == set((view.details().neighbors >= len(view.panel)).ravel())
    tab = visit(view)
    box = tab.locator("#marks").bounding_box()
    left, top, right, bottom = 2, box["y"] + 2, box["width"] - 2, box["y"] + box["height"] - 2
    tab.click("#lasso")
    tab.drag((left, top), (right, top), (right, bottom), (left, bottom))
    expect(tab.locator("#side h2")).to_have_text("50 selected")
    expect(tab.locator(".period")).to_have_text("Within 2010-01-31 to 2019-12-31")
    table = pd.read_csv(tab.download("Export ids"), parse_dates=["start", "end"])
    assert table.pop("role").tolist() == ["new"] * 25 + ["fitted"] * 25
    expected = model.locate(pd.concat([df[STEPS : 2 * STEPS], df[:STEPS]]))[list(table)]
    assert table.to_numpy().tolist() == expected.to_numpy().tolist()


@pytest.mark.slow
def test_a_click_on_the_darkest_mark_of_the_timeline_picks_its_window(visit):
    y = np.random.default_rng(0).normal(size=(1, 6000))
    model = SeriesMap(window=600, stride=4, n_steps=10, random_state=0).fit(y)
    view = build_view(model, place(model, y), "novelty")
    tab = visit(replace(view, novelty=np.where(np.arange(len(view.z)) == 700, 99.5, 18.0)))
    marks = tab.pixels("#strip .picture", "#230a1c", 5)
    tab.mouse.click(*marks[len(marks) // 2])
    expect(tab.locator(".facts")).to_contain_text("novelty99.5")


@pytest.mark.slow
def test_a_joint_forecast_on_the_map_has_its_own_dates(model, df, visit):
    early = df[: 3 * STEPS].drop(index=range(STEPS - 6, STEPS)).drop(columns="period")
    with warnings.catch_warnings(action="ignore", category=NarrowsWarning):
        joint = Forecaster(joint=True, max_steps=1, random_state=0).fit(
            early.groupby("unique_id").tail(30), h=3
        )
    tab = visit(build_view(model, place(model, early), None, joint, 3))
    tab.search(f"{IDS[0]}\n")
    tab.locator("[aria-label^='The forecast']").click()
    tab.keyboard.press("End")
    last = joint.predict(3, df=early)["ds"][2]
    assert tab.words("#side .tip:visible").startswith(f"{last:%F} forecast")


@pytest.mark.parametrize("most", [0, 24 * COUNT])
@pytest.mark.slow
def test_a_spike_within_the_horizon_comes_first_and_into_view(
    forecaster, df, visit, monkeypatch, most
):
    monkeypatch.setattr("narrows.forecasting._view_surprises._BUDGET", 3 * COUNT)
    monkeypatch.setattr("narrows.forecasting._view_surprises._MOST", most)
    spiked = df.assign(y=df["y"].mask(df.index == 26 * STEPS - 23, 99))
    tab = visit(forecaster.explore(24, spiked))
    tab.locator("#side .tile").last.click()
    expect(tab.locator("#plot .lane", has_text="Surprise")).to_have_count(int(most > 0))
    tab.choose("#order", "recent surprise")
    expect(tab.locator("#name")).to_have_text(str(IDS[25]))
    expect(tab.locator("#side .tile").first).to_be_in_viewport()
