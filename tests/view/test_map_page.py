"""The map page in a real browser, checked by what it shows."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import narrows
from narrows.data import Schema, to_panel
from narrows.view import Windows
from narrows.view.content._legend import PALETTE, RAMP
from narrows.view.pages import _page

# Classes take colours in sorted order.
SPIKES, LONE, SINES, LAST = PALETTE[0][:4]
INK, RED, SHADE = "#1d2530", "#d55e00", "#cfd1d7"


def centre(tab, color):
    return tab.pixels("#points", color).mean(axis=0)


def lasso(tab, pixels):
    (left, top), (right, bottom) = pixels.min(axis=0) - 8, pixels.max(axis=0) + 8
    tab.click("#lasso")
    tab.drag((left, top), (right, top), (right, bottom), (left, bottom))
    tab.settle()


def names(tab):
    return tab.locator("#side .tile b")


def export(tab):
    return pd.read_csv(tab.download("Export ids"), dtype=str, keep_default_na=False)


def test_hover_shows_the_series_and_click_pins_it_beside_its_neighbours(visit, map_view, awkward):
    tab = visit(map_view)
    assert tab.title() == tab.inner_text("h1") == map_view.title
    assert tab.locator("#cards .tile").count() >= 2
    tab.mouse.move(*centre(tab, LONE))
    expect(tab.locator("#tip b")).to_have_text(awkward[0])
    expect(tab.locator("#tip")).to_contain_text("<i>lone</i>")
    assert len(tab.pixels("#tip canvas", LONE)) > 1000
    tab.mouse.click(*centre(tab, LONE))
    expect(tab.locator("#side h2")).to_have_text(awkward[0])
    expect(names(tab)).to_have_text(awkward[1:4])
    tab.hover("#side .overlay")
    tab.mouse.wheel(0, -100)
    expect(tab.locator("#side .span").first).to_contain_text("time 59 to 52")
    tab.hover("h1")
    tab.keyboard.press("Escape")
    expect(names(tab).first).to_have_text("s39")  # The most novel.
    expect(tab.locator("#tip")).to_be_hidden()


def test_a_tile_lights_its_point_and_close_goes_back(visit, map_view):
    tab = visit(map_view)
    names(tab).first.hover()
    np.testing.assert_allclose(tab.pixels("#marks", INK).mean(axis=0), centre(tab, LAST), atol=2)
    tab.hover("h1")
    assert len(tab.pixels("#marks", INK)) == 0
    tab.locator("#cards .tile").first.click()
    expect(tab.locator("#side")).to_contain_text("Nearest neighbours")
    tab.get_by_role("button", name="Close").click()
    expect(tab.locator("#side")).to_contain_text("Most novel")


def test_a_click_on_empty_space_shows_what_the_decoder_gives_there(visit, map_view):
    tab = visit(map_view)
    tab.click("#examples")
    (left, top), (right, bottom) = centre(tab, LONE), centre(tab, LAST)
    for point, slope in (((left, bottom), 1), ((right, top), -1)):
        tab.mouse.click(*point)
        expect(tab.locator("#side")).to_contain_text("simulated")
        x, y = tab.pixels("#side .picture", RED).T
        assert slope * np.corrcoef(x, -y)[0, 1] > 0.99
        assert np.abs(tab.pixels("#marks", RED).mean(axis=0) - point).max() < 70


def test_a_lasso_selects_and_exports_its_series(visit, map_view, awkward, tmp_path):
    tab = visit(map_view)
    sines, spikes = (tab.pixels("#points", color) for color in (SINES, SPIKES))
    lasso(tab, np.r_[sines, tab.pixels("#points", LONE)])
    expect(tab.locator("#side h2")).to_have_text("20 selected")
    assert names(tab).all_text_contents()[:10] == awkward
    table = export(tab)
    assert table["unique_id"][1] == "'=1+1"
    table.assign(ds=0, y=1.0).to_csv(tmp_path / "again.csv", index=False)
    assert list(narrows.read(tmp_path / "again.csv")["unique_id"]) == list(map_view.ids[:20])
    lasso(tab, spikes)
    expect(tab.locator("#side h2")).to_have_text("19 selected")


def test_a_selection_outlasts_a_look_at_one_series_and_exports_what_is_shown(visit, map_view):
    tab = visit(map_view)
    lasso(tab, np.r_[tab.pixels("#points", SINES), tab.pixels("#points", LONE)])
    names(tab).nth(2).click()
    expect(tab.locator("#side h2")).to_have_text("007")
    tab.get_by_role("button", name="Close").click()
    expect(tab.locator("#side h2")).to_have_text("20 selected")
    tab.locator("#legend").get_by_text("<i>lone</i>").click()
    expect(tab.locator("#side")).to_contain_text("The legend hides 19 more")
    assert export(tab)["unique_id"].tolist() == [map_view.ids[0]]
    tab.keyboard.press("Escape")
    expect(tab.locator("#side")).to_contain_text("Most novel")


def test_a_new_point_does_not_hide_the_fitted_one_under_it(visit, map_view):
    z = map_view.z.copy()
    z[39] = z[0]
    # Whichever of the two is drawn last.
    for is_new in (np.arange(41) == 39, np.arange(41) == 0):
        tab = visit(replace(map_view, z=z, is_new=is_new))
        assert min(len(tab.pixels("#points", color)) for color in (LONE, LAST)) > 20


@pytest.mark.parametrize("phone", [False, True])
@pytest.mark.slow
def test_long_ids_and_labels_are_shown_whole(visit, map_view, backtest, phone):
    ids = pd.Index(
        [f"plant-north/line-{i:02}/compressor/discharge-pressure-mean" for i in range(41)]
    )
    columns = pd.DataFrame({"kind": [f"a long name for class number {i % 12}" for i in range(41)]})
    long_map = replace(map_view, ids=ids, columns=columns, color="kind")
    for view in (long_map, replace(backtest, panel=replace(backtest.panel, ids=ids[:10]))):
        tab = visit(view, phone=phone)
        tab.search("line")
        assert tab.locator("#side .caption > *").count() >= 20
        assert tab.clipped("#side .caption > *, .chip, .chip span, .report td") == []
        assert tab.width() == tab.viewport_size["width"]


def test_search_finds_ids_as_text_even_off_the_map(visit, map_view):
    tab = visit(map_view)
    for query, found in (
        ("993002", ["9007199254740993002"]),
        ("7", ["7", "007", "9007199254740993001", "9007199254740993002", "s17", "s27", "s37"]),
        (".*", []),
        ("S40", ["s40"]),
    ):
        tab.search(query)
        expect(names(tab)).to_have_text(found)
    tab.keyboard.press("Enter")
    expect(tab.locator(".facts")).to_contain_text("not on the mapconstant")


def test_the_legend_filters_and_any_column_colours(visit, map_view):
    tab = visit(map_view)
    sines = tab.pixels("#points", SINES)
    tab.locator("#legend").get_by_text("$spikes_$").click()
    assert len(tab.pixels("#points", SINES)) == 0 < len(tab.pixels("#points", SPIKES))
    expect(names(tab).first).to_have_text("s38")
    assert tab.locator("#coloring option").all_text_contents()[:3] == ["_kind $", "novelty", "size"]
    tab.choose("#coloring", "size")
    assert np.median(tab.pixels("#points", RAMP[0], 15)[:, 0]) < sines[:, 0].max()
    assert np.median(tab.pixels("#points", RAMP[-1])[:, 0]) > sines[:, 0].max()


def test_new_series_are_hollow_and_the_ground_shows_the_magnification(visit, map_view):
    tab = visit(map_view)
    for color, hollow in ((LONE, False), (LAST, True)):
        pixels = tab.pixels("#points", color)
        assert (np.hypot(*(pixels - pixels.mean(axis=0)).T).min() > 2) == hollow
    assert len(tab.pixels("#points", SHADE, 15)) < 100
    tab.click("#stretch")
    middle = (centre(tab, LONE)[0] + centre(tab, LAST)[0]) / 2
    assert tab.pixels("#points", SHADE, 15)[:, 0].mean() > middle + 50
    assert len(tab.pixels("#points", SHADE, 15)) > 10_000


def test_pan_zoom_and_reset(visit, map_view):
    tab = visit(map_view)
    start, sines = centre(tab, LONE), centre(tab, SINES)
    tab.drag(start, start + np.array([60, 25]))
    np.testing.assert_allclose(centre(tab, LONE) - start, [60, 25], atol=1.5)
    tab.mouse.wheel(0, -100)
    tab.wait_for_timeout(100)
    tab.settle()
    np.testing.assert_allclose(centre(tab, LONE) - start, [60, 25], atol=2)
    assert centre(tab, SINES)[1] - centre(tab, LONE)[1] > 1.2 * (sines[1] - start[1])
    tab.click("#reset")
    np.testing.assert_allclose(centre(tab, LONE), start, atol=1)


def test_a_phone_taps_and_pinches(visit, map_view, awkward):
    tab = visit(map_view, phone=True)
    assert tab.width() == 390
    (x, y), sines = centre(tab, LONE), centre(tab, SINES)
    tab.touchscreen.tap(x + 5, y)
    expect(tab.locator("#side h2")).to_have_text(awkward[0])
    expect(tab.locator("#side .chart").first).to_be_in_viewport()
    touch = tab.context.new_cdp_session(tab.page)
    for kind, gap in (("touchStart", 100), ("touchMove", 150)):
        fingers = [{"x": x, "y": y, "id": 0}, {"x": x + gap, "y": y, "id": 1}]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    tab.wait_for_timeout(100)
    assert centre(tab, SINES)[1] - y == pytest.approx(1.5 * (sines[1] - y), rel=0.1)


def test_a_timeline_is_linked_to_the_map_both_ways(visit, map_view):
    whole = pd.DataFrame(
        {"unique_id": "rec", "ds": range(24_600), "y": map_view.panel.values[:, 0]}
    )
    recordings, owner, start = to_panel(whole, Schema()), np.zeros(41, int), 600 * np.arange(41)
    panel = recordings.cut(owner, start, start + 600)
    windows = Windows(recordings, owner, start, pd.DataFrame({"start": start, "end": start + 599}))
    tab = visit(replace(map_view, ids=panel.ids, panel=panel, windows=windows))
    sines, spikes = (
        tab.pixels("#strip .picture", SINES, 10),
        tab.pixels("#strip .picture", SPIKES, 10),
    )

    def moment(window):
        left, right = sines[:, 0].min(), spikes[:, 0].max()  # Windows 1 to 38.
        return left + (window - 0.5) / 38 * (right - left), sines[:, 1].mean()

    tab.mouse.move(*centre(tab, LAST))
    expect(tab.locator("#tip b")).to_have_text("rec · 23400")
    lit = tab.pixels("#strip .overlay", "#ffe9b3", tolerance=5)
    assert lit[:, 0].mean() == pytest.approx(moment(39)[0], abs=4)
    tab.mouse.click(*moment(2))
    expect(tab.locator("#side h2")).to_have_text("rec · 1200")
    tab.drag(moment(4.6), moment(7.4))
    expect(tab.locator(".period")).to_have_text("Within time 3000 to 4799")
    table = export(tab).drop(columns="role")
    assert table.to_numpy().tolist() == [["rec", f"{s}", f"{s + 599}"] for s in (3000, 3600, 4200)]


def test_a_pinned_series_shows_its_forecast(visit, map_view, forecast_view):
    rows, details = np.arange(41), map_view.details()
    median = np.zeros((41, 12))
    forecasts = replace(
        forecast_view.forecasts,
        series=rows,
        origin=map_view.panel.lengths,
        levels=[80],
        median=median,
        lower=median[:, None] - 1,
        upper=median[:, None] + 1,
    )
    tab = visit(replace(map_view, details=lambda: details._replace(forecasts=forecasts)))
    tab.mouse.click(*centre(tab, LONE))
    expect(tab.locator("#side")).to_contain_text("The next 12 steps")
    history, forecast = (
        tab.pixels(".area:has([aria-label^='The forecast']) .picture", c, 20)
        for c in (INK, "#0072b2")
    )
    assert forecast[:, 0].min() > history[:, 0].max()


def test_series_load_from_the_side_folder_on_demand(
    visit, map_view, awkward, tmp_path, monkeypatch
):
    monkeypatch.setattr(_page, "INLINE_BYTES", 0)
    monkeypatch.setattr(_page, "BLOCK", 4)
    path = tmp_path / "a #1 <%20> é.html"
    folder = map_view.save(path)
    tab = visit(path)
    tab.mouse.move(*centre(tab, LONE))
    assert len(tab.pixels("#tip canvas", LONE)) > 1000
    shutil.rmtree(folder)
    tab.search("s40")  # Alone in its block, which nothing has needed yet.
    expect(tab.locator("#side")).to_contain_text(f"Keep the folder “{folder.name}”")
    tab.wait_for_load_state("networkidle")  # The first letter asked for other blocks too.
    assert all(text.endswith("ERR_FILE_NOT_FOUND") for text in tab.complaints)
    tab.complaints.clear()


@pytest.mark.slow
def test_two_pages_show_inside_a_strict_notebook(visit, map_view, forecast_view, tmp_path):
    policy = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'"
    policy += "; img-src data:"  # For the page's blank icon.
    head = f'<meta charset=utf-8><meta http-equiv=Content-Security-Policy content="{policy}">'
    cells = map_view.page()._repr_html_() + forecast_view.page()._repr_html_()
    (tmp_path / "notebook.html").write_text(head + cells, encoding="utf-8")
    tab = visit(tmp_path / "notebook.html", settle=False)
    first, second = (tab.locator("iframe").nth(k).content_frame for k in (0, 1))
    first.locator("#side .tile").first.click()
    expect(first.locator("#side h2")).to_have_text("s39")
    expect(second.locator("#name")).to_have_text(forecast_view.panel.ids[0])
    second.locator("#search").click()
    tab.keyboard.type("007\n")
    expect(second.locator("#name")).to_have_text("007")


@pytest.mark.slow
def test_100_000_points_on_a_thin_line_are_drawn_and_each_can_be_reached(visit, map_view):
    count, details = 100_000, map_view.details()
    panel = to_panel(list(np.tile(np.arange(4.0), (count, 1))), Schema())
    tab = visit(
        replace(
            map_view,
            ids=panel.ids,
            z=np.c_[np.linspace(0, 1, count), np.zeros(count)],
            novelty=np.zeros(count),
            is_new=np.zeros(count, bool),
            columns=pd.DataFrame({"all": ["one"] * count}),
            color="all",
            panel=panel,
            status=np.full(count, "ok"),
            details=lambda: details._replace(neighbors=np.full((count, 1), -1)),
        )
    )
    line = tab.pixels("#points", SPIKES)
    assert len(np.unique(line[:, 0])) > 600
    tab.mouse.move(*line.mean(axis=0))
    assert abs(int(tab.inner_text("#tip b")) - count / 2) < 500
    tab.search("99999\n")
    expect(tab.locator("#side h2")).to_have_text("99999")
    assert len(tab.pixels("#side .picture", SPIKES)) > 200
