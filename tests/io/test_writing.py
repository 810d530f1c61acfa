"""What is written reads back exactly, and a failed write loses nothing."""

import csv
import stat

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from narrows import InputError, NarrowsWarning, read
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


DAYS = pd.date_range("2024-01-01", periods=2)
SPAN = {"start": DAYS, "end": DAYS}
RESULTS = {
    "places": {"z1": [0.5, None], "z2": 1.5, "novelty": 1.0, "status": "ok"},
    "neighbours": {"rank": 1, "neighbor_id": "b", "distance": 0.5},
    "labels": {"label": "quiet", "confidence": 0.5},
    "regimes": {**SPAN, "regime": [0, 1]},
    "changes": {**SPAN, "regime": [0, 1], "change": "level up", "evidence": 9.5},
    "incidents": {**SPAN, "kind": "spike", "worst": DAYS, "y": 9.5, "RIB": 1.5, "size": 3.5},
    "forecasts": {"ds": DAYS[0], "steps": 31, "RIB": 1.5, "RIB-lo-80": -0.5},
}


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".xlsx"])
def test_our_own_results_read_back_and_are_no_history(assert_same, write, tmp_path, suffix):
    for name, columns in RESULTS.items():
        frame = pd.DataFrame({"unique_id": ["=a", "07"], **columns})
        write_table(frame, tmp_path / f"{name}{suffix}")
        back = read(tmp_path / f"{name}{suffix}")
        assert_same(back[list(frame)].astype(frame.dtypes), frame)
    assert back["y"].equals(frame["RIB"])
    write("d,v\n2024-01-01,1\n2024-01-02,2")
    with pytest.warns(NarrowsWarning, match="results of narrows"):
        assert list(read(tmp_path)["y"]) == [1, 2]


def test_no_one_name_makes_a_result(write, tmp_path):
    for at, name in enumerate(sorted({name for table in RESULTS.values() for name in table})):
        rows = "".join(f"{at},2024-01-0{day},{day},x\n" for day in (1, 2, 3))
        if name not in ("ds", "y"):
            path = write(f"unique_id,date,sales,{name}\n{rows}", f"{at}.csv")
            assert list(read(path)["y"]) == [1, 2, 3]
    assert read(tmp_path)["unique_id"].nunique() == len(list(tmp_path.iterdir()))


@pytest.mark.parametrize(
    ("times", "shown"),
    [
        (pd.date_range("1852-01-01", periods=3), "General"),
        (pd.date_range("1900-02-27", periods=4), "General"),
        (pd.date_range("1900-03-01", periods=3), "yyyy-mm-dd"),
        (pd.date_range("2024-01-01", periods=3, freq="250ms"), "yyyy-mm-dd hh:mm:ss.000"),
        (pd.date_range("2024-01-01", periods=3, freq="250us"), "General"),
        (pd.timedelta_range("0h", periods=6, freq="450min"), "[hh]:mm:ss"),
        (pd.timedelta_range("0h", periods=3, freq="250us"), "General"),
    ],
)
def test_times_in_a_workbook_show_and_read_back(tmp_path, times, shown):
    write_table(pd.DataFrame({"unique_id": "a", "ds": times, "y": 1.5}), tmp_path / "a.xlsx")
    assert openpyxl.load_workbook(tmp_path / "a.xlsx").active["B3"].number_format == shown
    assert list(read(tmp_path / "a.xlsx")["ds"]) == list(times)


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
