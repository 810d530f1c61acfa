import subprocess
import sys
from dataclasses import replace

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.dates import num2date
from matplotlib.text import Text

from narrows.data import InputError


def texts(figure):
    """All text, after drawing it; ``$x_$`` would fail there if it were taken for mathematics."""
    figure.draw_without_rendering()
    return {text.get_text() for text in figure.findobj(Text)}


def test_a_map_has_each_point_its_labels_and_true_examples(map_view):
    ax = map_view.plot()
    assert {"</title>$t_$", "_kind $", "_sine", "$spikes_$", "z1", "z2", "new"} <= texts(ax.figure)
    points = np.concatenate([collection.get_offsets() for collection in ax.collections])
    assert sorted(map(tuple, points)) == sorted(map(tuple, map_view.z[:40]))
    hollow = np.concatenate([(part.get_facecolors() == 1).all(axis=1) for part in ax.collections])
    np.testing.assert_array_equal(points[hollow], map_view.z[[39]])
    assert len(ax.child_axes) >= 8
    for inset, leader in zip(ax.child_axes, ax.lines[::2], strict=True):
        place = ax.transLimits.inverted().transform(leader.get_xydata()[0])
        row = np.abs(map_view.z[:40] - place).sum(axis=1).argmin()
        series = map_view.panel.take([row]).values[:, 0]
        assert np.corrcoef(inset.lines[0].get_ydata(), series)[0, 1] == pytest.approx(1)
        assert inset.bbox.count_contains(ax.transData.transform(points)) == 0
        line = ax.transAxes.transform(np.linspace(*leader.get_xydata(), 40))
        assert [other for other in ax.child_axes if other.bbox.count_contains(line)] == [inset]


def test_a_map_of_one_place_or_none_is_still_drawn(map_view):
    for z in (0 * map_view.z, np.nan * map_view.z):
        assert "novelty" in texts(replace(map_view, z=z, color=None).figure())


def test_a_forecast_has_real_dates_and_the_series_asked_for(forecast_view):
    figure = forecast_view.plot(["$x_$", 7, "_a"])
    assert [ax.get_title("left") for ax in figure.axes] == ["$x_$", "7", "_a"]
    assert {"from 2021-10-31 (Europe/Berlin)", "y", "80% interval", "95% interval"} <= texts(figure)
    time, value = figure.axes[1].lines[1].get_xydata()[-1]
    assert (f"{num2date(time):%F %R}", value) == ("2021-11-02 10:00", 407)
    with pytest.raises(InputError, match="No series has the id '07'"):
        forecast_view.plot(["7", "07"])


def test_a_backtest_runs_from_worst_to_best(backtest):
    titles = [ax.get_title("left") for ax in backtest.figure().axes]
    assert titles[0].endswith("error 9.00, naive 2.00")
    assert titles[3] == "=1+1: error 1.00, naive 2.00"
    assert titles[4] == "All series: error 5.00, naive 2.00"


def test_saving_changes_no_setting_and_leaves_no_figure_open(map_view, forecast_view, tmp_path):
    settings = dict(mpl.rcParams)
    map_view.save(tmp_path / "map.pdf")
    forecast_view.save(tmp_path / "next.PNG")
    assert (tmp_path / "map.pdf").read_bytes().startswith(b"%PDF")
    assert (tmp_path / "next.PNG").read_bytes().startswith(b"\x89PNG")
    assert (dict(mpl.rcParams), plt.get_fignums()) == (settings, [])


def test_pages_do_not_load_matplotlib():
    code = "import sys, narrows.view; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.call([sys.executable, "-c", code]) == 0


def sticks_out(figure):
    figure.draw_without_rendering()
    used = figure.get_tightbbox()
    return (used.p0 < -0.01).any() or (used.p1 > figure.get_size_inches() + 0.01).any()


@pytest.mark.parametrize("size", [(3.4, 3.4), (6.4, 4.8)])
def test_a_map_in_plain_axes_is_not_clipped(map_view, size):
    figure, ax = plt.subplots(figsize=size)
    map_view.plot(ax)
    assert not sticks_out(figure)
    assert ax.bbox.width > 0.55 * figure.bbox.width


@pytest.mark.parametrize("name", ["map_view", "backtest"])
def test_a_column_wide_figure_follows_the_font_size(request, name, tmp_path):
    with mpl.rc_context({"figure.figsize": (3.4, 2.5), "font.size": 9}):
        figure = request.getfixturevalue(name).figure()
        assert not sticks_out(figure)
    sizes = {text.get_fontsize() for text in figure.findobj(Text) if text.get_text()}
    assert figure.get_figwidth() == 3.4
    assert all(round(size / 9, 2) in (0.69, 0.83, 1, 1.2) for size in sizes)
    assert min(ax.bbox.width for ax in figure.axes) > 0.65 * figure.bbox.width


def test_the_number_of_examples_is_an_option_and_svg_is_a_form(map_view, tmp_path):
    assert [len(map_view.plot(examples=count).child_axes) for count in (0, 3)] == [0, 3]
    with pytest.raises(InputError, match="examples=-1"):
        map_view.plot(examples=-1)
    map_view.save(tmp_path / "map.svg")
    assert "<svg" in (tmp_path / "map.svg").read_text(encoding="utf-8")
