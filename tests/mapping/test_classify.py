"""A few labels, spread over the rest."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.signal import lfilter

from narrows import InputError, NarrowsWarning

FEW = {"s0": "low", "s1": "middle", "s2": "high"}
RIGHT = ["low", "middle", "high"] * 20


@pytest.fixture(scope="module")
def data(ringing, long_frame):
    frame = long_frame(ringing())
    return frame.assign(kind=frame["unique_id"].map(FEW))


@pytest.mark.parametrize(
    "labels",
    [
        FEW,
        pd.Series(FEW)[::-1],
        pd.DataFrame({"unique_id": list(FEW), "kind": FEW.values()}),
        pl.DataFrame({"label": list(FEW.values()), "unique_id": list(FEW)}),
        [*FEW.values(), " ", *[None] * 56],
        "kind",
    ],
    ids=lambda labels: type(labels).__module__ + type(labels).__name__,
)
def test_one_label_a_class_in_any_form(fitted, data, labels):
    table = fitted.classify(data, labels)
    assert list(table) == ["unique_id", "label", "confidence"]
    assert table["label"].tolist() == RIGHT
    assert table["confidence"][:3].tolist() == [1, 1, 1]
    assert table["confidence"][3:].between(0.8, 1, inclusive="left").all()


def test_new_series_take_the_labels_of_fitted_ones(fitted, ringing):
    with pytest.warns(NarrowsWarning):
        table = fitted.classify([*ringing(3, seed=1), np.ones(50)], {"s0": 7, "s1": 8, "s2": 9})
    assert table["label"].tolist() == [7, 8, 9, pd.NA]
    assert np.isnan(table["confidence"][3])


def test_windows_take_the_label_of_their_recording(quick, data):
    table = quick(window=150).fit(data).classify(data, FEW)
    assert list(table) == ["unique_id", "start", "end", "label", "confidence"]
    assert table["label"].tolist() == np.repeat(RIGHT, 3).tolist()


@pytest.mark.parametrize("gap", [0, 0.2])
def test_confidence_is_the_chance_of_being_right(quick, gap):
    rng, classes = np.random.default_rng(0), np.arange(400) % 2
    series = [lfilter([1], [1, -0.3 - gap * c], rng.standard_normal(150)) for c in classes]
    model, misses = quick(n_steps=0, n_clusters=1).fit(series), []
    for first in range(0, 200, 20):
        table = model.classify(series, dict(enumerate(classes[first : first + 20], first)))
        table = table.assign(right=table["label"] == classes).query("confidence < 1")
        misses.append(table["confidence"].mean() - table["right"].mean())
    assert abs(np.mean(misses)) < (0.15 if gap == 0 else 0.07)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ({"s0": "a", "s1": "a"}, "names 1"),
        ({}, "names 0"),
        (FEW | {"typo": "low"}, "'typo'"),
        (pd.Series(["a", "b", "c"], ["s0", "s1", "s0"]), "'s0' two different"),
        (["a", "b"], "each of the 60 series"),
        ("sort", "no column 'sort'"),
    ],
)
def test_bad_labels_are_explained(fitted, data, labels, message):
    with pytest.raises(InputError, match=message):
        fitted.classify(data, labels)
