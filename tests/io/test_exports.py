"""Tables as programs and offices export them: every cell gets a role, or is reported."""

import datetime
import json
import tracemalloc
import uuid
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy.io import wavfile

from narrows import InputError, NarrowsWarning, read
from narrows.data import Schema, to_panel
from narrows.io.formats import _bytes

AB = {"a": [1, 2, 3], "b": [4, 5, 6]}
ROWS = "2024-01-01,1,4\n2024-01-02,2,5\n2024-01-03,3,6\n"
DAYS = pd.date_range("2024-01-01", periods=40)


def lines(form, items):
    return "".join(form.format(item, at=at) + "\n" for at, item in enumerate(items))


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ('"Source","X",\n\n"Land","Unit","2001","2002","2003",\na,t,1,2,3,\nb,t,4,5,6,\n', {}, AB),
        ("Land,2005,2003,2002\na,3,2,1\nb,6,5,4\n", {}, AB),
        ("Land,2001 [YR2001],2002 [YR2002],2003 [YR2003]\na,1,2,3\nb,4,5,6\n", {}, AB),
        ("Land,Jan,Feb,Mar\na,1,2,3\nb,4,5,6\n", {}, AB),
        (",2020,,2021\nLand,Q3,Q4,Q1\na,1,2,3\nb,4,5,6\n", {}, AB),
        ("Land,Year,Jan,Feb,Mar\na,2020,1,2,3\nb,2020,4,5,6\n", {}, AB),
        ("Month,2020,2021\nJan,1,3\nFeb,2,4\n", {}, {"data": [1, 3, 2, 4]}),
        ("When,a,b\nyyyy-mm-dd,deg C,km per hour\n" + ROWS, {}, AB),
        ("Station,Oslo,N\nTIMESTAMP,a,b\nTS,V,V\n,Avg,Avg\n" + ROWS, {}, AB),
        ("lat,lon,zone\n52.5,13.4,GMT\n\ntime,a,b\n" + ROWS, {}, AB),
        (
            "Price,Low,Low,High\nTicker,a,b,a\nDate,,,\n" + ROWS.replace("\n", ",9\n"),
            {"target_col": "low"},
            AB,
        ),
        (",x,\nDate,a,b\n" + ROWS, {}, AB),
        ("Date,Store,Target\n" + ROWS, {}, {"Store": [1, 2, 3], "Target": [4, 5, 6]}),
        ("Date,a,Total\n" + ROWS, {}, {"a": [1, 2, 3], "Total": [4, 5, 6]}),
        ("No,Week,Date,a,b\n" + lines("{at},1,{}", ROWS.split()), {}, AB),
        (
            '"date" "a" "b"\n'
            + lines('"{}', ['1" 2024-01-01 1 4', '2" 2024-01-02 2 5', '3" 2024-01-03 3 6']),
            {},
            AB,
        ),
        ("shop,t,v\na,0,1\n,1,2\n,2,3\nb,0,4\n,1,5\n,2,6\n", {}, AB),
        ("Year,Monat,v\n2020,März,1\n2020,Mai,2\n2020,Dezember,3\n", {}, {"data": [1, 2, 3]}),
        (
            "t,Error,Day,Class\n0,1,9,1\n1,2,5,2\n2,3,1,3\n",
            {},
            {"Error": [1, 2, 3], "Day": [9, 5, 1], "Class": [1, 2, 3]},
        ),
        ("d,a,b\n" + lines("{:%F},1,..", DAYS[:2]), {}, {"a": [1, 1], "b": [None, None]}),
        ("Date,a,b\nUnit,1000 t,2015=100\n" + ROWS, {}, AB),
        (",T1,T2\nDate,deg C,km/h\n" + ROWS, {}, {"T1": AB["a"], "T2": AB["b"]}),
        ("Jahre,a,b\n2003,1,4\n2002,2,5\n2001,3,6\n", {}, AB),
        ("room,t,v\n1a,0,1\n1a,1,2\n2a,0,3\n", {}, {"1a": [1, 2], "2a": [3]}),
        ("t,a,b\n0,$1.00,4%\n1, $2 ,5 %\n2,$3.00,6%\n", {}, AB),
        ('t,v\n0,"($1,200.50)"\n1,-$2\n2,$3\n', {}, {"data": [-1200.5, -2, 3]}),
        (
            "t\tv\n" + lines("{at}\t{}", ["997", "998", "999", "1.000", "1.001", "1.002"]),
            {},
            {"data": [*range(997, 1003)]},
        ),
        (
            "t,a,b\n" + lines("{at},1,{}", ["..", ":", "x", "[c]", "(D)", "n.a.", "—", 7]),
            {},
            {"a": [1] * 8, "b": [None] * 7 + [7]},
        ),
        ("t,v\n0,1\n1,geheim\n2,-9\n", {"na_values": ["geheim", -9]}, {"data": [1, None, None]}),
        (
            "date,what\n" + lines("2024-01-0{},a", "1134"),
            {"agg": "count", "id_col": "what"},
            {"a": [2, 0, 1, 1]},
        ),
    ],
    ids=lambda value: str(value)[:18],
)
def test_contents_outrank_names(read_text, series, text, options, expected):
    assert series(read_text(text, **options)) == expected


@pytest.mark.parametrize(
    ("text", "said", "expected"),
    [
        ("d,a,b\nTotal,6,15\n" + ROWS, "Total 6 15", AB),
        ("d,a,b\n" + ROWS + "Total,6,15\n", "Total 6 15", AB),
        ("d,a,b\n" + ROWS + "\nSource: an office, 2024, a, b\n(3 rows)\n", "Source: an office", AB),
        ("d,a,b\n" + ROWS.replace("5\n", "5\nd,a,b\n"), "d a b", AB),
        ("d,a,b,Sum\n2024-01-01,1,4,5\n2024-01-02,2,5,7\n2024-01-03,3,6,9\n", "'Sum'", AB),
        ("Land,2001,2002,2003\na,1,2,3\nb,4,5,6\nTotal,5,7,9\n", "'Total'", AB),
        ("Land,2001,2002,2003\na,1,2,3\nb,4,5,6\n1) revised\n", "revised", AB),
        ("t,a,b\n0,<1,4\n1,<1,5\n2,3,6\n", "'<1' as 0.5", AB | {"a": [0.5, 0.5, 3]}),
        ("t,a,b\n0,1 p,4\n1,2*,5\n2,3(e),6\n", "3 cells of 'a'", AB),
        ("ds,y,y1,y2\n0,7,1,1\n1,8,1,1\n", "not 'y1', 'y2'", {"data": [7, 8]}),
    ],
    ids=lambda value: str(value)[-18:],
)
def test_what_is_skipped_or_interpreted_is_said(read_text, series, text, said, expected):
    with pytest.warns(NarrowsWarning, match=said):
        assert series(read_text(text)) == expected


def test_the_frame_lists_what_has_no_role(read_text):
    facts = read_text("Report\n\nd,a,b,sky\n" + ROWS.replace("\n", ",sun\n")).attrs["narrows"]
    assert (facts["unused"], facts["notes"]) == (["sky"], ["Skipped above the data: 'Report'"])


@pytest.mark.parametrize(
    ("text", "message", "option", "expected"),
    [
        (
            "d,shop,Sales,Target\n2024-01-01,a,1,5\n2024-01-01,b,2,5\n",
            "'Sales', 'Target'",
            {"target_col": "Sales"},
            1,
        ),
        ("d,v\n" + lines("{:%F},1", DAYS.repeat(2)), "2024-01-01", {"agg": "sum"}, 2),
        (
            "t,v\n0,-999.9\n" + lines("1{at},42{at}", range(9)),
            "-999.9",
            {"na_values": -999.9},
            None,
        ),
        ("t,v\n0,9999\n" + lines("1{at},2{at}", range(9)), "9999", {"na_values": ""}, 9999),
        ("Date,v\n" + lines("{:%b-%d},1", DAYS), "Jan-01", {"time_format": "%b-%d"}, 1),
        ("Date,v\n" + lines("{:%y%m%d},1", DAYS), "240101", {"time_format": "%y%m%d"}, 1),
        (
            "d,a,e,b\n2024-01-01,1,2024-03-01,2\n2024-01-02,1,2024-03-02,2\n",
            "'d', 'e'",
            {"time_col": "d"},
            1,
        ),
        ("d,v\n" + lines("2024-10-27 0{}:00,{at}", "1223"), "clock change", {"timezone": "CET"}, 0),
    ],
    ids=lambda value: str(value)[:18],
)
def test_two_readings_name_the_option_that_settles_them(
    read_text, series, text, message, option, expected
):
    with pytest.raises(InputError, match=f"{message}.*{next(iter(option))}="):
        read_text(text)
    assert next(iter(series(read_text(text, **option)).values()))[0] == expected


@pytest.mark.parametrize("name", ["time", "t", "ds", "Day", "epoch", "created_at", "Time (UTC)"])
def test_counted_times_are_dates_under_any_name_of_a_time(read_text, name):
    for numbers in (DAYS.as_unit("s").asi8, DAYS.as_unit("ms").asi8, 45292 + np.arange(40)):
        text = f"{name},v\n" + lines("{},1.5", numbers)
        assert list(read_text(text)["ds"]) == list(DAYS)
        assert list(read_text(text, time_col=name, time_format="number")["ds"]) == list(numbers)


@pytest.mark.parametrize("header", ["step,v", "time (ms),v", "mjd,v", "time,flux"])
def test_other_counts_stay_numbers(read_text, header):
    assert read_text(f"{header}\n" + lines("{},1.5", range(45292, 45300)))["ds"][0] == 45292


def test_parts_of_a_time_under_any_names(read_text):
    frame = read_text("p,u,r,v\n2024,2,29,1\n2024,3,1,2\n", time_col=["p", "u", "r"])
    assert list(frame["ds"]) == list(pd.date_range("2024-02-29", periods=2))


FOLDERS = {
    "a region is new in the second file": (
        {"1": "r,p,t,v\nN,a,0,1\nN,b,0,4\n", "2": "r,p,t,v\nN,a,1,2\nN,b,1,5\nS,a,1,7\n"},
        {"N/a": [1, 2], "N/b": [4, 5], "S/a": [7]},
    ),
    "a region in each file": (
        {"n": "region,p,t,v\nN,a,0,1\nN,b,0,4\n", "s": "region,p,t,v\nS,a,1,2\nS,b,1,5\n"},
        {"N/a": [1], "N/b": [4], "S/a": [2], "S/b": [5]},
    ),
    "only the file names the region": (
        {"n": "p,t,v\na,0,1\nb,0,4\n", "s": "p,t,v\na,0,2\nb,0,5\n"},
        {"n/a": [1], "n/b": [4], "s/a": [2], "s/b": [5]},
    ),
    "exports overlap": ({"1": "t,a,b\n0,1,4\n1,2,5\n", "2": "T,B,A\n1,5,2\n2,6,3\n"}, AB),
    "a series is new": ({"1": "t,a\n0,1\n", "2": "t,a,b\n1,2,5\n"}, {"a": [1, 2], "b": [5]}),
    "one file settles the spellings": (
        {"a": "d;v\n01/02/2024;1.000\n", "b": "d;v\n13/02/2024;2,5\n"},
        {"a": [1000], "b": [2.5]},
    ),
    "a month in each file": (
        {"v_jan": "d,v\n2024-01-30,1\n2024-01-31,2\n", "v_feb": "d,v\n2024-02-01,3\n"},
        {"in": [3, 1, 2]},
    ),
    "a value named in each file": ({"a": "t,x1\n0,1\n", "b": "t,x2\n0,4\n"}, {"a": [1], "b": [4]}),
}


@pytest.mark.parametrize("kind", FOLDERS)
def test_a_folder_is_decided_once(write, series, tmp_path, kind):
    files, expected = FOLDERS[kind]
    for name, text in files.items():
        write(text, f"in/{name}.csv")
    assert series(read(tmp_path / "in")) == expected


def test_files_with_columns_of_their_own_are_not_padded(write, series, tmp_path, monkeypatch):
    monkeypatch.setattr("narrows.io.table._FREE_CELLS", 0)
    for at in range(40):
        write(f"d,a{at},b{at}\n{ROWS}", f"{at}.csv")
    assert series(read(tmp_path)) == {f"{k}{at}": AB[k] for k in AB for at in range(40)}


def test_totals_of_groups_are_skipped(read_text):
    cells = {"N,tea": 1, "N,jam": 2, "N,Total": 3, "S,tea": 4, "S,jam": 5, "All Saints,tea": 0.5}
    cells |= {"Total,jam": 7}
    rows = (f"{key},{t},{y * t}" for key, y in cells.items() for t in range(1, 5))
    with pytest.warns(NarrowsWarning, match="'N/Total', 'Total/jam'"):
        assert read_text("r,p,t,v\n" + "\n".join(rows))["unique_id"].nunique() == 5


def test_decimals_in_a_frame_are_numbers():
    frame = pl.DataFrame({"ds": [1, 2], "y": [3, 4], "price": [5, 6]}).cast(pl.Decimal(9, 0))
    panel = to_panel(frame, Schema(past_cols="price"))
    assert (list(panel.covariates["price"]), panel.stamps(0, 2)[0]) == ([5, 6], 3)
    assert panel.covariates["price"].dtype == float


def test_a_bad_cell_is_found_among_many_files(write, tmp_path):
    for at in range(30):
        write(f"t,v\n0,1\n1,{'oops' if at == 17 else at}\n2,3", f"{at}.csv")
    with pytest.raises(InputError, match=r"17\.csv: column 'v', data row 2: 'oops'"):
        read(tmp_path)


def test_partition_values_have_types(tmp_path, series):
    table = pd.DataFrame({"shop": "007", "date": DAYS, "promo": DAYS.day % 2, "sales": range(40)})
    table.assign(open=DAYS.day > 3).to_parquet(tmp_path, partition_cols=["shop", "promo", "open"])
    frame = read(tmp_path).sort_values("ds")
    assert series(frame) == {"007": list(range(40))}
    assert (frame["promo"].dtype.kind, frame["open"].dtype.kind) == ("i", "b")
    assert list(frame["promo"]) == list(table["promo"])


def test_parquet_types_and_indexes(tmp_path, series):
    one = uuid.UUID(int=7)
    table = pa.table(
        {"id": pa.array([one.bytes] * 2, pa.uuid()), "t": [0, 1], "v": [Decimal(7), Decimal(8)]}
    )
    pq.write_table(table, tmp_path / "a.parquet.gzip", compression="gzip")
    assert series(read(tmp_path)) == {str(one): [7, 8]}
    for name in ("year", None):
        pd.DataFrame(AB, pd.RangeIndex(1990, 2005, 5, name=name)).to_parquet(tmp_path / "b.pq")
        assert list(read(tmp_path / "b.pq")["ds"][:3]) == [1990, 1995, 2000]


def test_archives_that_name_their_series_alike(write, series, tmp_path):
    for name, values in AB.items():
        write(f"@attribute name string\n@data\nT1:{str(values)[1:-1]}\n", f"{name}.tsf")
    assert series(read(tmp_path)) == {"a/T1": [1, 2, 3], "b/T1": [4, 5, 6]}


@pytest.mark.parametrize(("blank", "expected"), [(None, None), (float("nan"), None), ("2", 2)])
def test_json_lines(read_text, series, blank, expected):
    days = ["2024-03-31T00:00:00+01:00", "2024-04-01T00:00:00+02:00"]
    records = [
        {"id": "007", "at": day, "m": {"v": v}} for day, v in zip(days, [1, blank], strict=True)
    ]
    if blank == "2":
        records = [record | {"m": record["m"]["v"]} for record in records]
    frame = read_text("\n".join(map(json.dumps, records)), "a.jsonl")
    assert series(frame) == {"007": [1, expected]}
    assert list(frame["ds"]) == list(pd.date_range("2024-03-31", periods=2))


@pytest.mark.parametrize(
    ("dtype", "full", "zero"), [("i2", 2**15, 0), ("u1", 128, 128), ("f4", 1, 0)]
)
def test_sound(tmp_path, dtype, full, zero):
    sound = np.tile([[0, 0.5], [-1, 0.25]], (600, 1))
    wavfile.write(path := tmp_path / "a.wav", 12_000, (sound * full + zero).astype(dtype))
    panel = to_panel(frame := read(path), Schema(target_col=["y", "y1"]))
    np.testing.assert_array_equal(panel.values, sound)
    assert panel.step.size == pytest.approx(1 / 12_000)
    with pytest.warns(NarrowsWarning, match="Only 'y' of the channels"):
        to_panel(frame)
    path.write_bytes(path.read_bytes()[:-400])
    with pytest.raises(InputError, match=r"a\.wav"):
        read(path)


@pytest.mark.parametrize("shown", ["[h]:mm:ss", "h:mm"])
def test_durations_past_a_day_in_a_workbook(tmp_path, shown):
    book = openpyxl.Workbook()
    book.active.append(["Elapsed", "v"])
    for at in range(9):
        book.active.append([datetime.timedelta(hours=9 * at), at + 0.5])
        book.active.cell(at + 2, 1).number_format = shown
    book.save(tmp_path / "a.xlsx")
    assert list(read(tmp_path / "a.xlsx")["ds"]) == list(pd.to_timedelta(9 * np.arange(9), "h"))


def test_nested_lazy_frames():
    lazy = pl.LazyFrame({"unique_id": ["a", "b"], "ds": [[0, 1], [0]], "y": [[1.0, 2], [3.0]]})
    panel = to_panel(lazy)
    assert (list(panel.lengths), panel.backend) == ([2, 1], "polars")


def test_an_archive_past_the_limit_is_refused_in_little_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(_bytes, "MAX_BYTES", 2**25)
    monkeypatch.setattr(_bytes, "_BLOCK", 2**18)
    with pa.output_stream(path := Path(tmp_path, "a.csv.gz")) as file:
        file.write(b"1\n" * (2**24 + 9))
    tracemalloc.start()
    with pytest.raises(InputError, match="past the limit"):
        read(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**24
