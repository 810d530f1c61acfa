"""A few labels, spread over the rest."""

import copy

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.signal import lfilter

import narrows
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


def test_labels_are_kept_in_the_file_and_hold_only_for_the_fitted_values(
    fitted, data, ringing, long_frame, tmp_path
):
    copy.copy(fitted).set_labels(FEW).save(tmp_path / "m")
    model = narrows.load(tmp_path / "m")
    pd.testing.assert_frame_equal(model.classify(data), fitted.classify(data, FEW), atol=0.01)
    newer = model.classify(long_frame(ringing(7, seed=1)[1:]))
    assert newer["label"].tolist() == RIGHT[1:7]
    assert (newer["confidence"] < 1).all()

    with pytest.warns(NarrowsWarning, match="labels are not saved"):
        model.save(tmp_path / "bare", with_data=False)
    for unlabelled in (fitted, narrows.load(tmp_path / "bare"), model.set_labels(None)):
        with pytest.raises(InputError, match="set_labels"):
            unlabelled.classify(data)


@pytest.mark.parametrize("per_class", [1, 4, 20])
def test_a_series_like_no_class_gets_no_label(fitted, ringing, process, per_class):
    model = copy.copy(fitted).set_labels(
        dict(zip(fitted.ids_, RIGHT[: 3 * per_class], strict=False))
    )
    known = ringing(150, seed=1)
    for series in (known, known[:, :150]):
        assert (model.classify(series)["label"] == np.resize(RIGHT, 150)).mean() > 0.96
    strangers = model.classify(np.vstack([process(kind, 20) for kind in ("white", "sine")]))
    assert strangers[["label", "confidence"]].isna().all(axis=None)


def test_a_fitted_kind_with_no_labels_gets_none(quick, process):
    series = np.vstack([process(kind, 30) for kind in ("red", "ringing", "sine")])
    labels = dict.fromkeys(range(4), "red") | dict.fromkeys(range(30, 34), "ringing")
    found = quick(n_steps=0).fit(series).classify(series, labels)["label"].fillna("")
    assert (found == np.repeat(["red", "ringing", ""], 30)).mean() > 0.96


def test_many_labels_find_the_channel_and_the_shape_that_matter(quick):
    rng, classes = np.random.default_rng(0), np.arange(160) % 2
    series = rng.standard_normal((160, 5, 100))
    series[:, 3] += 0.8 * np.exp(-(((np.arange(100) - 35 - 30 * classes[:, None]) / 10) ** 2))
    model = quick(n_steps=0, n_clusters=1, timing="ignore").fit(series[:80])
    found = model.set_labels(classes[:80]).classify(series[80:])["label"]
    assert (found == classes[80:]).sum() > 0.85 * 80


def test_hundreds_of_classes(quick):
    rng = np.random.default_rng(0)
    series = np.tile(rng.standard_normal((301, 32)), (2, 1)) + rng.normal(0, 0.1, (602, 32))
    model = quick(n_steps=0, n_clusters=1, timing="aligned").fit(series)
    found = model.classify(series, dict(enumerate(range(301))))["label"]
    assert (found[301:] == np.arange(301)).sum() > 0.8 * 301


def test_too_many_classes_are_refused(quick):
    series = np.random.default_rng(0).standard_normal((1_001, 20))
    model = quick(n_steps=0, n_clusters=1, max_train=30).fit(series)
    with pytest.raises(InputError, match="2 to 1,000 classes"):
        model.set_labels(np.arange(1_001))


def test_suggestions_are_typical_and_then_doubtful(quick, process):
    kinds = np.repeat(["white", "ringing", "sine", "counts"], [60, 30, 10, 10])
    series = np.vstack([process(kind, np.sum(kinds == kind)) for kind in dict.fromkeys(kinds)])
    model = quick(n_steps=0, n_clusters=1).fit(np.vstack([series, series]))
    assert set(kinds[model.suggest(4) % 110]) == set(kinds)
    assert sorted(model.suggest(500) % 110) == list(range(110))
    model.set_labels({row: kinds[row] for row in (0, 1, 2, 60, 61, 62, 100, 101)})
    assert kinds[model.suggest(1)[0] % 110] == "sine"
    assert not {0, 1, 60} & set(model.suggest(500))


def test_windows_suggest_their_recordings(quick, data):
    suggested = quick(window=150).fit(data).suggest(3)
    assert sorted(int(name[1:]) % 3 for name in suggested) == [0, 1, 2]


@pytest.mark.parametrize("gap", [0, 0.2])
@pytest.mark.slow
def test_confidence_is_the_chance_of_being_right(quick, gap):
    rng, classes = np.random.default_rng(0), np.arange(400) % 2
    series = [lfilter([1], [1, -0.3 - gap * c], rng.standard_normal(150)) for c in classes]
    model, misses = quick(n_steps=0, n_clusters=1).fit(series), []
    for first in range(0, 200, 20):
        table = model.classify(series, dict(enumerate(classes[first : first + 20], first)))
        table = table.assign(truth=classes).query("confidence < 1").eval("right = label == truth")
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
    with pytest.raises(InputError, match=message if hasattr(labels, "keys") else "by id"):
        fitted.set_labels(labels)
