"""The model file: exact, data only, and refused clearly when it is not whole."""

import json
import pickle

import numpy as np
import pytest
import safetensors.numpy

import narrows
from narrows import InputError, store

ARRAYS = {"w": np.arange(12.0).reshape(3, 4).T, "n": np.array(7), "empty": np.zeros((0, 2), "f4")}


@pytest.fixture
def path(tmp_path):
    store.write(tmp_path / "m.narrows", "SeriesMap", {"size": np.int64(3)}, ARRAYS)
    return tmp_path / "m.narrows"


def test_arrays_come_back_exactly(path):
    stored = store.read(path)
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
    safetensors.numpy.save_file({}, path, {"narrows": json.dumps({"format": store.FORMAT + 1})})
    with pytest.raises(InputError, match="Upgrade narrows"):
        narrows.load(path)


@pytest.mark.parametrize("kind", ["SeriesMap", "Forecaster", "read"])
def test_a_whole_file_with_the_wrong_contents_is_refused(path, kind):
    store.write(path, kind, {}, ARRAYS)
    with pytest.raises(InputError, match=r"m\.narrows"):
        narrows.load(path)


def test_a_failed_save_leaves_the_old_file(path):
    before = path.read_bytes()
    with pytest.raises(InputError, match="cannot be saved"):
        store.write(path, "SeriesMap", {"option": object()}, {})
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]
