"""The one chart, on both pages: exact values, axes, keys, zones, colours and the address."""

from dataclasses import replace

import numpy as np
import pandas as pd
from playwright.sync_api import expect

import narrows
from narrows.data import Schema, to_panel
from narrows.view import Forecasts, ForecastView


def page_of(frame):
    """Each series, forecast to stay at its last value for two steps."""
    panel = to_panel(frame, Schema())
    median = np.repeat(panel.values[panel.offsets[1:] - 1], 2, axis=1)
    bounds = median[:, None]
    forecasts = Forecasts(np.arange(len(panel)), panel.lengths, [80], median, bounds, bounds)
    return ForecastView("", "", panel, forecasts)


def test_values_are_exact_beside_any_outlier_and_at_any_size(visit):
    values = ["13.39", "1,579,306", "123,456,789.25", "0.00012345", "-7"]
    frame = pd.concat(
        pd.DataFrame({"unique_id": text, "ds": range(30), "y": float(text.replace(",", ""))})
        for text in values
    )
    frame.loc[20, "y"] = 9999
    tab = visit(page_of(frame))
    for text in values:
        tab.locator(".tile", has_text=text).click()
        expect(tab.locator("#name")).to_have_text(text)
        tab.hover("#plot .overlay", position={"x": 200, "y": 99})
        assert tab.words("#plot .tip").endswith(f"observed {text}")


def test_the_map_keeps_the_values_and_times_of_each_channel(visit, map_view, monkeypatch):
    monkeypatch.setattr("narrows.view.pages._map._MOST_VALUES", 256)
    values = np.c_[np.full(24_600, 13.39), np.arange(24_600) % 600]
    values[77, 0] = 9999
    schema = replace(map_view.panel.schema, target_col=["flow", "<b>heat"])
    tab = visit(replace(map_view, panel=replace(map_view.panel, values=values, schema=schema)))
    tab.search("</s\n")
    expect(tab.locator(".chart").first.locator(".lane")).to_have_text(
        ["flow 13.39 to 9,999", "<b>heat 0 to 599"]
    )
    expect(tab.locator("#side")).to_contain_text("Shortened to 256 values")
    spike = tab.pixels("#side .picture", "#e69f00")
    tab.mouse.move(*spike[spike[:, 1].argmin()])
    assert tab.words("#side .tip").startswith("time 77 flow 9,999")


def test_keys_read_and_zoom_and_the_axes_follow(visit, forecast_view):
    tab = visit(forecast_view)
    tab.click("#all")
    wide = tab.locator(".time-tick").all_inner_texts()
    assert "30 Oct" in wide
    for key in ("Tab", "Home", "ArrowRight", "Shift+ArrowRight", "ArrowLeft"):
        tab.keyboard.press(key)
    assert tab.words(".tip").startswith("2021-10-29 10:00 Europe/Berlin Friday observed 10 ")
    for key in "++++":
        tab.keyboard.press(key)
    assert tab.words(".span") == "2021-10-29 10:00 to 2021-10-29 16:00 Europe/Berlin"
    assert tab.words(".lane >> nth=0") == "y 10 to 16"
    assert {"11:00", "15:00"} < set(tab.locator(".time-tick").all_inner_texts())
    assert "12" in tab.locator(".value-tick").all_inner_texts()
    tab.keyboard.press("0")
    assert tab.locator(".time-tick").all_inner_texts() == wide
    tab.keyboard.press("Escape")
    expect(tab.locator(".tip")).to_be_hidden()


def test_times_are_labelled_with_their_zone(visit, tmp_path):
    local = pd.date_range("2021-11-06 09:00", periods=48, freq="h", tz="America/New_York")
    for times, shown in (
        (local, "2021-11-06 13:00 UTC"),  # Offsets that change name no zone.
        (local[:12], "2021-11-06 09:00 UTC-04:00"),
    ):
        pd.DataFrame({"ds": times, "y": range(len(times))}).to_csv(tmp_path / "a.csv", index=False)
        tab = visit(page_of(narrows.read(tmp_path / "a.csv")))
        tab.click("#all")
        tab.hover(".overlay", position={"x": 5, "y": 99})
        assert tab.words(".tip") == f"{shown} Saturday observed 0"


def test_a_phones_tooltip_closes_with_its_series(visit, forecast_view):
    tab = visit(forecast_view, phone=True)
    tab.tap(".overlay")
    expect(tab.locator(".tip")).to_be_visible()
    tab.locator(".tile").nth(1).tap()
    expect(tab.locator("#name")).to_have_text("=1+1")
    expect(tab.locator(".tip")).to_be_hidden()


def test_a_reload_keeps_the_series_and_dark_mode_is_followed(
    visit, map_view, forecast_view, browser
):
    for view in (map_view, forecast_view):
        tab = visit(view)
        tab.search("a,\n")
        expect(tab.locator("h2")).to_contain_text('a,"b"')
        tab.reload()
        expect(tab.locator("h2")).to_contain_text('a,"b"')
        assert tab.brightness() > 0.85
        if browser.browser_type.name == "firefox":  # It cannot be told to change its mode.
            continue
        tab.emulate_media(color_scheme="dark")
        assert len(tab.pixels(".picture", "#2a313b", 8)) > 100  # The rules are redrawn.
        tab.settle()
        brightness = tab.brightness()
        tab.emulate_media(color_scheme="light")
        assert brightness < 0.2
