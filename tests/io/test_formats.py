"""Parquet, workbooks and the archives' formats, and the limits on them."""

import datetime
import decimal
import gzip

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from narrows import InputError, read
from narrows.io.formats import _bytes

AB = {"a": [1, 2, 3], "b": [4, 5, 6]}
DAYS = pd.date_range("2024-03-30", periods=3, tz="Europe/Berlin")
WIDE = pd.DataFrame(AB, DAYS)
LONG = WIDE.melt(ignore_index=False, var_name="shop").reset_index(names="when")


@pytest.mark.parametrize(
    "frame",
    [
        WIDE,
        LONG,
        LONG.set_index(["shop", "when"]),
        LONG.astype({"shop": "category", "value": "Int16"}),
        LONG.assign(value=LONG["value"].map(decimal.Decimal)),
        LONG.assign(tags=[["x"]] * 6),
        LONG.set_axis([5, 9, 7, 1, 2, 8]).rename(columns={"value": "sales"}),
    ],
)
def test_parquet_as_pandas_writes_it(tmp_path, series, frame):
    frame.to_parquet(tmp_path / "a.parquet")
    long = read(tmp_path / "a.parquet")
    assert series(long) == AB
    assert list(long["ds"][:3]) == list(DAYS)
    assert str(long["ds"].dt.tz) == "Europe/Berlin"


def test_periods_and_days_in_parquet_are_dates(tmp_path):
    months = pd.period_range("2024-01", periods=3, freq="M")
    for index in (months, months.to_timestamp().date):
        pd.DataFrame(AB, index).to_parquet(tmp_path / "a.parquet")
        assert list(read(tmp_path / "a.parquet")["ds"][:3]) == list(months.to_timestamp())


def test_ids_in_folder_names(tmp_path, series):
    pq.write_to_dataset(pa.table(LONG), tmp_path / "set", partition_cols=["shop"])
    (tmp_path / "set/_SUCCESS").touch()
    assert series(read(tmp_path / "set")) == AB
    assert series(read(tmp_path / "set", id_col="shop")) == AB


def test_parquet_text_is_never_unescaped_or_converted(assert_same, tmp_path):
    frame = pd.DataFrame({"unique_id": ["'=1", " a"], "ds": 0, "y": 1.0, "label": ["1", "2"]})
    frame.to_parquet(tmp_path / "a.parquet")
    assert_same(read(tmp_path / "a.parquet"), frame)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_workbook_with_a_title_and_a_sheet_of_notes(tmp_path, series):
    times = [datetime.datetime(2024, 1, 1, 0) + datetime.timedelta(hours=12 * n) for n in range(3)]
    table = [[None, *row] for row in [("When", "a", "b"), *zip(times, *AB.values(), strict=True)]]
    path = workbook(tmp_path / "a.xlsx", notes=[["Read me"]], data=[["Report"], [], *table])
    assert series(read(path)) == AB
    assert list(read(path)["ds"][:3]) == times
    path = workbook(path, one=table, two=table)
    with pytest.raises(InputError, match=r"'one', 'two'.*sheet="):
        read(path)
    assert series(read(path, sheet="two")) == AB


def test_ts_with_channels_gaps_and_labels(read_text, series):
    text = "# about\n@problemName x\n@classLabel true up 007\n@DATA\n1,?,3:4,5,6:up\r\n7:8,9:007\n"
    frame = read_text(text, "a.ts")
    assert series(frame) == {"0": [1, None, 3], "1": [7, None]}
    assert series(frame, "y1") == {"0": [4, 5, 6], "1": [8, 9]}
    assert list(frame["label"].unique()) == ["up", "007"]
    assert series(read_text(text, "a.ts", target_col="y1")) == series(frame, "y1")
    with pytest.raises(InputError, match="line 6"):
        read_text(text.replace("8,9", "8,x"), "a.ts")


@pytest.mark.parametrize(
    ("frequency", "start", "offset"),
    [
        ("yearly", "1972-01-01", "YS"),
        ("quarterly", "2000-04-01", "QS"),
        ("monthly", "2023-11-30", "ME"),
        ("weekly", "2024-01-07", "W"),
        ("daily", "2024-02-27", "D"),
        ("half_hourly", "2024-01-01 23:00", "30min"),
        ("10_minutes", "2024-01-01", "10min"),
        ("4_seconds", "2024-01-01", "4s"),
    ],
)
def test_tsf_dates(read_text, series, frequency, start, offset):
    head = f"@attribute name string\n@attribute start date\n@frequency {frequency}\n@data\n"
    frame = read_text(f"{head}T1:{pd.Timestamp(start):%Y-%m-%d %H-%M-%S}:1,?,3,4,5\n", "a.tsf")
    assert series(frame) == {"T1": [1, None, 3, 4, 5]}
    assert list(frame["ds"]) == list(pd.date_range(start, periods=5, freq=offset))


def test_npy_shapes(tmp_path, series):
    def saved(array, **options):
        np.save(tmp_path / "a.npy", array)
        return read(tmp_path / "a.npy", **options)

    assert series(saved(np.array([1, 2], ">i2"))) == {"a": [1, 2]}
    assert series(saved([[1, np.nan, 3], [4, np.nan, np.nan]])) == {"0": [1, None, 3], "1": [4]}
    assert series(saved(np.arange(6).reshape(1, 2, 3)), "y1") == {"0": [3, 4, 5]}
    assert list(saved(np.array([(5, 1), (6, 2)], [("time", ">f8"), ("flux", "f4")]))["ds"]) == [
        5,
        6,
    ]
    tall = np.arange(400).reshape(200, 2)
    with pytest.raises(InputError, match="layout='wide'"):
        saved(tall)
    assert series(saved(tall, layout="wide"))["1"] == list(tall[:, 1])
    for unusable in (np.array([{}], object), np.ones(3, complex), np.ones((2, 2, 2, 2))):
        with pytest.raises(InputError, match=r"a\.npy"):
            saved(unusable)


@pytest.mark.parametrize("suffix", [".parquet", ".xlsx", ".npy", ".fits", ".ts", ".tsf"])
@pytest.mark.parametrize("content", [b"", b"t,y\n0,1\n"])
def test_a_file_that_is_not_what_its_name_says(read_text, suffix, content):
    with pytest.raises(InputError, match=f"wrong{suffix}"):
        read_text(content, f"wrong{suffix}")


def test_declared_sizes_are_refused_before_reading(tmp_path):
    np.lib.format.open_memmap(tmp_path / "a.npy", "w+", np.int8, (600_000_000,))
    with (tmp_path / "a.csv").open("wb") as file:
        file.truncate(2**32 + 1)
    for name in ("a.npy", "a.csv"):
        with pytest.raises(InputError, match="past the limit"):
            read(tmp_path / name)


def test_text_that_unpacks_or_pads_past_the_limits(read_text, monkeypatch):
    with pytest.raises(InputError, match="past the limit"):
        read_text("a,1\n" * 6000 + "b" + ",1" * 100_000)
    monkeypatch.setattr(_bytes, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="past the limit"):
        read_text(gzip.compress(b"1\n" * 1000), "a.txt.gz")
