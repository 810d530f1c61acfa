"""Files are read as the makers of their formats mean them."""

import struct
import subprocess
import sys
from decimal import Decimal
from io import BytesIO
from pathlib import Path

import dateutil.tz
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from astropy.io import fits
from astropy.table import Table
from astropy.time import Time
from scipy.io import wavfile

from narrows import InputError, read
from narrows.data import to_panel

DAYS = pd.date_range("2024-01-01", periods=3)


def test_periods_in_a_process_that_has_written_none(tmp_path):
    months = pd.period_range("2020-01", periods=3, freq="M")
    pd.DataFrame({"month": months, "sales": 1.5}).to_parquet(tmp_path / "a.parquet")
    script = "import narrows; print(narrows.read('a.parquet')['ds'][1].date())"
    assert (
        subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path).strip()
        == b"2020-02-01"
    )


@pytest.mark.parametrize("year", [1600, 2024, 2300])
def test_sparks_times_in_any_century(tmp_path, year):
    times = np.array([f"{year}-01-0{day}" for day in (1, 2, 3)], "M8[us]")
    table = pa.table({"ds": times, "y": [1, 2, 3]})
    pq.write_table(
        table, tmp_path / "a.parquet", use_deprecated_int96_timestamps=True, store_schema=False
    )
    np.testing.assert_array_equal(read(tmp_path / "a.parquet")["ds"], times)


@pytest.mark.parametrize("first", [7, 10**17, 10**25])
def test_whole_decimals_stay_exact(tmp_path, series, first):
    def decimals(numbers):
        return pa.array(map(Decimal, numbers), pa.decimal128(38, 10))

    columns = {"unique_id": decimals([first, first + 1]), "ds": DAYS[:2], "y": decimals(["1.5", 2])}
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    found = series(read(tmp_path / "a.parquet"))
    assert {int(name): values for name, values in found.items()} == {first: [1.5], first + 1: [2]}


def light_curve(path, header, **columns):
    table = fits.BinTableHDU(Table(columns))
    table.header.update({"OBJECT": "star", **header})
    table.writeto(path)
    return path


def test_a_time_that_astropy_wrote_as_two_doubles(tmp_path):
    times = Time([60000.25, 60001.25, 60002.5], format="mjd")
    Table({"time": times, "flux": [1.0, 2, 3]}).write(tmp_path / "a.fits")
    assert list(read(tmp_path / "a.fits")["ds"]) == list(times.jd)


@pytest.mark.parametrize(
    ("header", "start"),
    [
        ({"MJDREF": 50_003}, 0),
        ({"MJDREF": 0}, 50_003),
        ({"MJDREF": 50_003, "JDREF": 0}, 0),
        ({"JDREF": 2_450_003.5}, 0),
        ({"JDREFI": 2_450_003, "JDREFF": 0.5}, 0),
        ({"BJDREFI": 2_450_000, "BJDREFF": 0.0}, 3.5),
        ({"DATEREF": "1995-10-12T12:00:00"}, 0.5),
        ({"MJDREF": 50_000, "TIMEOFFS": 3}, 0),
    ],
)
def test_files_of_one_object_follow_on_under_any_origin(tmp_path, header, start):
    for name, origin, first in (("a", {"MJDREF": 50_000}, 0), ("b", header, start)):
        times = first + np.arange(3.0)
        light_curve(tmp_path / f"{name}.fits", {"TIMEUNIT": "d", **origin}, TIME=times, FLUX=times)
    assert list(read(tmp_path)["ds"]) == [0, 1, 2, 3, 4, 5]


def test_chandras_rates_and_unexposed_bins(tmp_path, series):
    columns = {"COUNTS": [0, 5, 20, 0], "EXPOSURE": [0.0, 5, 10, 10], "COUNT_RATE": [0.0, 1, 2, 0]}
    path = light_curve(tmp_path / "a.fits", {"TELESCOP": "CHANDRA"}, TIME=np.arange(4.0), **columns)
    assert series(read(path)) == {"star": [None, 1, 2, 0]}


@pytest.mark.parametrize(
    ("whole", "data"),
    [
        (0, 0),
        (0, 16),
        (36, 0),
        (2**32 - 1, 2**32 - 1),
        (0x7FFFF024, 0x7FFFF000),
        (2**31 + 36, 2**31),
    ],
)
def test_a_piped_recording(read_text, whole, data):
    samples = np.arange(8, dtype=np.int16).reshape(4, 2)
    wavfile.write(file := BytesIO(), 8000, samples)
    raw = bytearray(file.getvalue() + b"\x01")  # It was stopped within a sample.
    struct.pack_into("<I", raw, 4, whole)
    struct.pack_into("<I", raw, 40, data)
    np.testing.assert_array_equal(read_text(bytes(raw), "a.wav")[["y", "y1"]] * 2**15, samples)


def test_zones_that_have_no_name():
    def in_zone(zone):
        return pd.DataFrame({"ds": DAYS.tz_localize(zone), "y": 1.5})

    for local in map(in_zone, (dateutil.tz.tzlocal(), dateutil.tz.gettz())):
        assert list(to_panel(local).stamps(np.zeros(3, int), np.arange(3))) == list(local["ds"])
    chatham = Path(dateutil.tz.gettz("Pacific/Chatham")._filename).read_bytes()
    with pytest.raises(InputError, match="tz_convert"):
        to_panel(in_zone(dateutil.tz.tzfile(BytesIO(chatham), "a copy")))


@pytest.mark.parametrize("stray", ["AD1048576", "A1048576", "XFD900", "XFD1048576"])
def test_a_stray_cell_is_named_if_it_holds_anything_in_the_sheet_that_is_read(tmp_path, stray):
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet("clean")):
        for row in [("date", "sales"), *zip(DAYS, range(3), strict=True)]:
            sheet.append(row)
        sheet[stray].number_format = "0.0"
    book.active[stray] = "x"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match=f"{stray} of the sheet 'Sheet'"):
        read(tmp_path / "a.xlsx")
    assert list(read(tmp_path / "a.xlsx", sheet="clean")["y"]) == [0, 1, 2]
