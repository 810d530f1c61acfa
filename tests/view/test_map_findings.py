"""What an engineer comes to the map page for: alerts, labels, named groups and their exports."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from playwright.sync_api import expect

import narrows
from narrows.mapping import build_view, place
from narrows.view.content import ALERT, PALETTE
from narrows.view.content._legend import RAMP

STEPS = 300
SINES = PALETTE[0][2]

pytestmark = pytest.mark.filterwarnings("ignore:1 of 6 series cannot be mapped")


def machines(seed, ids):
    """The first 30 of 50 hum, and the others hiss."""
    noise = np.random.default_rng(seed).normal(size=(50, STEPS))
    y = noise + 3 * np.sin(np.arange(STEPS) / 2) * (np.arange(50) < 30)[:, None]
    columns = {"ds": np.tile(np.arange(STEPS), len(ids)), "y": y[ids].ravel()}
    return pd.DataFrame({"unique_id": np.repeat(ids, STEPS) + 1, **columns})


@pytest.fixture(scope="module")
def model():
    return narrows.SeriesMap(n_clusters=2, n_steps=50, random_state=0).fit(machines(0, range(50)))


@pytest.fixture(scope="module")
def today():
    """Newer data under six of the ids. 2 is ten times as loud as it was, and 41 is dead."""
    df = machines(1, [0, 1, 2, 39, 40, 41])
    df.loc[df["unique_id"] == 2, "y"] *= 10
    df.loc[df["unique_id"] == 41, "y"] = 5.0
    return df


@pytest.fixture(scope="module")
def monitor(model, today):
    return model.explore(today)


def centre(tab, color, tolerance=30):
    return tab.pixels("#points", color, tolerance).mean(axis=0)


def lasso(tab, pixels):
    (left, top), (right, bottom) = pixels.min(axis=0) - 8, pixels.max(axis=0) + 8
    tab.click("#lasso")
    tab.drag((left, top), (right, top), (right, bottom), (left, bottom))
    tab.settle()


def name(tab, text):
    tab.click("#naming")
    tab.keyboard.type(f"{text}\n")
    tab.settle()


def test_alerts_are_ringed_coloured_selected_and_exported(visit, model, today, monitor):
    table = model.locate(today).query("severity > 1").sort_values("severity", ascending=False)
    assert table["unique_id"].tolist() == [41, 2]
    tab = visit(monitor)
    tab.click("#examples")
    ring = tab.pixels("#points", ALERT, 30)
    assert 10 < np.ptp(ring[:, 0]) < 25
    tab.mouse.move(*ring.mean(axis=0))
    expect(tab.locator("#tip b")).to_have_text("2")
    expect(tab.locator("#tip")).to_contain_text("alert · severity")

    tab.choose("#coloring", "severity")
    shade = RAMP[np.searchsorted([0.5, 1, 2, 4, 8], table["severity"].iloc[1])]
    np.testing.assert_allclose(centre(tab, shade), centre(tab, ALERT), atol=2)
    tab.locator("#legend").get_by_text("alerts").click()
    assert len(tab.pixels("#points", RAMP[0], 8)) < 5

    exported = pd.read_csv(tab.download("Export alerts"))
    columns = ["unique_id", "severity", "reason"]
    pd.testing.assert_frame_equal(
        exported[columns], table[columns].reset_index(drop=True), check_dtype=False
    )
    tab.click(".select-alerts")
    expect(tab.locator("#side .tile b")).to_have_text(["41", "2"])


def test_healthy_series_have_no_ring(visit, model):
    tab = visit(model.explore(machines(2, [0, 1, 45])))
    assert len(tab.pixels("#points", ALERT, 30)) == 0
    assert "alerts" not in tab.words("#legend")


def test_a_figure_rings_and_names_the_alerts(model, today):
    ax = model.plot(today, color="severity", ax=Figure().add_subplot(), examples=0)
    (rings,) = ax.lines
    np.testing.assert_allclose(rings.get_xydata(), model.locate(today)[["z1", "z2"]][1:2])
    assert [text.get_text() for text in ax.texts] == ["2"]
    entries = [text.get_text() for text in ax.get_legend().get_texts()]
    assert {"8 or more", "not judged", "alert (2, 1 not on the map)"} < set(entries)


def test_reused_ids_are_told_apart_and_a_lasso_says_what_it_rests_on(visit, monitor):
    tab = visit(monitor)
    tab.locator(".cluster").first.click()
    expect(tab.locator(".basis")).to_contain_text("The medians of these 33, against 22 others")
    table = pd.read_csv(tab.download("Export ids"))
    assert table.query("unique_id == 1")["role"].tolist() == ["new", "fitted"]
    name(tab, "hum")
    expect(tab.locator(".named")).to_contain_text("leaves out 3 fitted earlier")
    assert sorted(pd.read_csv(tab.download("Export labels"))["unique_id"]) == list(range(1, 31))
    tab.search("40")
    expect(tab.locator("#side .tile b")).to_have_text(["40", "40 (fitted earlier)"])


def test_a_lasso_of_points_with_no_measurements_says_so(visit, model, today):
    view = build_view(model, place(model, today))
    details = view.details()
    measured = details.measured
    given = measured.rows < 6
    measured = measured._replace(rows=measured.rows[given], table=measured.table[given])
    tab = visit(replace(view, details=lambda: details._replace(measured=measured)))
    tab.locator(".cluster").first.click()
    expect(tab.locator(".basis")).to_contain_text("the 3 of these 33 that this page has")
    expect(tab.locator(".basis")).to_contain_text("against 2 other new series")


def test_a_random_selection_is_not_told_apart(visit, model):
    view = build_view(model, place(model, machines(0, range(50))))
    z = np.c_[np.arange(50) % 2, np.linspace(0, 0.3, 50)]
    halves = view.columns.assign(half=z[:, 0])
    tab = visit(replace(view, z=z, columns=halves, color="half"))
    lasso(tab, tab.pixels("#points", PALETTE[0][0]))
    expect(tab.locator("#side h2")).to_have_text("25 selected")
    expect(tab.locator("#side")).to_contain_text("No single measure sets them apart")


@pytest.mark.slow
def test_filled_and_kept_labels_colour_the_page(visit, model, command, tmp_path):
    model.save("map.narrows")
    machines(0, range(50)).to_csv("all.csv", index=False)
    labels = pd.DataFrame({"unique_id": [1, 2, 3, 4, 47, 48, 49, 50], "label": [*"aaaabbbb"]})
    labels.to_csv("labels.csv", index=False)
    command("map all.csv --model map.narrows --labels labels.csv -o x.html -o x.csv")
    filled = pd.read_csv("x.csv")["label"]
    assert filled.eq("a").sum() > 25
    # The second page has two new series, and the 50 fitted ones without their data.
    kept = narrows.load("map.narrows").set_labels(labels)
    new = machines(3, [5, 45])
    both = pd.concat([filled, kept.classify(new)["label"]])
    for page, expected in ((tmp_path / "x.html", filled), (kept.explore(new), both)):
        tab = visit(page)
        expect(tab.locator("#legend .chip").first).to_have_text("a")
        tab.locator("#legend .chip").first.click()
        lasso(tab, tab.pixels("#points", PALETTE[0][0]))
        expect(tab.locator("#side h2")).to_have_text(f"{expected.eq('a').sum()} selected")


@pytest.mark.slow
def test_names_show_on_the_map_and_stay_with_their_data(visit, map_view, tmp_path):
    map_view.save(path := tmp_path / "map.html")
    tab = visit(path)
    lasso(tab, tab.pixels("#points", SINES))
    name(tab, "<b>hum")
    sines = tab.pixels("#points", PALETTE[0][0])
    assert np.ptp(sines, axis=0).max() < 150
    expect(tab.locator("#tags")).to_have_text("<b>hum")
    tag = tab.locator("#tags > *").bounding_box()
    assert sines[:, 0].min() < tag["x"] + tag["width"] / 2 < sines[:, 0].max()
    tab.reload()
    expect(tab.locator("#legend")).to_contain_text("<b>hum")
    other = replace(map_view.panel, values=map_view.panel.values[::-1])
    replace(map_view, panel=other).save(path)
    tab.reload()
    tab.settle()
    assert "hum" not in tab.words("body")


def test_a_lasso_outlasts_esc_in_the_name_box_and_a_search(visit, map_view):
    tab = visit(map_view)
    lasso(tab, tab.pixels("#points", SINES))
    heading = tab.locator("#side h2")
    tab.click("#naming")
    tab.keyboard.type("oops")
    tab.keyboard.press("Escape")
    expect(tab.locator("#naming")).to_have_value("")
    expect(heading).to_have_text("19 selected")
    for key in ("Escape", "Backspace"):
        tab.search("=")
        expect(heading).to_have_text("1 found")
        tab.keyboard.press(key)
        expect(heading).to_have_text("19 selected")
    tab.keyboard.press("Escape")
    expect(tab.locator("#side")).to_contain_text("Most novel")


def test_a_crowd_of_new_points_does_not_look_fitted(visit, map_view):
    z = map_view.z.copy()
    z[1:20] = z[1] + np.random.default_rng(0).uniform(-0.06, 0.06, (19, 2))
    inked = []
    for is_new in (np.arange(41) < 20, np.arange(41) >= 20):
        pixels = visit(replace(map_view, z=z, is_new=is_new)).pixels("#points", SINES)
        inked.append(np.sum(np.hypot(*(pixels - pixels.mean(axis=0)).T) < 7) / (np.pi * 7**2))
    assert inked[0] < 0.5 < 0.9 < inked[1]
