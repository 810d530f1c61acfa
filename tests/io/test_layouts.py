"""Each layout gives the right series, and columns get the right roles."""

import numpy as np
import pandas as pd
import pytest

from narrows import InputError, read
from narrows.data import Schema, to_panel
from narrows.io import find_files

AB = {"a": [1, 2, 3], "b": [4, 5, 6]}
STEPS = np.random.default_rng(0).normal(size=(3, 20)).round(2)


def lines(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("day,a,b\n2024-01-01,1,4\n2024-01-02,2,5\n2024-01-03,3,6\n", AB),
        (",a,b\n0,1,4\n1,2,5\n2,3,6\n", AB),
        (",date,a,b\n0,2024-01-01,1,4\n1,2024-01-02,2,5\n2,2024-01-03,3,6\n", AB),
        ("a,b\n1,4\n2,5\n3,6\n", AB),
        ("a,b\n1,4\n,\n0,6\n,\n", {"a": [1, None, 0], "b": [4, None, 6]}),
        ("date,773,12\n2024-01-01,1,4\n2024-01-02,2,5\n", {"773": [1, 2], "12": [4, 5]}),
        ("t,x,y,z\n0,1,4,7\n1,2,5,8\n", {"x": [1, 2], "y": [4, 5], "z": [7, 8]}),
        ("id,2001,2002,2003\na,1,2,3\nb,4,5,6\n", AB),
        ("country,2001,2002,2003\na,1,2,3\nb,4,5,6\n", AB),
        ("shop,2024-01-01,2024-01-02,2024-01-03\na,1,2,3\nb,4,5,6\n", AB),
        (",0,1,2\na,1,2,3\nb,4,5,6\n", AB),
        ("id,d_3,d_2,d_1\na,3,2,1\nb,6,5,4\n", AB),
        ("a,1,2,3\nb,4,5,6\n", AB),
        (
            "a,1,,3\nb,4\nc,5,6,7,8\nd\n",
            {"a": [1, None, 3], "b": [4], "c": [5, 6, 7, 8], "d": [None]},
        ),
        (lines(STEPS), {str(at): list(row) for at, row in enumerate(STEPS)}),
        ("id,v\na,1\nb,4\na,2\nb,5\na,3\nb,6\n", AB),
        ("a,0,1\na,1,2\na,2,3\nb,0,4\nb,1,5\nb,2,6\n", AB),
        (
            "place,mjd,mag,err\na,1.1,1,.1\na,2.7,2,.1\na,9,3,.1\nb,1.2,4,.1\nb,3,5,.1\nb,4,6,.1\n",
            AB,
        ),
        ("id,date,sales\n1,2024-01-01,7\n2,2024-01-02,8\n3,2024-01-03,9\n", {"data": [7, 8, 9]}),
        ("date,sky,sales\n2024-01-01,rain,7\n2024-01-02,sun,8\n", {"data": [7, 8]}),
        ("date,sales,notes\n2024-01-01,7,\n2024-01-02,8,\n", {"data": [7, 8]}),
        ("7738,7675\n1.5,4\n0.5,5\n", {"7738": [1.5, 0.5], "7675": [4, 5]}),
        (
            "date,store,y\n2024-01-01,007,1\n2024-01-01,07,2\n2024-01-02,007,3\n",
            {"007": [1, 3], "07": [2]},
        ),
        ("t,sensor,heat\n0,1.5,7\n1,1.5,8\n", {"sensor": [1.5, 1.5], "heat": [7, 8]}),
        ("2024-01-01 00:00 7\n2024-01-01 01:00 8\n2024-01-01 02:00 9\n", {"data": [7, 8, 9]}),
        ("date,Y,T,A,B,C,D,E,F,G\n2024-01-01" + ",1" * 9, {name: [1] for name in "YTABCDEFG"}),
        ("7\n8\n9\n", {"data": [7, 8, 9]}),
        ("signal\n7\n8\n9\n", {"data": [7, 8, 9]}),
        (",0\n0,7\n1,8\n2,9\n", {"data": [7, 8, 9]}),
        ("# time flux\n0.5 7\n1.0 8\n1.5 9\n", {"data": [7, 8, 9]}),
        ("1.5 7 0.1\n2.1 8 0.2\n9.4 9 0.1\n", {"data": [7, 8, 9]}),
        ("oid,mjd,mag,band\na,1,7,g\na,1.5,9,r\na,2,8,g\n", {"a": [7, 9, 8]}),
    ],
    ids=lambda value: str(value)[:22],
)
def test_layouts_need_no_options(read_text, series, text, expected):
    assert series(read_text(text)) == expected


def test_times_in_a_header_are_kept(read_text):
    assert list(read_text("id,2001,2002,2003\na,1,2,3\nb,4,5,6\n")["ds"][:3]) == [2001, 2002, 2003]
    assert read_text("id,Jan-24,Feb-24\na,1,2\nb,4,5\n")["ds"][1] == pd.Timestamp("2024-02-01")


@pytest.mark.parametrize("name", ["Set_TRAIN.tsv", "other.txt"])
def test_a_leading_class_is_a_label_and_not_a_value(read_text, series, name):
    frame = read_text(
        lines(([c, *row] for c, row in zip((1, -1, 1), STEPS, strict=True)), "\t"), name
    )
    assert list(series(frame).values()) == STEPS.tolist()
    assert list(frame["label"][::20]) == [1, -1, 1]


def test_a_block_of_numbers_that_could_run_either_way_is_not_guessed(read_text, series):
    block = np.random.default_rng(0).normal(size=(40, 20)).round(2)
    with pytest.raises(InputError, match=r"layout='rows'.*layout='wide'"):
        read_text(lines(block))
    assert list(series(read_text(lines(block), layout="rows")).values()) == block.tolist()
    assert list(series(read_text(lines(block), layout="wide")).values()) == block.T.tolist()


def test_several_columns_name_a_series_but_remarks_do_not(read_text, series):
    keys = [("x", "N", "p"), ("x", "N", "q"), ("y", "S", "p"), ("z", "S", "p")]
    rows = [(f"2024-01-0{day}", *key, f"sky{day % 2}", day) for key in keys for day in (1, 2, 3)]
    frame = read_text("date,town,state,kind,sky,trips\n" + lines(rows))
    assert series(frame) == {"/".join(key): [1, 2, 3] for key in keys}
    assert frame.attrs["narrows"]["id"] == "town, state, kind"


def test_numbers_that_name_series_are_not_taken_for_series(read_text, series):
    text = "date,till,sales\n2024-01-01,1,7\n2024-01-01,2,8\n2024-01-02,1,9\n"
    with pytest.raises(InputError, match=r"occurs again in data row 2.*id_col="):
        read_text(text)
    assert series(read_text(text, id_col="Till")) == {"1": [7, 9], "2": [8]}


@pytest.mark.parametrize("keep", [(), "region", "item", ["item", "region"]])
def test_a_compound_id_has_the_files_order_whatever_is_kept(keep, read_text):
    rows = [f"{r},{i},2024-01-0{day},{day}" for r in "NS" for i in ("tea", "jam") for day in (1, 2)]
    frame = read_text("\n".join(["region,item,date,sales", *rows]), keep=keep)
    assert set(frame["unique_id"]) == {"N/tea", "N/jam", "S/tea", "S/jam"}


def test_the_value_is_asked_for_unless_the_others_are_kept(read_text, series):
    text = "shop,date,sales,price\na,2024-01-01,7,1.5\nb,2024-01-01,8,2\n"
    with pytest.raises(InputError, match=r"'sales', 'price'.*target_col="):
        read_text(text)
    with pytest.raises(InputError, match=r"no column 'sold'.*'sales'"):
        read_text(text, target_col="sold")
    kept = read_text(text, keep="price")
    assert (series(kept), series(kept, "price")) == ({"a": [7], "b": [8]}, {"a": [1.5], "b": [2]})
    both = read_text(text, target_col=["sales", "price"])
    assert list(both) == ["unique_id", "ds", "sales", "price"]
    assert both.attrs["narrows"]["channels"] == ["sales", "price"]


@pytest.mark.parametrize("header", ["id,date,sales,{}", "date,a,b,{}"])
def test_a_kept_column_is_one_column_however_each_file_spells_it(tmp_path, header):
    spellings = ["unit price", "Unit Price", "UNIT_PRICE", "Unit price (EUR)"]
    for day, name in enumerate(spellings, 1):
        cells = f"a,2024-01-0{day},7" if header.startswith("id") else f"2024-01-0{day},7,8"
        (tmp_path / f"{day}.csv").write_text(f"{header.format(name)}\n{cells},{day}.5\n")
    frame = read(tmp_path, keep="unit price")
    assert list(frame) == ["unique_id", "ds", "y", "unit price"]
    assert list(frame["unit price"]) == list(frame["ds"].dt.day + 0.5)


@pytest.mark.parametrize(
    ("asked", "header", "returned"),
    [
        ("price (EUR)", "PRICE [EUR]", "price (EUR)"),
        ("price (EUR)", "Price", "price (EUR)"),
        ("price (EUR)", "price (USD)", "price (USD)"),
        ("load [MW]", "Load [mW]", "Load [mW]"),
    ],
)
def test_a_kept_column_never_takes_the_name_of_other_units(read_text, asked, header, returned):
    frame = read_text(f"date,sales,{header}\n2024-01-01,7,1.5\n2024-01-02,8,2\n", keep=asked)
    assert list(frame) == ["unique_id", "ds", "y", returned]


def test_a_kept_column_goes_beside_every_wide_series(read_text, series):
    frame = read_text("t,a,heat,b\n0,1,20,4\n1,2,21,5\n2,3,22,6\n", keep=["heat"])
    assert series(frame) == AB
    assert series(frame, "heat") == dict.fromkeys("ab", [20, 21, 22])  # noqa: RUF024


def test_future_covariates_and_labels_have_no_values(read_text):
    future = read_text("shop,date,price\na,2024-01-01,1\nb,2024-01-01,2\n", target_col=[])
    assert list(future) == ["unique_id", "ds", "price"]
    shared = "date,price,day\n2024-01-01,1,work\n2024-01-02,2,rest\n"
    assert list(read_text(shared, keep=["price", "day"])) == ["ds", "price", "day"]
    labels = read_text("id,label\n007,up\n7,down\n", target_col=[])
    assert labels.to_dict("list") == {"unique_id": ["007", "7"], "label": ["up", "down"]}


def test_a_folder_has_a_series_per_file(write, series, tmp_path):
    for name in ("x/007.txt", "x/7.TXT", "x/README.txt", "x/.hidden.txt", "x/plot.png"):
        write("1\n2\n", name)
    assert series(read(tmp_path / "x")) == {"007": [1, 2], "7": [1, 2]}
    assert find_files([tmp_path / "x/0*", str(tmp_path / "x/007.txt")]) == [tmp_path / "x/007.txt"]
    write("3\n4\n", "y [1]/7.txt")
    assert list(series(read(tmp_path))) == ["x/007", "x/7", "y [1]/7"]
    assert series(read(tmp_path / "y [1]/7.txt")) == {"7": [3, 4]}
    with pytest.raises(InputError, match=r"nothing\.csv does not exist"):
        read(tmp_path / "nothing.csv")


def test_files_continue_named_series_and_keep_numbered_ones_apart(write, series, tmp_path):
    write("t,a,b\n0,1,4\n1,2,5\n", "parts/1.csv")
    write("t,a,b\n2,3,6\n", "parts/2.csv")
    assert series(read(tmp_path / "parts")) == AB
    for k, name in enumerate("pq"):
        write(f"t,a,b\n0,1{k},4{k}\n1,2{k},5{k}\n", f"stations/{name}.csv")
        write(lines(STEPS[:2]), f"rows/{name}.csv")
    assert sorted(series(read(tmp_path / "stations"))) == ["p/a", "p/b", "q/a", "q/b"]
    assert list(series(read(tmp_path / "rows"))) == ["p/0", "p/1", "q/0", "q/1"]
    with pytest.raises(InputError, match=r"1\.csv has no column 'date', as other files do"):
        read([tmp_path / "parts", write("date,a\n2024-01-01,1\n")])


RAW = {  # series, rows, the first value and the last
    "BasicMotions_TRAIN.ts": (40, 4000, 0.079106, 3.16927),
    "GunPoint_TRAIN.tsv": (50, 7500, -0.6478854, -1.4308845),
    "M4_Hourly-train_head.csv": (40, 28_000, 605, 1968),
    "PickupGestureWiimoteZ_TRAIN.ts": (50, 7294, 1, 0.885),
    "asas_215737.dat": (1, 429, 11.82, 11.963),
    "australia_tourism_head.csv": (40, 3200, 135.0776903, 17.7533574),
    "bonn_S001.txt": (1, 4097, 100, 462),
    "hospital_wide_converted.xlsx": (30, 2520, 27, None),
    "kepler_9664607.txt": (1, 4759, -1.830948e-4, -9.443045e-4),
    "kplr011442793-2010009091648_llc.fits": (1, 1021, 43243.684, 43245.754),
    "m1_yearly_dataset.tsf": (181, 4515, 3600, 1649),
    "monthly-sunspots.csv": (1, 2820, 58, 33.4),
    "national_illness.csv": (7, 6762, 1.22262, 1509928),
    "sac_ascf_mu": (1, 13_022, 18355.84, 25608.31),
    "tess_280773136_s0037_lc.fits.gz": (1, 3477, None, 367650.34),
}


@pytest.mark.parametrize("name", RAW)
def test_real_files_read_with_no_options(data_dir, name):
    count, rows, *ends = RAW[name]
    frame = read(data_dir / "raw" / name)
    assert len(frame) == rows
    for value, expected in zip(frame["y"].dropna().iloc[[0, -1]], ends, strict=True):
        assert expected is None or value == pytest.approx(expected)
    resample = 5 if name.startswith("asas") else None
    schema = Schema(target_col=frame.attrs["narrows"]["channels"], resample=resample)
    assert len(to_panel(frame, schema)) == count


def test_an_empty_file_or_row_stops_no_other_series(write, read_text, series, tmp_path):
    for name, text in {"a": "", "b": "t,y\n0,1\n", "c": "t,y\n"}.items():
        write(text, f"lone/{name}.csv")
    assert series(read(tmp_path / "lone")) == {"a": [None], "b": [1], "c": [None]}
    assert series(read_text("id,V1,V2,V3\na,,,\nb,1,2,3\n")) == {"a": [None], "b": [1, 2, 3]}
    part = pd.DataFrame({"unique_id": ["a"], "ds": [0], "y": [1.0]})
    part[:0].to_parquet(tmp_path / "0.parquet")
    part.to_parquet(tmp_path / "1.parquet")
    assert series(read(tmp_path / "*.parquet")) == {"a": [1]}
    notes = read([tmp_path / "1.parquet", tmp_path / "lone/a.csv"]).attrs["narrows"]["notes"]
    assert notes == ["Skipped files with no rows: 'a'"]


def test_what_is_not_a_table_of_series_is_refused(read_text, series):
    with pytest.raises(InputError, match="an object for each row"):
        read_text('{"a":[1,2,3]}', "a.json")
    long = lines((name, step, step / 2) for name in (1, 2) for step in range(4))
    with pytest.raises(InputError, match="'column 1', with id_col="):
        read_text(long)
    assert list(series(read_text(long, id_col="column 1", time_col="column 2"))) == ["1", "2"]
