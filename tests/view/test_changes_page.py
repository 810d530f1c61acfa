"""The page of changes in a real browser."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from narrows.data import Schema, to_panel
from narrows.mapping import Segments

RED = "#d55e00"


@pytest.fixture(scope="module")
def changes():
    """One series is steady, one dips for a month, and one rises late."""
    levels = {
        "steady": np.full(120, 100),
        "</script><b>x": np.repeat([100, 58, 100], [30, 30, 60]),
        "=1+1": np.repeat([100, 110], [100, 20]),
    }
    days = pd.date_range("2024", periods=120)
    noise = np.random.default_rng(0).normal(0, 0.1, 120)
    frames = [pd.DataFrame({"unique_id": k, "ds": days, "y": y + noise}) for k, y in levels.items()]
    return Segments.of(to_panel(pd.concat(frames), Schema())).view("Shops")


def test_read_the_list_and_zoom_to_a_change(visit, changes):
    tab = visit(changes)
    assert "3 changes in 2 of them" in tab.words("#summary")
    assert tab.locator("#side .tile b").all_text_contents() == ["</script><b>x", "=1+1", "steady"]
    assert tab.words(".change").startswith("2024-01-31 level down 42% regime 0 to 1, evidence")
    whole = tab.pixels("#plot .picture", RED)[:, 0]
    tab.get_by_text("level up 72%").click()
    assert tab.pixels("#plot .picture", RED)[:, 0].max() < whole.max() - 50
    tab.choose("#order", "latest change")
    expect(tab.locator("#name")).to_have_text("=1+1")
    tab.search("steady\n")
    expect(tab.locator("#below")).to_contain_text("No change was found")
    assert len(tab.pixels("#plot .picture", RED)) == 0


def test_export_holds_every_change(visit, changes):
    table = pd.read_csv(visit(changes).download("Export changes")).sort_values("start")
    assert table["start"].tolist() == ["2024-01-31", "2024-03-01", "2024-04-10"]
    assert table["change"].tolist() == ["level down 42%", "level up 72%", "level up 10%"]
    assert not table["unique_id"].str.startswith("=").any()


def test_it_fits_a_phone(visit, changes):
    tab = visit(changes, phone=True)
    assert tab.width() <= 390
    assert tab.clipped(".change span") == []
