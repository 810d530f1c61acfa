"""The forecast and backtest pages in a real browser, in a time zone other than the data's."""

from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

INK, BLUE, RED, AMBER = "#1d2530", "#0072b2", "#d55e00", "#c98500"


def reading(tab, x):
    box = tab.locator(".chart").bounding_box()
    tab.mouse.move(x, box["y"] + 50)
    return " ".join(tab.inner_text("#tip").split())


def right_edge(tab):
    box = tab.locator(".chart").bounding_box()
    return box["x"] + box["width"] - 2


def test_pick_a_series_and_read_its_forecast(visit, forecast_view, awkward):
    tab = visit(forecast_view)
    assert tab.locator("#side .tile b").all_text_contents() == awkward
    tab.locator("#side .tile").nth(6).click()
    expect(tab.locator("#name")).to_have_text("9007199254740993002")
    # 107 hours after Berlin's midnight, one of which the clocks repeated.
    assert reading(tab, right_edge(tab)) == (
        "2021-11-02 10:00 median 707 80% 705 to 709 95% 703 to 711 steps ahead 12"
    )
    tab.click("#all")
    assert reading(tab, tab.locator(".chart").bounding_box()["x"] + 5) == (
        "2021-10-29 observed 600 expected 599 chance 50% bits 0.25"
    )
    tab.search("=1\n")
    expect(tab.locator("#name")).to_have_text("=1+1")


def test_surprises_are_marked_and_layers_can_be_hidden(visit, forecast_view, awkward):
    tab = visit(forecast_view)
    assert len(tab.pixels(".chart", RED)) == 0
    tab.choose("#order", "recent surprise")
    expect(tab.locator("#name")).to_have_text(awkward[3])
    ring, bar = (tab.pixels(canvas, RED)[:, 0].mean() for canvas in (".chart", ".strip"))
    assert ring == pytest.approx(bar, abs=2)
    assert "observed 390 expected 389 chance 1 in 10,000" in reading(tab, ring)
    drawn = [len(tab.pixels(".chart", BLUE))]
    for layer in ("intervals", "sample paths", "median"):
        tab.locator("#legend").get_by_text(layer).click()
        drawn.append(len(tab.pixels(".chart", BLUE)))
    assert drawn[0] > drawn[1] > drawn[2] > drawn[3] == 0


def test_a_series_with_nothing_to_show_can_be_hovered(visit, backtest):
    lengths = np.r_[0, backtest.panel.lengths[1:]]
    forecasts = replace(backtest.forecasts, series=backtest.forecasts.series.clip(1))
    tab = visit(
        replace(backtest, panel=backtest.panel.cut(range(10), 0, lengths), forecasts=forecasts)
    )
    tab.locator("#side .tile").last.click()
    expect(tab.locator("#about")).to_contain_text("No value of this series lies after a cutoff")
    tab.mouse.move(700, 200)
    expect(tab.locator("#tip")).to_be_hidden()


def test_small_changes_on_a_high_level_survive(visit, forecast_view):
    forecasts, high = forecast_view.forecasts, 1e12
    raised = {name: getattr(forecasts, name) + high for name in ("median", "lower", "upper")}
    panel = replace(forecast_view.panel, values=forecast_view.panel.values + high)
    tab = visit(
        replace(forecast_view, panel=panel, forecasts=replace(forecasts, **raised)), phone=True
    )
    assert "median 1,000,000,000,107 " in reading(tab, right_edge(tab))
    assert tab.width() == 390


def test_a_backtest_shows_the_worst_first_with_truth_and_scores(visit, backtest, awkward):
    tab = visit(backtest)
    assert tab.locator("#side .tile b").all_text_contents() == [*awkward[:0:-1], awkward[0]]
    assert reading(tab, right_edge(tab)).endswith(
        "observed 995 median 1,007 80% 1,005 to 1,009 95% 1,003 to 1,011 naive 997 steps ahead 12"
    )
    assert " ".join(tab.inner_text(".report tr:has-text('MASE')").split()) == (
        "MASE 9.000 2.000 5.000 2.000"
    )
    assert tab.locator(".report b").all_inner_texts()[:2] == ["2.000", "2.000"]
    x, y = tab.pixels(".coverage", BLUE).T
    assert np.corrcoef(x, y)[0, 1] > 0.95  # Coverage falls with the lead.
    assert len(tab.pixels(".chart", AMBER)) > 50
