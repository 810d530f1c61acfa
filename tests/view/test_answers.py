"""The map's clusters, alerts and regimes, and the forecaster's tiers, effects and incidents."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import narrows
from narrows.data import to_panel
from narrows.forecasting.explore import forecast_view, incidents_view

STEPS, DAYS = 300, pd.date_range("2020-01-01", periods=203)


def frame(series):
    return pd.concat(
        pd.DataFrame({"unique_id": k, "ds": range(len(y)), "y": y}) for k, y in series.items()
    )


@pytest.fixture(scope="module")
def df():
    noise = np.random.default_rng(0).normal(size=(60, STEPS))
    sine = 3 * np.sin(np.arange(STEPS) / 2)
    return frame({f"s{i}": y + sine * (i < 36) for i, y in enumerate(noise)})


@pytest.fixture(scope="module")
def model(df):
    return narrows.SeriesMap(n_clusters=2, n_steps=50, random_state=0).fit(df)


@pytest.mark.slow
def test_clusters_colour_the_map_and_once_named_can_classify(model, df, visit):
    tab = visit(model.explore(df))
    expect(tab.locator("#coloring option").first).to_have_text("cluster")
    for cluster, name in enumerate(["sines", 'noise, "white"']):
        expect(tab.locator(".cluster").nth(cluster)).to_contain_text(
            model.clusters_["description"][cluster]
        )
        tab.locator(".cluster").nth(cluster).click()
        expect(tab.locator("#side h2")).to_have_text(f"{model.clusters_['size'][cluster]} selected")
        # The page compares any selection for itself, and must find what the map found.
        found = tab.locator(".finding b").all_inner_texts()
        assert "; ".join(found) == model.clusters_["description"][cluster]
        tab.click(".naming input")
        tab.keyboard.type(f"{name}\n")
        tab.click(".close")
    tab.reload()
    labels = model.classify(df, pd.read_csv(tab.download("Export labels")))["label"]
    assert labels.tolist() == ["sines"] * 36 + ['noise, "white"'] * 24


def test_an_alert_says_why_beside_its_spectrum(model, df, visit):
    odd = frame({"drift": np.random.default_rng(1).normal(size=STEPS).cumsum()})
    (reason,) = model.locate(odd)["reason"]
    tab = visit(model.explore(pd.concat([df, odd])))
    tab.locator("#side .tile", has_text="severity").first.click()
    expect(tab.locator("#side h2")).to_have_text("drift")
    expect(tab.locator(".reason")).to_have_text(reason)
    tab.locator(".reason + .chart .overlay").click()
    tab.keyboard.press("Home")
    *place, _, usual, _, own = tab.words("#side .tip:visible").split()
    assert place == ["period", "in", "steps", "2–2.2"]
    assert float(own[:-1]) < float(usual[:-1]) / 5  # A drift is smooth.


def test_the_timeline_has_the_regimes(visit):
    y = np.random.default_rng(0).normal(size=(1, 3000)) * np.repeat([1, 4, 1], 1000)
    tab = visit(narrows.SeriesMap(window=200, n_steps=10, random_state=0).fit(y).explore(y))
    box = tab.locator("#strip .overlay").bounding_box()
    for share, regime in ((0.2, 0), (0.5, 1), (0.85, 0)):
        tab.mouse.move(box["x"] + share * box["width"], box["y"] + 40)
        assert tab.words("#strip .tip").endswith(f"regime {regime}")


def test_the_page_of_changes_finds_a_series_and_lists_its_changes(visit, command, tmp_path):
    y = np.random.default_rng(0).normal(size=STEPS)
    series = {"Zürich": y[::-1], "Bern": y + 9 * (np.arange(STEPS) >= 120)}
    frame(series).to_csv("y.csv", index=False)
    command("segment y.csv -o changes.html")
    tab = visit(tmp_path / "changes.html")
    expect(tab.locator(".change b")).to_have_text("time 120")
    tab.search("zurich\n")
    expect(tab.locator("#below")).to_contain_text("No change was found")


@pytest.fixture(scope="module")
def sales():
    """An offer adds 20, and "a" has a spike on its day 150. Returns the model and both tables."""
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"unique_id": np.repeat(["b", "a"], 203), "ds": np.tile(DAYS, 2)})
    rows = rows.assign(State="Victoria", offer=rng.integers(0, 2, 406) * 1.0)
    rows["y"] = 50 + 20 * rows["offer"] + rng.normal(size=406) + 90 * (rows.index == 353)
    past, future = rows[rows["ds"] < DAYS[200]], rows[rows["ds"] >= DAYS[200]].drop(columns="y")
    model = narrows.Forecaster(
        future_cols=["offer"], hierarchy=[["State"]], max_steps=0, random_state=0
    )
    return model.fit(past, h=3), past, future


def test_a_forecast_page_has_the_tiers_effects_and_incidents(sales, visit):
    model, past, future = sales
    view = forecast_view(model, past, 3, [80], future)
    effects = view.explanation().effects
    np.testing.assert_allclose(effects["offer"].ravel(), model.explain(3, past, future)["offer"])
    tab = visit(view)
    expect(tab.locator("#name")).to_have_text("total")
    expect(tab.locator("#tier option")).to_have_count(4)
    tab.choose("#order", "worst incident")
    expect(tab.locator("#name")).to_have_text("a")
    expect(tab.locator(".incident").first).to_contain_text(f"{DAYS[150]:%F}")
    assert {"Effects", "offer"} < set(tab.locator(".lane b").all_inner_texts())


def test_a_figure_has_the_totals_first_and_effects_that_add_up_over_their_covariate(sales):
    model, past, future = sales
    figure = forecast_view(model, past, 3, [80], future).figure()
    figure.draw_without_rendering()
    titles = [ax.get_title("left") for ax in figure.axes[::3]]
    assert titles == ["total", "State=Victoria", "b", "a"]
    assert not figure.axes[2].get_visible()
    series, effects, offer = figure.axes[9:]
    median, baseline = (line.get_ydata() for line in series.lines[1:])
    bars = np.array([bars.get_data().values - bars.get_data().baseline for bars in effects.patches])
    np.testing.assert_allclose(baseline + bars.sum(axis=0), median, rtol=1e-6)
    np.testing.assert_allclose(bars[0], model.explain(3, past, future)["offer"][3:6], atol=1e-9)
    assert list(offer.lines[0].get_ydata()[-4:]) == [past["offer"].iloc[-1], *future["offer"][3:]]


def test_incidents_open_on_the_worst_with_what_was_expected(sales, visit):
    model, past, _ = sales
    table = model.anomalies(past)
    view = incidents_view(to_panel(past), table)
    band = table.filter(regex="lo|hi").iloc[0].tolist()
    observed, expected = view.figure().axes[0].lines[:2]
    assert (observed.get_ydata().max(), expected.get_ydata().tolist()) == (past["y"].max(), band)
    tab = visit(view)
    expect(tab.locator("#name")).to_have_text("a")
    assert tab.words(".span") == f"{DAYS[114]:%F} to {DAYS[186]:%F}"
    spike = tab.pixels("#plot .picture", "#0072b2", 5).mean(axis=0)
    tab.mouse.move(*spike)
    assert tab.words("#plot .tip").startswith(f"{DAYS[150]:%F %A} observed")
    assert float(tab.words("#plot .tip").split()[-1]) == pytest.approx(band[1], abs=0.01)
    quiet = incidents_view(to_panel(past), table[:0])
    assert len(quiet.figure().axes) == 2
    expect(visit(quiet).locator("#summary")).to_contain_text("0 incidents")
