"""What is written reads back exactly, and a failed write loses nothing."""

import csv
import stat

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from narrows import InputError, read
from narrows.io import atomic, write_table

IDS = ["007", "07", "7", "7.0", "NA", "nan", "1234567890123456789", "1234567890123456788", "-1"]
TEXT = ["=1+1", "+1", "-a", "@x", "\t=1", " =1", "'=1", "'", "'a", "a ", "</script><b>", 'a,"b"\n;']


def table(ids):
    values = np.random.default_rng(0).normal(size=2 * len(ids)) * 1e-9
    names = np.repeat(np.array(ids, object), 2)
    return pd.DataFrame({"unique_id": names, "ds": [0, 1] * len(ids), "y": values})


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
@pytest.mark.parametrize("ids", [IDS, TEXT, ["id", "# a"], ["2024-01-01", "1,5"]])
def test_ids_and_values_come_back_exactly(assert_same, tmp_path, suffix, ids):
    write_table(table(ids), tmp_path / f"a{suffix}")
    assert_same(read(tmp_path / f"a{suffix}"), table(ids))


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(
    st.lists(
        st.text("'=+-@ \t\r\n\",;|#.01aé", min_size=1, max_size=5),
        min_size=1,
        max_size=4,
        unique=True,
    )
)
def test_any_text_comes_back(assert_same, tmp_path_factory, ids):
    path = tmp_path_factory.getbasetemp() / "text.csv"
    write_table(table(ids), path)
    assert_same(read(path), table(ids))


def test_no_cell_of_a_csv_is_a_formula(assert_same, tmp_path):
    frame = table(TEXT).assign(**{"=head": pd.Categorical(np.repeat(TEXT, 2))}).drop(columns="y")
    before = frame.copy()
    write_table(frame, tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(newline="") as file:
        assert not any(cell.lstrip()[0] in "=+-@" for row in csv.reader(file) for cell in row)
    assert list(read(tmp_path / "a.csv", target_col=[])["=head"][::2]) == TEXT
    assert_same(frame, before)


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_our_own_results_read_back(tmp_path, suffix):
    places = pd.DataFrame({"unique_id": ["=a", "07"], "z1": [0.5, None], "z2": 1.5, "status": "ok"})
    hours = pd.date_range("2024-10-27", periods=4, freq="h", tz="Europe/Berlin")
    forecast = pd.DataFrame({"unique_id": "a", "ds": hours, "RIB": 1.5, "RIB-lo-80": -0.5})
    for frame in (places, forecast):
        write_table(frame, tmp_path / f"a{suffix}")
        back = read(tmp_path / f"a{suffix}")
        assert all(back[name].astype(frame[name].dtype).equals(frame[name]) for name in frame)
    assert back["y"].equals(forecast["RIB"])


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_failed_write_leaves_the_old_file_and_nothing_else(write, tmp_path, failure):
    path = write("old")

    def fail():
        with atomic(path) as temporary:
            temporary.write_text("half")
            raise failure

    with pytest.raises(type(failure)):
        fail()
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_permissions_and_links_survive(write, tmp_path):
    def mode(path):
        return stat.S_IMODE(path.stat().st_mode)

    old, link = write("old"), tmp_path / "link.csv"
    write_table(table(["a"]), tmp_path / "new.csv")
    assert mode(tmp_path / "new.csv") == mode(old)
    old.chmod(0o600)
    link.symlink_to(old)
    write_table(table(["a"]), link)
    assert (link.is_symlink(), mode(old), len(read(old))) == (True, 0o600, 2)


def test_bad_paths_are_named(tmp_path):
    with pytest.raises(InputError, match=r"\.csv, \.parquet or \.xlsx"):
        write_table(table(["a"]), tmp_path / "a.json")
    with pytest.raises(FileNotFoundError, match=r"absent/a\.csv"):
        write_table(table(["a"]), tmp_path / "absent/a.csv")
