"""However a table was saved, it reads as the clean file does, or the message says why not."""

import bz2
import gzip
import io
import lzma
import re
import zipfile

import pandas as pd
import pyarrow as pa
import pytest

from narrows import InputError

CLEAN = "unique_id,ds,y\n" + "".join(
    f"{name},2024-01-{day},{value}\n"
    for name in ("Zürich", "São")
    for day, value in ((11, "1234.5"), (12, "-0.25"), (13, "3"))
)
EXPECTED = pd.DataFrame(
    {
        "unique_id": ["Zürich"] * 3 + ["São"] * 3,
        "ds": pd.to_datetime(["2024-01-11", "2024-01-12", "2024-01-13"] * 2),
        "y": [1234.5, -0.25, 3] * 2,
    }
)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def dates(spelling):
    return re.sub(r"2024-01-\d\d", lambda day: pd.Timestamp(day[0]).strftime(spelling), CLEAN)


def zipped(text):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("data.csv", text)
    return buffer.getvalue()


FORMS = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "blanks": CLEAN.replace(",", "   "),
    "blanks and tabs": CLEAN.replace(",2024", "\t2024").replace(",", "  "),
    "padded": CLEAN.replace(",", ", "),
    "padded both sides": CLEAN.replace(",", " , "),
    "quoted": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
    "decimal commas": EUROPEAN,
    "quoted decimal commas": re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', CLEAN),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "thousands points": EUROPEAN.replace("1234", "1.234"),
    "thousands spaces": EUROPEAN.replace("1234", "1\u00a0234"),
    "minus sign": CLEAN.replace("-0", "−0").replace("2024−", "2024-"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows": EUROPEAN.replace("\n", "\r\n").encode("cp1252"),
    "old line ends": CLEAN.replace("\n", "\r"),
    "capitals": CLEAN.replace("unique_id,ds,y", "Unique ID ,DS,Y"),
    "other names": CLEAN.replace("unique_id,ds,y", "shop,Week ending,Sales (kg)"),
    "empty rows": CLEAN.replace("3\nS", "3\n\n,,\n  \nS") + ",,\n\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "title": "Sales report,,\n\n" + CLEAN,
    "export details": "Exported,2024-02-01\nShop,12\n\n" + CLEAN,
    "comments": "# made on 2024-02-01, at noon\n" * 40 + CLEAN,
    "commented header": "# a remark\n# " + CLEAN,
    "separator hint": "sep=;\n" + EUROPEAN,
    "units": CLEAN.replace("y\n", "y\n,,kg\n"),
    "no header": CLEAN.partition("\n")[2],
    "day first": dates("%d/%m/%Y"),
    "month first": dates("%m/%d/%Y"),
    "short years": dates("%m/%d/%y"),
    "dots": dates("%d.%m.%Y"),
    "year first": dates("%Y/%m/%d"),
    "digits": dates("%Y%m%d"),
    "month names": dates("%d %b %Y"),
    "spreadsheet month names": dates("%d-%b-%y"),
    "long month names": dates('"%B %d, %Y"'),
    "midnight": dates("%d/%m/%Y 12:00 AM"),
    "serial days": re.sub(r"2024-01-(\d\d)", lambda m: str(45291 + int(m[1])), CLEAN).replace(
        "ds", "date"
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_table_reads_the_same_however_it_is_saved(assert_same, read_text, form):
    assert_same(read_text(FORMS[form]), EXPECTED)


@pytest.mark.parametrize(
    ("suffix", "pack"),
    [
        (".gz", gzip.compress),
        (".bz2", bz2.compress),
        (".xz", lzma.compress),
        (".zst", lambda raw: pa.compress(raw, "zstd", asbytes=True)),
        (".ZIP", zipped),
    ],
)
def test_compressed_text_reads_and_a_cut_file_is_refused(assert_same, read_text, suffix, pack):
    packed = pack(CLEAN.encode())
    assert_same(read_text(packed, f"a.csv{suffix}"), EXPECTED)
    with pytest.raises(InputError, match=r"a\.csv.* cannot be read"):
        read_text(packed[:-12], f"a.csv{suffix}")


def test_an_accent_past_what_the_detector_sees(read_text, monkeypatch):
    monkeypatch.setattr("narrows.io.formats._bytes._BLOCK", 50)
    text = "id,t,y\n" + "".join(f"a,{at},1\n" for at in range(5000)) + "café,0,1\n"
    assert read_text(text)["unique_id"].iloc[-1] == "café"
    with pytest.raises(InputError, match="encoding="):
        read_text(text.encode("cp1252"))


def test_a_named_encoding_is_used(read_text):
    text = "id,t,y\nŁódź,0,1\nŁódź,1,2\n".encode("cp1250")
    assert read_text(text, encoding="cp1250")["unique_id"][0] == "Łódź"
    assert "encoding=" in read_text(text).attrs["narrows"]["notes"][0]
    with pytest.raises(InputError, match="encoding="):
        read_text(text, encoding="utf-8")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("1999-12 2000-01", "1999-12-01 2000-01-01"),
        ("199912 200001", "1999-12-01 2000-01-01"),
        ("Dec-99 Jan-00", "1999-12-01 2000-01-01"),
        ("Dec-68 Jan-69", "1968-12-01 1969-01-01"),
        ("12/1999 01/2000", "1999-12-01 2000-01-01"),
        ("1999M12 2000M01", "1999-12-01 2000-01-01"),
        ("1999Q4 2000Q1", "1999-10-01 2000-01-01"),
        ("Q4-1999 Q1-2000", "1999-10-01 2000-01-01"),
        ("2020-W53 2021-W01", "2020-12-28 2021-01-04"),
        ("01.02.2024 02.02.2024", "2024-02-01 2024-02-02"),
        ("1700000000 1700000060", "2023-11-14T22:13:20 2023-11-14T22:14:20"),
        ("1700000000000 1700000060000", "2023-11-14T22:13:20 2023-11-14T22:14:20"),
        ("2024-01-01T00:00:00.000000001 2024-01-01T00:00:00.000000002", None),
        ("2024-01-01T00:00+05:30 2024-01-01T01:00+05:30", None),
        ("2024-01-01T00:00:00Z 2024-01-01T01:00:00Z", None),
        # A clock change: hours step in UTC, and days on the local calendar.
        ("2024-10-27T02:00+02:00 2024-10-27T02:00+01:00", "2024-10-27T00:00Z 2024-10-27T01:00Z"),
        ("2024-03-31T00:00+01:00 2024-04-01T00:00+02:00", "2024-03-31 2024-04-01"),
    ],
)
def test_spellings_of_time(read_text, cells, expected):
    times = read_text("date,sales\n" + "".join(f"{cell},1\n" for cell in cells.split()))["ds"]
    wanted = map(pd.Timestamp, (expected or cells).split())
    assert [time.isoformat() for time in times] == [time.isoformat() for time in wanted]


@pytest.mark.parametrize(
    "text",
    [
        "Date,Time,load\n2024-02-29,23:00,1\n2024-03-01,00:00,2\n",
        "year,month,day,hour,load\n2024,2,29,23,1\n2024,3,1,0,2\n",
        "Date,load\n2/29/2024 23:00,1\n3/1/2024,2\n",
    ],
)
def test_time_in_pieces(read_text, text):
    assert list(read_text(text)["ds"]) == list(
        pd.date_range("2024-02-29 23:00", periods=2, freq="h")
    )


@pytest.mark.parametrize(
    ("text", "option", "column", "readings"),
    [
        (
            "date,y\n01/02/2024,1\n01/03/2024,2\n",
            "dayfirst",
            "ds",
            {True: pd.Timestamp("2024-02-01"), False: pd.Timestamp("2024-01-02")},
        ),
        ('t,y\n0,"1,234"\n1,567\n', "decimal", "y", {".": 1234, ",": 1.234}),
        ("t;y\n0;1.234\n1;567\n", "decimal", "y", {".": 1.234, ",": 1234}),
        ("12,5\n11,25\n13,75\n12,5\n11,1\n", "decimal", "y", {".": 12, ",": 12.5}),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(
    read_text, text, option, column, readings
):
    with pytest.raises(InputError, match=rf"data\.csv: .*{option}="):
        read_text(text)
    for choice, expected in readings.items():
        assert read_text(text, **{option: choice})[column][0] == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("-0.25", "about 2", 1), "column 'y', data row 2: 'about 2' is not a number"),
        (CLEAN.replace("1234.5", "12 kg", 1), "column 'y', data row 1: '12 kg'"),
        (CLEAN.replace("01-12", "13-45", 1), "column 'ds', data row 2: '2024-13-45' is not a time"),
        (CLEAN.replace("2024-01-11", "", 1), "column 'ds', data row 1: a blank"),
        (CLEAN.replace("São", "", 1), "column 'unique_id', data row 4: a blank is no id"),
        (CLEAN.replace("-0.25", "0,25", 1), "data row 2: '25' is more than the header"),
        (CLEAN + "São,,12\n", "data row 7"),
        ("date,y\n13/01/2024,1\n01/14/2024,2\n", "is not a time"),
        ("date,a,b\n2024-01-01,5%,1\n2024-01-02,6 kg,2\n", "column 'a', .* one unit"),
        ("#REF!,2.5,0.1\n2.5,3.5,0.1\n4.5,1.5,0.1\n4.7,1.5,0.1\n", "data row 1: '#REF!'"),
        ("t,y\n" + "".join(f"{t},1\n" for t in range(3000)) + '3000,"1,234"\n', "1,234.*decimal="),
        ("t,y,y\n0,1,2\n1,2,3\n", "2 columns are named 'y'"),
        ("unique_id,ds,y\n", "no rows"),
        ("", "empty"),
        (bytes(range(256)) * 9, "not text"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_bad_input_is_refused_by_file_row_and_column(read_text, text, message):
    with pytest.raises(InputError, match=rf"data\.csv: .*{message}"):
        read_text(text)


def test_blanks_are_missing_values(read_text, series):
    cells = ["1", "", "NA", "n/a", "nan", "null", "?", "2"]
    frame = read_text("t,y\n" + "".join(f"{t},{cell}\n" for t, cell in enumerate(cells)))
    assert series(frame) == {"data": [1, *[None] * 6, 2]}
    assert series(read_text('1\n""\nNaN\n\n  \n2\n')) == {"data": [1, None, None, 2]}


@pytest.mark.parametrize("first", [1905, 1930, 1945, 1950, 1985, 2010])
@pytest.mark.parametrize(("freq", "spelling"), [("MS", "%d-%b-%y"), ("QS", "%b-%y")])
def test_two_digit_years_stay_in_one_run(read_text, first, freq, spelling):
    dates = pd.date_range(str(first), str(min(first + 60, 2040)), freq=freq)
    text = "date,y\n" + "".join(f"{date.strftime(spelling)},1\n" for date in dates)
    assert list(read_text(text)["ds"]) == list(dates)


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        *((name, "cp1252") for name in ("España", "Århus", "café", "°C", "µg", "Genève", "Tromsø")),
        *[
            ("£ shop", "cp1252"),
            ("Москва", "utf-16"),
            ("Αθήνα", "utf-16-le"),
            ("Tromsø", "utf-8"),
            ("東京", "utf-8"),
        ],
    ],
)
def test_a_few_accents_are_read_in_their_code_page(read_text, name, encoding):
    text = "city,date,sales\n" + "".join(f"{name},2024-01-0{day},{day}\n" for day in range(1, 9))
    assert read_text(text.encode(encoding))["city"][0] == name
