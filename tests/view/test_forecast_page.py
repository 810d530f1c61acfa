"""The forecast and backtest pages in a real browser, in a time zone other than the data's."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from narrows.view import Explanation

INK, BLUE, RED, AMBER = "#1d2530", "#0072b2", "#d55e00", "#c98500"


def reading(tab, x):
    box = tab.locator("#plot .overlay").bounding_box()
    tab.mouse.move(x, box["y"] + 50)
    return " ".join(tab.inner_text("#plot .tip").split())


def right_edge(tab):
    box = tab.locator("#plot .overlay").bounding_box()
    return box["x"] + box["width"] - 2


def test_pick_a_series_and_read_its_forecast(visit, forecast_view, awkward):
    tab = visit(forecast_view)
    assert tab.locator("#side .tile b").all_text_contents() == awkward
    tab.locator("#side .tile").nth(6).click()
    expect(tab.locator("#name")).to_have_text("9007199254740993002")
    # 107 hours after Berlin's midnight, one of which the clocks repeated.
    assert reading(tab, right_edge(tab)) == (
        "2021-11-02 10:00 Europe/Berlin Tuesday forecast (median) 707 80% range 705 to 709 "
        "95% range 703 to 711 steps ahead 12"
    )
    tab.click("#all")
    assert reading(tab, tab.locator("#plot .overlay").bounding_box()["x"] + 5) == (
        "2021-10-29 00:00 Europe/Berlin Friday "
        "observed 600 expected 599 chance 50% bits taken in 0.25"
    )
    tab.search("=1\n")
    expect(tab.locator("#name")).to_have_text("=1+1")


def test_surprises_are_marked_and_layers_can_be_hidden(visit, forecast_view, awkward):
    tab = visit(forecast_view)
    assert len(tab.pixels(".picture", RED)) == 0
    tab.choose("#order", "recent surprise")
    expect(tab.locator("#name")).to_have_text(awkward[3])
    ring = tab.pixels(".picture", RED)[:, 0].mean()
    assert np.ptp(tab.pixels(".picture", RED)[:, 0]) < 14  # The ring lies above its bar.
    assert "observed 390 expected 389 chance 1 in 10,000" in reading(tab, ring)
    strip = tab.get_by_text("Surprise", exact=True).bounding_box()["y"]
    drawn = [(tab.pixels(".picture", BLUE)[:, 1] < strip).sum()]
    for layer in ("range", "possible futures", "forecast"):
        tab.locator(".legend").get_by_text(layer).click()
        drawn.append((tab.pixels(".picture", BLUE)[:, 1] < strip).sum())
    assert drawn[0] > drawn[1] > drawn[2] > drawn[3] == 0


def test_a_series_with_nothing_to_show_says_so(visit, backtest):
    lengths = np.r_[0, backtest.panel.lengths[1:]]
    forecasts = replace(backtest.forecasts, series=backtest.forecasts.series.clip(1))
    tab = visit(
        replace(backtest, panel=backtest.panel.cut(range(10), 0, lengths), forecasts=forecasts)
    )
    tab.locator("#side .tile").last.click()
    expect(tab.locator("#plot")).to_have_text("No values.")


def test_small_changes_on_a_high_level_survive(visit, forecast_view):
    forecasts, high = forecast_view.forecasts, 1e12
    raised = {name: getattr(forecasts, name) + high for name in ("median", "lower", "upper")}
    panel = replace(forecast_view.panel, values=forecast_view.panel.values + high)
    tab = visit(
        replace(forecast_view, panel=panel, forecasts=replace(forecasts, **raised)), phone=True
    )
    assert "(median) 1,000,000,000,107 " in reading(tab, right_edge(tab))
    assert tab.width() == 390


def test_a_backtest_shows_the_worst_first_with_truth_and_scores(visit, backtest, awkward):
    tab = visit(backtest)
    assert tab.locator("#side .tile b").all_text_contents() == [*awkward[:0:-1], awkward[0]]
    assert reading(tab, right_edge(tab)).endswith(
        "observed 995 forecast (median) 1,007 80% range 1,005 to 1,009 95% range 1,003 to 1,011 "
        "seasonal naive 997 steps ahead 12"
    )
    assert " ".join(tab.inner_text(".report tr:has-text('MASE')").split()) == (
        "Error (MASE) 9.000 2.000 5.000 2.000"
    )
    assert tab.locator(".report b").all_inner_texts()[:2] == ["2.000", "2.000"]
    x, y = tab.pixels(".report .picture", BLUE).T
    assert np.corrcoef(x, y)[0, 1] > 0.2  # Coverage falls with the lead.
    assert len(tab.pixels(".picture", AMBER)) > 50


def test_a_range_that_holds_too_few_values_is_marked_and_never_bold(visit, backtest):
    scores = backtest.scores
    summary = scores.summary.copy()
    summary["coverage 80"], summary["coverage 95"] = [0.33, 0.2], [0.8, 0.95]
    tab = visit(replace(backtest, scores=scores._replace(summary=summary)))
    expect(tab.locator(".report .lane")).to_have_text(
        [
            f"{aim}% range {got}% inside, aiming at {aim}% (dotted): too few"
            for aim, got in ((80, 33), (95, 80))
        ]
    )
    assert tab.words(".report tr:has-text('80%') >> nth=0").endswith("33.0% too few 20.0% too few")
    assert not {"33.0%", "20.0%"} & set(tab.locator(".report td b").all_inner_texts())
    # Of one series' 12 values, one in ten outside a 95% range is chance; four in ten are not.
    assert "90.0% 60.0% too few" in tab.words(".report tr:has-text('95%') >> nth=0")
    failing, line = (tab.pixels(".report .picture", color)[:, 0] for color in (RED, BLUE))
    assert line.min() < failing.min() < line.max() <= failing.max()  # The first lead holds.


def test_overlapping_forecasts_are_shown_side_by_side_or_alone(visit, backtest):
    one = {k: v[[0] * 20] for k, v in vars(backtest.forecasts).items() if isinstance(v, np.ndarray)}
    forecasts = replace(backtest.forecasts, **one | {"origin": 65 + np.arange(20)})
    tab = visit(replace(backtest, forecasts=forecasts))
    tab.locator("#side .tile").last.click()
    expect(tab.locator("#cutoff option").first).to_have_text("2 of 20, side by side")
    assert reading(tab, right_edge(tab)).count("steps ahead") == 1
    both = tab.pixels("#plot .picture", BLUE, 20)[:, 0]
    tab.choose("#cutoff", "from 2021-10-31 16")
    alone = tab.pixels("#plot .picture", BLUE, 20)[:, 0]
    assert np.ptp(alone) == pytest.approx(np.ptp(both) / 2, rel=0.15)
    assert alone.min() < both.min()


def test_paths_stay_in_view_and_an_empty_strip_is_left_out(visit, forecast_view):
    paths, surprises = forecast_view.details()
    details = paths + 500, surprises._replace(bits=np.nan * surprises.bits)
    tab = visit(replace(forecast_view, details=lambda: details))
    assert "600" in tab.locator(".value-tick").all_inner_texts()
    expect(tab.locator(".lane b")).to_have_text(["y", "Surprise"])


def test_tiers_effects_covariates_and_incidents(visit, forecast_view):
    median, steps = forecast_view.forecasts.median, np.ones((10, 12))
    hours = forecast_view.panel.stamps(2, [10, 12])
    explanation = Explanation(
        median - 1,
        {"price": -2 * steps, "season 24": 3 * steps, "rain": 0 * steps},
        {"price": (np.full(960, 4.5), 9.25 * steps)},
    )
    incidents = pd.DataFrame({"series": [2], "start": hours[:1], "end": hours[1:]})
    incidents = incidents.assign(worst=hours[1:], excess=-30.0, size=8.0, low=220.0, high=224.0)
    incidents["kind"] = "drop"
    tiers = np.array(["series"] * 7 + ["total", "State", "State"])
    view = replace(forecast_view, explanation=lambda: explanation, incidents=lambda: incidents)
    tab = visit(replace(view, tiers=tiers))
    expect(tab.locator("#name")).to_have_text(forecast_view.panel.ids[7])
    assert reading(tab, right_edge(tab)).endswith(
        "baseline 806 from price -2 from time of day +3 price 9.25"
    )
    tab.choose("#tier", "State")
    assert tab.locator("#side .tile b").all_text_contents() == list(forecast_view.panel.ids[8:])
    tab.choose("#tier", "all")
    tab.choose("#order", "worst incident")
    expect(tab.locator(".incident")).to_have_text(
        "2021-10-29 10:00 to 2021-10-29 12:00 Europe/Berlin drop, 30 less than expected in all"
    )
    assert not tab.words(".span").startswith("2021-10-29 00:00 to")
    tab.click(".incident")
    assert tab.words(".span").startswith("2021-10-29 00:00 to")
