"""Pictures of light curves show what was observed."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from playwright.sync_api import expect

from narrows import SeriesMap
from narrows.data import Schema, to_panel
from narrows.view.content import band_colors, observations


@pytest.fixture(scope="module")
def stars():
    """Two that pulsate and one that only scatters, in two bands; one point of each is useless."""
    rng, frames = np.random.default_rng(0), []
    for name, size in (("pulsator", 0.5), ("another", 0.3), ("steady", 0)):
        t, red = np.sort(rng.uniform(60_000, 60_100, 60)), np.arange(60) % 2
        mag = 17 - red + size * np.cos(2 * np.pi * t / 0.61) + rng.normal(0, 0.02, 60)
        columns = {"ds": t, "mag": mag, "mag_err": 0.02, "band": np.where(red, "r", "g")}
        frames.append(pd.DataFrame({"unique_id": name, **columns}))
        frames[-1].loc[7, ["mag", "mag_err"]] = 30, 9
    return pd.concat(frames, ignore_index=True)


def fitted(stars, **options):
    return SeriesMap(fold=True, target_col="mag", n_steps=50, random_state=0, **options).fit(stars)


def test_phase_counts_from_the_faintest_and_long_curves_are_thinned(stars):
    curves = to_panel(stars, Schema(fold=True, target_col="mag")).curves
    seen = observations(curves, 1_000)
    np.testing.assert_array_equal(seen.values, stars["mag"])
    waves = [np.cos(2 * np.pi * turns[:60]) for turns in (seen.phase, seen.days / 0.61)]
    np.testing.assert_allclose(*waves, atol=0.15)
    assert np.isnan(seen.phase[120:]).all()
    np.testing.assert_array_equal(observations(curves, 20).days, stars["ds"][::3])


@pytest.mark.parametrize("magnitudes", [True, False])
def test_a_figure_shows_each_point_with_its_error_the_right_way_up(stars, magnitudes):
    ax = fitted(stars, magnitudes=magnitudes).plot(stars, ax=Figure().add_subplot())
    insets = {inset.get_title("left"): inset for inset in ax.child_axes}
    for name, views in (("pulsator", 2), ("steady", 1)):
        bars, dots = insets[name].collections[::2], insets[name].collections[1::2]
        assert [len(part.get_offsets()) for part in dots] == [60] * views
        assert len(np.unique(dots[0].get_facecolors(), axis=0)) == 2
        assert np.ptp(bars[0].get_segments()[0][:, 1]) == pytest.approx(0.04)
        assert insets[name].yaxis_inverted() == magnitudes
        assert np.ptp(insets[name].get_ylim()) < 2


def test_a_column_that_is_blank_for_every_star_can_be_shown(stars):
    model = fitted(stars)
    assert model.locate(stars)["fold_timescale"].isna().all()
    ax = model.plot(stars, color="fold_timescale", ax=Figure().add_subplot())
    assert ax.get_legend().get_texts()[0].get_text() == "no value"


@pytest.mark.slow
def test_the_page_shows_each_band_against_phase_and_time_with_brighter_up(stars, visit):
    tab = visit(fitted(stars).explore(stars))
    tab.search("pulsator\n")
    expect(tab.locator("#side")).to_contain_text("Folded on 0.61")
    expect(tab.locator("#side .chart")).to_have_count(2)
    g, r = (tab.pixels("#side .chart canvas.picture", color) for color in band_colors(2))
    assert r[:, 1].mean() < g[:, 1].mean()
    # The star is brightest at phase 0.5.
    assert r[r[:, 1].argmin(), 0] == pytest.approx(r[:, 0].mean(), abs=0.15 * np.ptp(r[:, 0]))
    for pressed, shown in ((0, False), (1, True)):  # Either legend rules both charts.
        tab.locator("#side .chip", has_text="g").nth(pressed).click()
        expect(tab.locator("#side .chip[aria-pressed=true]")).to_have_count(4 if shown else 2)
        other = f"#side .chart >> nth={1 - pressed} >> .picture"
        assert (len(tab.pixels(other, band_colors(2)[0])) > 0) == shown
    tab.search("steady\n")
    expect(tab.locator("#side")).to_contain_text("no significant period")
    expect(tab.locator("#side .chart")).to_have_count(1)
