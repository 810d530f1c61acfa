"""What a planner comes to the forecast page for: totals, members, search, and plain readouts."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import narrows
from narrows.data import Schema, to_panel
from narrows.forecasting.evaluation import backtest
from narrows.forecasting.explore import backtest_view, forecast_view, incidents_view
from narrows.view import Forecasts, ForecastView, headline

INK, AMBER = "#1d2530", "#c98500"
SHOPS = {
    "a1": ("Victoria", "Liquor", 100),
    "a2": ("Victoria", "Food", 300),
    "b1": ("Zürich", "Liquor", 200),
    "b2": ("Zürich", "Food", 400),
}
EVENT = "<b>Fair"


def shops():
    """Daily sales up to 20 December, with a fair in the past and another to come."""
    rng = np.random.default_rng(0)
    days = pd.date_range(end="2023-12-20", periods=120)
    week = np.where(days.day_of_week == 5, 1.3, 1)
    frames = [
        pd.DataFrame({"unique_id": name, "ds": days, "State": state, "Trade": trade}).assign(
            y=(level * week * rng.normal(1, 0.02, len(days))).round()
        )
        for name, (state, trade, level) in SHOPS.items()
    ]
    return pd.concat(frames, ignore_index=True)


@pytest.fixture(scope="module")
def grouped():
    model = narrows.Forecaster(hierarchy=["State", "Trade"], max_steps=0, random_state=0)
    return model.fit(shops(), h=7)


@pytest.fixture(scope="module")
def daily():
    """A forecaster, and data with a slow seller and with a typing error at the end of b2."""
    df = shops()[["unique_id", "ds", "y"]]
    df.loc[df["unique_id"] == "a1", "y"] = np.random.default_rng(1).poisson(0.25, 120)
    fair = pd.DataFrame({"event": EVENT, "start": ["2023-12-01", "2023-12-27"], "unique_id": "a2"})
    events = fair.assign(end=fair["start"])
    model = narrows.Forecaster(holidays="DE", events=events, max_steps=0, random_state=0)
    model.fit(df, h=7)
    df.loc[len(df) - 1, "y"] = 41234
    return model, df


def view_of(values, times, ids=("a",)):
    """The same values for each id, with a flat forecast of two steps."""
    frame = pd.concat(pd.DataFrame({"unique_id": one, "ds": times, "y": values}) for one in ids)
    panel = to_panel(frame, Schema())
    median = np.full((len(ids), 2), values[-1])
    bounds = (median[:, None] * 0.9, median[:, None] * 1.1)
    forecasts = Forecasts(np.arange(len(ids)), panel.lengths, [80], median, *bounds)
    return ForecastView("", headline(panel), panel, forecasts)


def read(tab, *keys):
    tab.click("#plot .overlay")
    for key in keys:
        tab.keyboard.press(key)
    return tab.words("#plot .tip")


def tiles(tab):
    return tab.locator("#side .tile b").all_text_contents()


def numbers(tab, selector):
    words = " ".join(tab.locator(selector).all_inner_texts()).replace(",", "").split()
    return [float(word.removesuffix("%")) for word in words if word != "to"]


@pytest.mark.filterwarnings("ignore::narrows.NarrowsWarning")
@pytest.mark.slow
def test_means_totals_holidays_events_and_doubts(visit, daily):
    model, df = daily
    tab = visit(model.explore(df=df, level=[80]))
    table = model.predict(df=df, per=7, level=[80], point="both").set_index("unique_id")
    total = table.loc["a1", ["RIB-mean", "RIB", "RIB-lo-80", "RIB-hi-80"]].to_numpy(float)
    assert total[0] > 1
    assert numbers(tab, "#horizon dd") == pytest.approx(total, abs=0.01)
    assert "forecast (median) 0 mean 0." in read(tab, "End")
    expect(tab.locator("#plot .legend")).to_contain_text("mean")

    tab.search("a2\n")
    expect(tab.locator("#name")).to_have_text("a2")
    expect(tab.locator("#plot .legend")).to_contain_text("day of the week")
    assert "mean" not in tab.words("#plot .legend")
    assert f"event {EVENT} " in read(tab, "End")
    christmas = read(tab, "End", "ArrowLeft", "ArrowLeft")
    assert christmas.startswith("2023-12-25 Monday, Christmas Day forecast")
    assert EVENT not in christmas
    assert len(tab.pixels("#plot .picture", AMBER, 12)) == 0

    tab.search(" ")
    tab.choose("#order", "doubtful first")
    expect(tab.locator("#about")).to_contain_text("41,234 at 2023-12-20 may be an error")
    assert len(tab.pixels("#plot .picture", AMBER, 12)) > 0

    tab = visit(model.explore(14, df=df, level=[80], per="week"))
    weeks = model.predict(14, df=df, level=[80], per="week", point="both").query("unique_id=='a1'")
    expect(tab.locator(".periods tr > :first-child")).to_have_text(
        ["date", "2023-12-24", "2023-12-31"]
    )
    expected = weeks[["RIB-mean", "RIB", "RIB-lo-80", "RIB-hi-80"]].to_numpy().ravel()
    assert numbers(tab, ".periods td") == pytest.approx(expected, abs=0.01)


@pytest.mark.filterwarnings("ignore::narrows.NarrowsWarning")
def test_one_pass_gives_what_the_separate_methods_give(daily, monkeypatch):
    model, df = daily
    monkeypatch.setattr("narrows.forecasting.prediction._chunks.BUDGET", 10_000)
    view = forecast_view(model, df, 7, [80])
    table = model.predict(df=df, level=[80], point="both")
    assert view.forecasts.mean.ravel() == pytest.approx(table["RIB-mean"].to_numpy())
    assert view.forecasts.upper.ravel() == pytest.approx(table["RIB-hi-80"].to_numpy())
    baseline = model.explain(df=df)["baseline"].to_numpy()
    assert view.explanation().baseline.ravel() == pytest.approx(baseline)
    paths = model.simulate(df=df, n_paths=5)["RIB"].to_numpy()
    assert view.details()[0].ravel() == pytest.approx(paths)


@pytest.mark.slow
def test_totals_lead_to_their_members_and_search_finds_groups(visit, grouped):
    tab = visit(grouped.explore())
    expect(tab.locator("#name")).to_have_text("total")
    expect(tab.locator(".member bdi")).to_have_text(
        ["State=Zürich", "State=Victoria", "Trade=Food", "Trade=Liquor", "b2", "a2", "b1", "a1"]
    )
    assert numbers(tab, ".member b") == pytest.approx([60, 40, 70, 30, 40, 30, 20, 10], abs=1)
    tab.click(".member:has-text('Victoria')")
    expect(tab.locator(".member bdi")).to_have_text(["a2", "a1"])
    tab.click(".member:has-text('a1')")
    expect(tab.locator("#totals bdi")).to_have_text(["total", "State=Victoria", "Trade=Liquor"])
    assert numbers(tab, ".link span") == pytest.approx([10, 25, 33], abs=1)
    tab.keyboard.press("Tab")  # Past the two buttons beside the heading, to the totals.
    for key in ("Tab", "Tab", "Enter"):
        tab.keyboard.press(key)
    expect(tab.locator("#name")).to_have_text("total")

    tab.choose("#tier", "series")
    tab.choose("#order", "size")
    assert tiles(tab) == ["b2", "a2", "b1", "a1"]
    for query, found in [("liquor VICTORIA", ["a1"]), ("zurich", ["b2", "b1"]), ("paris", [])]:
        tab.search(query)
        assert tiles(tab) == found
    expect(tab.locator("#side p")).to_have_text("No series has those words.")
    tab.choose("#tier", "State")
    tab.search("B1")
    assert tiles(tab) == ["b1"]
    expect(tab.locator("#side p")).to_contain_text("None in this tier")


def test_a_backtest_gives_the_scores_of_the_chosen_tier(visit, grouped):
    result = backtest(grouped, shops(), 7)
    tab = visit(backtest_view(result))
    for tier in ("State", "total", "series"):
        tab.choose("#tier", tier)
        error = result.by_tier.loc[tier, ("RIB", "MASE")]
        expect(tab.locator(".report tr:has-text('MASE') td").nth(2)).to_have_text(f"{error:.3f}")
        inside = result.by_tier.loc[tier, ("RIB", "coverage 80")]
        expect(tab.locator(".report .lane")).to_contain_text(f"{100 * inside:.0f}% inside")


def test_search_knows_the_series_that_have_no_incident(visit, grouped):
    df = shops()
    df.loc[100, "y"] = 5000
    table = grouped.anomalies(df).query("unique_id == 'a1'")
    tab = visit(incidents_view(to_panel(df, Schema()), table))
    tab.search("b")
    expect(tab.locator("#side p")).to_have_text("No incident in b1, b2.")


@pytest.mark.parametrize(
    ("zone", "start", "offsets"),
    [
        ("Europe/Berlin", "2021-10-31 01:00", ["+02:00", "+01:00"]),
        ("America/St_Johns", "2021-11-07 00:00", ["-02:30", "-03:30"]),
    ],
)
def test_the_hour_that_the_clocks_repeat_is_told_apart(visit, zone, start, offsets):
    times = pd.date_range(start, periods=8, freq="h", tz=zone)
    tab = visit(view_of(np.arange(8.0), times))
    expect(tab.locator("#summary")).to_contain_text("a value every hour")
    notes = ["", *(f" (UTC{offset})" for offset in offsets), ""]
    for k, note in enumerate(notes):
        reading = read(tab, "Home", *["ArrowRight"] * k)
        assert reading.startswith(f"{times[k]:%Y-%m-%d %H:%M}{note} {zone} Sunday")


@pytest.mark.parametrize(
    ("size", "forecast", "tick"),
    [
        (1.09287482918391e17, "1.093 × 10¹⁷", "1 × 10¹⁷"),
        (1.5e10, "15,000,000,000", "10 billion"),
        (2.5e-7, "2.5 × 10⁻⁷", "2 × 10⁻⁷"),
    ],
)
def test_extreme_numbers_and_lone_values_can_be_read(visit, size, forecast, tick):
    values = size * np.array([0.1, np.nan, np.nan, 0.5, np.nan, np.nan, 1])
    tab = visit(view_of(values, np.arange(7)))
    assert len(tab.pixels("#plot .picture", INK)) >= 3 * 12
    assert f"(median) {forecast} 80%" in read(tab, "End")
    assert tick in tab.locator(".value-tick").all_inner_texts()


def test_a_long_id_leaves_the_chart_in_sight_on_a_phone(visit):
    view = view_of(np.arange(1.0, 9), np.arange(8), ["shop/" * 120, "short"])
    tab = visit(view, phone=True)
    assert tab.locator("#plot").bounding_box()["y"] < 400
    assert tab.width() == 390


def test_show_more_keeps_a_keyboard_users_place(visit):
    tab = visit(replace(view_of(np.arange(1.0, 9), np.arange(8), range(65)), title="Many"))
    for first in ("30", "60"):  # The second press takes the button away.
        tab.click(".more")
        tab.keyboard.press("Enter")
        expect(tab.locator("#name")).to_have_text(first)
