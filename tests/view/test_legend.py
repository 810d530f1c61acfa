import itertools

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb

from narrows.view.content._legend import NOVELTY_EDGES, PALETTE, RAMP, legend

# Full protanopia, deuteranopia and tritanopia on linear RGB (Machado, Oliveira and Fernandes 2009).
VISION = [
    np.eye(3),
    [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
]


def least_difference(colors, vision):
    """The least CIELAB distance between two of the colours."""
    rgb = (np.array([to_rgb(color) for color in colors]) ** 2.2 @ np.transpose(vision)).clip(0, 1)
    xyz = rgb @ np.array([[0.434, 0.376, 0.190], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]]).T
    x, y, z = np.where(xyz > 0.00886, np.cbrt(xyz), 7.787 * xyz + 0.1379).T
    lab = np.c_[116 * y, 500 * (x - y), 200 * (y - z)]
    return min(np.linalg.norm(a - b) for a, b in itertools.combinations(lab, 2))


def labels(column, edges=None):
    codes, entries, _ = legend(column, edges)
    return [entries[code].label for code in codes]


@pytest.mark.parametrize("colors", [*PALETTE, RAMP])
def test_colours_with_one_marker_stay_apart_for_colour_blind_readers(colors):
    assert min(least_difference(colors, vision) for vision in VISION) > 10
    assert least_difference(["#d62728", "#2ca02c"], VISION[2]) < 10  # The usual red and green.


@pytest.mark.parametrize(
    "column",
    [
        pd.Series(["007", "7", "NA", "_a", "007"]),
        pd.Series([3, 1, 2, 1]),
        pd.Series([True, False]),
        pd.Series([1, "a", 2.5]),
        pd.Series(["b", "a"], dtype="category"),
        pd.Series(9007199254740993001 + np.arange(24)),
    ],
)
def test_classes_keep_their_text_and_look_different(column):
    assert labels(column) == [str(value) for value in column]
    assert len({entry[1:] for entry in legend(column).entries}) == column.nunique()


def test_rare_classes_past_24_share_an_entry_and_blanks_have_their_own():
    column = pd.Series([f"c{k}" for k in range(300)] + ["c299", None])
    assert labels(column)[-4:] == ["276 more", "c299", "c299", "no value"]


@pytest.mark.parametrize(("level", "scale"), [(0, 1e-9), (0, 1), (1e9, 1)])
def test_each_measurement_lies_in_the_range_that_names_it(level, scale):
    column = pd.Series(level + scale * np.random.default_rng(0).normal(size=200))
    low, high = np.array([name.replace(",", "").split(" to ") for name in labels(column)], float).T
    assert len(set(low)) == len(RAMP)
    assert ((low - 0.06 * scale <= column) & (column <= high + 0.06 * scale)).all()


def test_a_skewed_measurement_still_shows_its_tail():
    column = pd.Series(np.r_[np.zeros(990), np.linspace(0.5, 9.5, 10), np.inf, np.nan])
    names = labels(column)
    assert names[0] != names[999]
    assert names[-1] == "no value"


def test_novelty_and_dates_are_scales():
    assert labels(pd.Series([0, 99, 100.0]), NOVELTY_EDGES) == ["0 to 50", *["99 to 100"] * 2]
    days = pd.Series(pd.date_range("2020-01-01", periods=13))
    assert labels(days)[0] == "2020-01-01 to 2020-01-03"
