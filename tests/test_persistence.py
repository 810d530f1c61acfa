"""The model file: exact, data only, and refused clearly when it is not whole."""

import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import safetensors.numpy

import narrows
from narrows import InputError, persistence
from narrows.persistence._container import Stored, read_container, write_container
from narrows.persistence.fields._declare import Array, Fields

ARRAYS = {"w": np.arange(12.0).reshape(3, 4).T, "n": np.array(7), "empty": np.zeros((0, 2), "f4")}


@pytest.fixture
def path(tmp_path):
    write_container(tmp_path / "m.narrows", Stored.of("SeriesMap", {"size": np.int64(3)}, ARRAYS))
    return tmp_path / "m.narrows"


def test_arrays_come_back_exactly(path):
    stored = read_container(path)
    assert (stored.kind, stored.meta) == ("SeriesMap", {"size": 3})
    for name, array in ARRAYS.items():
        np.testing.assert_array_equal(stored.array(name, array.shape, array.dtype), array)
    with pytest.raises(InputError, match="'w'"):
        stored.array("w", (None, 5))


def test_every_cut_and_every_changed_value_is_refused(path):
    whole = path.read_bytes()
    flipped = [
        whole[:-k] + bytes([whole[-k] ^ 1]) + whole[len(whole) - k + 1 :] for k in range(1, 99)
    ]
    for damaged in [*(whole[:n] for n in range(len(whole))), *flipped, pickle.dumps(ARRAYS)]:
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="cut short or damaged"):
            narrows.load(path)


def test_a_vast_declared_size_is_refused(path):
    header = json.dumps({"w": {"dtype": "F64", "shape": [2**40], "data_offsets": [0, 2**43]}})
    path.write_bytes(len(header).to_bytes(8, "little") + header.encode())
    with pytest.raises(InputError, match="not a narrows model"):
        narrows.load(path)


def test_a_newer_format_asks_for_an_upgrade(path):
    safetensors.numpy.save_file(
        {}, path, {"narrows": json.dumps({"format": persistence.FORMAT + 1})}
    )
    with pytest.raises(InputError, match="Upgrade narrows"):
        narrows.load(path)


@pytest.mark.parametrize("kind", ["SeriesMap", "Forecaster", "read"])
def test_a_whole_file_with_the_wrong_contents_is_refused(path, kind):
    write_container(path, Stored.of(kind, {}, ARRAYS))
    with pytest.raises(InputError, match=r"m\.narrows"):
        narrows.load(path)


def test_a_failed_save_leaves_the_old_file(path):
    before = path.read_bytes()
    with pytest.raises(InputError, match="cannot be saved"):
        write_container(path, Stored.of("SeriesMap", {"option": object()}, {}))
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize("categories", [["b", "a", "unused"], [7, 2**60, 1]])
def test_categorical_ids_keep_their_type(categories, ordered):
    ids = pd.Index(pd.Categorical([categories[1], None, categories[0]], categories, ordered))
    pd.testing.assert_index_equal(persistence.unpack_ids(persistence.pack_ids(ids)), ids)


@pytest.mark.parametrize(
    ("meta", "arrays", "message"),
    [
        ({"extra": 1}, {}, "unknown entry 'extra'"),
        ({"inner": {}}, {}, "no entry 'n'"),
        ({"inner": {"n": "1"}}, {}, "'n' is of the wrong type"),
        ({}, {"extra": np.zeros(1)}, "unknown array 'extra'"),
        ({}, {"a": None}, "no array 'a'"),
        ({}, {"a": np.zeros((3, 2), "f4")}, "'a' is float32"),
        ({}, {"a": np.zeros((3, 3))}, "'a' is"),
        ({}, {"a": np.zeros((3, 2, 1))}, "'a' is"),
        ({}, {"b.x": np.zeros(4)}, "'b.x' is"),
    ],
)
def test_fields_are_held_to_their_declaration(meta, arrays, message):
    declared = {"a": Array("float64", "rows 2"), "b.*": Array("float64", "rows", optional=True)}
    fields = Fields({"inner": {"n": int}}, declared)
    good = {"inner": {"n": 1}}, {"a": np.zeros((3, 2)), "b.y": np.zeros(3)}
    fields.check(*good)
    arrays = {name: array for name, array in (good[1] | arrays).items() if array is not None}
    with pytest.raises(InputError, match=message):
        fields.check(good[0] | meta, arrays)


@pytest.mark.filterwarnings("ignore:.*simple forecast")
@pytest.mark.parametrize("dtype", ["pandas", pl.Categorical, pl.Enum(["z", "unused", "a"])])
def test_a_loaded_forecaster_gives_ids_of_the_fitted_type(dtype, path):
    frame = pl.DataFrame({"unique_id": ["a", "z"] * 9, "ds": np.arange(18) // 2, "y": range(18)})
    if dtype == "pandas":
        frame = frame.to_pandas().astype({"unique_id": pd.CategoricalDtype(["z", "unused", "a"])})
    else:
        frame = frame.cast({"unique_id": dtype})
    narrows.Forecaster().fit(frame).save(path)
    ids = narrows.load(path).predict(1)["unique_id"]
    assert (list(ids), ids.dtype) == (["a", "z"], frame["unique_id"].dtype)
