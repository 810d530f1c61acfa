"""Every page can be worked from the keyboard."""

import pytest
from playwright.sync_api import expect

pages = pytest.mark.parametrize("name", ["map_view", "forecast_view", "backtest"])


@pages
@pytest.mark.slow
def test_the_search_box_takes_typing_and_editing(visit, request, name):
    tab = visit(request.getfixturevalue(name))
    tab.search("0x7")
    for key in ("ArrowLeft", "Backspace", "0"):
        tab.keyboard.press(key)
    expect(tab.locator("#search")).to_have_value("007", timeout=5000)
    expect(tab.locator("#side .tile b").first).to_have_text("007")


@pages
@pytest.mark.slow
def test_tab_reaches_every_control_and_comes_back(visit, request, name):
    tab = visit(request.getfixturevalue(name))
    controls = tab.locator(":is(button, input, select, .overlay):visible").all()
    assert len(controls) > 15
    for key, order in (("Tab", controls), ("Shift+Tab", controls[-2::-1])):
        for control in order:
            tab.keyboard.press(key)
            expect(control).to_be_focused(timeout=5000)


@pages
@pytest.mark.slow
def test_enter_and_space_press_a_tile(visit, request, name):
    tab = visit(request.getfixturevalue(name))
    for query, key in (("007", "Enter"), ("=1+1", "Space")):
        tab.search(query)
        while not tab.locator("#side .tile:focus").count():
            tab.keyboard.press("Tab")
            expect(tab.locator("#search")).not_to_be_focused(timeout=5000)
        tab.keyboard.press(key)
        expect(tab.locator("h2")).to_have_text(query)


def test_tests_cannot_go_around_the_keyboard(visit, forecast_view):
    tab = visit(forecast_view)
    for stand_in in (tab.locator("#search").fill, tab.keyboard.insert_text, tab.evaluate):
        with pytest.raises(pytest.fail.Exception, match="Use keys"):
            stand_in("7")
