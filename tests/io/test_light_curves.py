"""Nested frames, FITS files and Astropy's objects."""

import nested_pandas
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from astropy import units
from astropy.io import fits
from astropy.table import MaskedColumn, Table
from astropy.time import Time
from astropy.timeseries import TimeSeries

from narrows import InputError, io, read
from narrows.data import Schema, to_panel

BIG = 1234567890123456789
FLAT = pd.DataFrame(
    {"mjd": [1.0, 2, 3, 5, 6], "flux": [7.0, 8, 9, 4, 5], "flux_err": 0.1},
    pd.Index([BIG] * 3 + [BIG + 1] * 2, name="_healpix_29"),
)
CURVES = {BIG: [7, 8, 9], BIG + 1: [4, 5], BIG + 2: [None]}
LISTS = {"name": ["a", "b"], "time": [[1, 2, 3], [5, 6]], "mag": [[7.0, 8, 9], [4.0, 5]]}


@pytest.fixture
def nested():
    objects = pd.DataFrame(
        {"ra": [1.5, 2.5, 3.5], "flux": 0.0}, pd.Index(CURVES, name="_healpix_29")
    )
    frame = nested_pandas.NestedFrame(objects).join_nested(FLAT, "lc")
    return frame.join_nested(FLAT[["flux_err"]].iloc[:1], "spectrum")


def from_arrow(table, **options):
    return io.from_arrow(table, **options).for_user()


def test_a_file_that_nested_pandas_wrote(nested, tmp_path, series):
    nested.to_parquet(tmp_path / "a.parquet")
    long = read(tmp_path / "a.parquet")
    assert series(long) == CURVES
    assert list(long["ds"][:5]) == list(FLAT["mjd"])
    assert list(long["ra"]) == [1.5] * 3 + [2.5] * 2 + [3.5]


def test_the_columns_found_in_one_batch_can_be_named_for_the_next(nested, tmp_path, series):
    nested.reset_index().to_parquet(tmp_path / "a.parquet")
    table = pq.read_table(tmp_path / "a.parquet")
    facts = from_arrow(table).attrs["narrows"]
    names = {"id_col": facts["id"], "time_col": facts["time"], "target_col": facts["value"]}
    assert series(from_arrow(table, **names)) == CURVES
    assert series(from_arrow(table[1:2], **names)) == {BIG + 1: [4, 5]}
    assert series(from_arrow(table[2:], **names)) == {BIG + 2: [None]}
    assert series(from_arrow(table, target_col="lc.flux_err"))[BIG] == [0.1] * 3


def test_a_nested_frame_in_memory(nested):
    before = nested.copy()
    panel = to_panel(nested)
    assert list(panel.ids) == list(CURVES)
    np.testing.assert_array_equal(panel.values[:, 0], [7, 8, 9, 4, 5, np.nan])
    assert nested.equals(before)


@pytest.mark.parametrize("build", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("schema", [Schema(), Schema("name", "time", "mag")])
def test_list_columns_in_memory(build, schema):
    panel = to_panel(build(LISTS), schema)
    assert (list(panel.ids), list(panel.lengths)) == (["a", "b"], [3, 2])
    assert list(panel.values[:, 0]) == [7, 8, 9, 4, 5]
    assert panel.backend == ("polars" if build is pl.DataFrame else "pandas")


def test_other_kinds_of_list(series):
    points = [[{"t": 1, "mag": 7.0, "band": "g"}, {"t": 1, "mag": 8.0, "band": "r"}]]
    assert list(to_panel(pa.table({"oid": [5], "lc": points})).ids) == ["5/g", "5/r"]
    fixed = pa.array([[1, 2], [3, 4]], pa.list_(pa.float32(), 2))
    assert series(from_arrow(pa.table({"signal": fixed}))) == {"0": [1, 2], "1": [3, 4]}


def test_lists_that_do_not_agree_are_refused():
    with pytest.raises(InputError, match="data row 2: the lists 'time' and 'mag' differ"):
        from_arrow(pa.table(LISTS | {"time": [[1, 2, 3], [5]]}))
    with pytest.raises(InputError, match="target_col="):
        from_arrow(pa.table({"a": [[1, 2]], "b": [[1, 2, 3]]}))


def write_fits(path, header, **columns):
    table = fits.BinTableHDU(Table(columns))
    table.header.update(header)
    table.writeto(path)
    return path


@pytest.mark.parametrize(
    ("mission", "expected"), [("Kepler", [1, 2, None, None]), ("TESS", [1, None, None, 4])]
)
def test_each_mission_has_its_own_flags(tmp_path, series, mission, expected):
    columns = {
        "TIME": [0, 1, 2, 3, np.nan],
        "SAP_FLUX": [9.0] * 5,
        "PDCSAP_FLUX": [1.0, 2, 3, 4, 5],
    }
    header = {"TELESCOP": mission, "OBJECT": "star"}
    path = write_fits(tmp_path / "a.fits", header, **columns, QUALITY=[64, 128, 32, 256, 0])
    assert series(read(path)) == {"star": expected}
    assert read(path, target_col="sap_flux")["y"][0] == 9


def test_quarters_of_one_star_are_joined_on_one_level(tmp_path, series):
    for start, level in ((0, 100.0), (3, 300.0)):
        header = {"TELESCOP": "Kepler", "OBJECT": "star"}
        flux = level * np.array([0.5, 1, 2])
        write_fits(
            tmp_path / f"{start}.fits", header, TIME=start + np.arange(3.0), PDCSAP_FLUX=flux
        )
    assert series(read(tmp_path))["star"] == pytest.approx([50, 100, 200] * 2)


def test_an_x_ray_curve(tmp_path, series):
    columns = {"TIME": [0.0, 1, 2], "RATE": [5.0, 0, 7], "ERROR": [1.0] * 3, "FRACEXP": [1, 0, 0.5]}
    path = write_fits(tmp_path / "obs.lc", {"TIMEZERO": 100.0}, **columns)
    assert series(read(path)) == {"obs": [5, None, 7]}
    assert list(read(path)["ds"]) == [100, 101, 102]
    with pytest.raises(InputError, match="events"):
        read(write_fits(tmp_path / "events.fits", {}, TIME=[0.1, 0.7], PI=[3, 4]))
    path.write_bytes(path.read_bytes()[:-2870])
    with pytest.raises(InputError, match=r"obs\.lc"):
        read(path)


@pytest.mark.parametrize("medians", [(0.001, 0.3), (0.3, 0.001), (-0.1, 0.2), (1, 0.001)])
def test_sectors_centred_on_zero_keep_their_size(tmp_path, medians):
    wave = np.sin(np.arange(101.0))
    for at, median in enumerate(medians):
        flux = 0.5 * (wave - np.median(wave)) + median
        header = {"TELESCOP": "TESS", "OBJECT": "star"}
        write_fits(tmp_path / f"{at}.fits", header, TIME=101.0 * at + np.arange(101), FLUX=flux)
    first, second = read(tmp_path)["y"].to_numpy().reshape(2, -1)
    np.testing.assert_allclose(first, second, atol=1e-9)


def test_errors_are_scaled_with_their_sector(tmp_path):
    for at, level in enumerate((100.0, 300.0)):
        columns = {"PDCSAP_FLUX": [level], "SAP_FLUX_ERR": [7.0], "PDCSAP_FLUX_ERR": [level / 10]}
        write_fits(
            tmp_path / f"{at}.fits", {"TELESCOP": "TESS", "OBJECT": "a"}, TIME=[at], **columns
        )
    assert list(read(tmp_path)["PDCSAP_FLUX_ERR"]) == pytest.approx([10, 10])


WEEK = 7 * 86_400


@pytest.mark.parametrize("kind", [float, np.int32])
@pytest.mark.parametrize(
    "headers",
    [
        [{"TIMEZERO": 0}, {"TIMEZERO": WEEK}],
        [{"TIMEUNIT": "d", "TIMEZERO": day} for day in (50_000.0, 50_007.0)],
        [{"TIMEUNIT": "d", "TIMEZERI": day, "TIMEZERF": 0.25} for day in (9_000, 9_007)],
        [{"TIMEZERO": 0.0, "TIMEZERI": second, "TIMEZERF": 0.5} for second in (0, WEEK)],
        [{"MJDREF": 50_000.5}, {"MJDREFI": 50_007, "MJDREFF": "5.0D-1"}],
    ],
)
def test_two_short_x_ray_observations_lie_a_week_apart(tmp_path, headers, kind):
    for at, header in enumerate(headers):
        times = np.arange(100).astype(kind)
        header = header | {"OBJECT": "source", "TUNIT1": "s"}
        write_fits(tmp_path / f"{at}.lc", header, TIME=times, RATE=np.sin(times) + 2)
    frame = read(tmp_path)
    assert frame["ds"][100] - frame["ds"][0] == pytest.approx(WEEK, abs=1e-3)
    values = to_panel(frame).values
    assert (len(values), np.isfinite(values).sum()) == (WEEK + 100, 200)


def test_one_time_far_from_a_run_is_still_refused():
    with pytest.raises(InputError, match="Too much is missing"):
        to_panel(pd.DataFrame({"ds": [*range(100), WEEK], "y": np.arange(101.0)}))


@pytest.mark.parametrize("header", [{"TUNIT1": "s"}, {"TIMEUNIT": "s"}, {"TELESCOP": "XTE"}])
def test_folding_knows_that_x_ray_times_are_seconds(tmp_path, header):
    times = np.arange(0, 4_000.0, 10)
    path = write_fits(
        tmp_path / "a.lc", header, TIME=times, RATE=5 + np.sin(2 * np.pi * times / 283)
    )
    period = to_panel(read(path), Schema(fold=True)).static["fold_period"][0]
    assert period * 86_400 == pytest.approx(283, rel=1e-3)


@pytest.mark.parametrize(("stored", "header"), [(np.int16, {}), (np.int32, {"TZERO2": 10})])
def test_a_null_is_no_count(tmp_path, series, stored, header):
    counts = np.array([3, -99, 0], stored)
    path = write_fits(tmp_path / "a.lc", {"TNULL2": -99}, TIME=[0.0, 1, 2], COUNTS=counts)
    for key, value in header.items():
        fits.setval(path, key, value=value, ext=1)
    zero = header.get("TZERO2", 0)
    assert series(read(path)) == {"a": [3 + zero, None, zero]}


def test_a_rate_for_each_energy_band_is_summed(tmp_path, series):
    columns = {"RATE": [[1.0, 2], [3, np.nan], [5, 6]], "ERROR": [[3.0, 4]] * 3}
    frame = read(write_fits(tmp_path / "a.lc", {}, TIME=[0.0, 1, 2], **columns))
    assert (series(frame), list(frame["ERROR"])) == ({"a": [3, None, 11]}, [5] * 3)


def test_evenly_binned_rates_need_no_time_column(tmp_path):
    path = write_fits(tmp_path / "a.lc", {"TIMEDEL": 16.0, "TIMEZERO": 100}, RATE=[1.0, 2, 3])
    assert list(read(path)["ds"]) == [100, 116, 132]


@pytest.mark.parametrize("name", ["Julian date (MJD)", "Modified Julian Date", "date_mjd", "HJD"])
@pytest.mark.parametrize("value", ["mag", "rate"])
def test_julian_dates_stay_numbers(read_text, name, value):
    frame = read_text(f"{name},{value}\n48000,1.5\n48001,2.5\n48003,2.0\n")
    assert list(frame["ds"]) == [48_000, 48_001, 48_003]


@pytest.mark.parametrize("top", ["", "stars", "stars/dataset"])
@pytest.mark.parametrize("flat", [False, True])
def test_a_hats_folder_is_its_pixels(tmp_path, write, series, top, flat):
    write("hats_primary_table_url=stars\nall_margins=margin\n", "collection.properties")
    objects = pd.DataFrame(LISTS).rename(columns={"name": "object_id"})
    objects = objects.explode(["time", "mag"]).infer_objects() if flat else objects
    for table, kind in (("stars", "object"), ("margin", "margin")):
        write(f"#HATS catalog\ndataproduct_type={kind}\n", f"{table}/hats.properties")
        write("Norder,Npix\n1,4\n2,7\n", f"{table}/partition_info.csv")
        fits.PrimaryHDU(np.zeros(12)).writeto(tmp_path / table / "point_map.fits")
        objects.to_parquet(write("", f"{table}/dataset/data_thumbnail.parquet"), index=False)
        for order, (_, rows) in enumerate(objects.groupby("object_id"), 1):
            name = f"{table}/dataset/Norder={order}/Dir=0/Npix={3 * order + 1}.parquet"
            rows.to_parquet(write("", name), index=False)
    assert series(read(tmp_path / top)) == {"a": [7, 8, 9], "b": [4, 5]}


@pytest.mark.parametrize("pattern", ["kplr*", "tess*"])
def test_real_curves_go_onto_their_cadence(data_dir, pattern):
    (path,) = (data_dir / "raw").glob(pattern)
    with fits.open(path, memmap=False) as file:
        cadence, table = file[1].header["TIMEDEL"], file[1].data
    panel = to_panel(read(path))
    assert panel.step.size == pytest.approx(cadence, rel=1e-3)
    kept = np.isfinite(panel.values[:, 0])
    steps = table["CADENCENO"] - table["CADENCENO"][0]
    assert len(kept) == steps[-1] + 1
    assert kept.mean() > 0.9
    np.testing.assert_array_equal(panel.values[kept, 0], table["PDCSAP_FLUX"][kept[steps]])


def test_astropy_objects_and_lists_of_them():
    times = Time(60000 + np.arange(3) / 48, format="mjd")
    curve = TimeSeries(time=times, data={"flux": [1, 2, 3] * units.Jy}, meta={"OBJECT": "a"})
    table = Table({"mjd": times.mjd, "mag": MaskedColumn([4, 5, 6], mask=[0, 1, 0], dtype=">i4")})
    panel = to_panel([curve, table])
    assert (list(panel.ids), panel.step.size) == (["a", "1"], pytest.approx(1 / 48))
    np.testing.assert_array_equal(panel.values[:, 0], [1, 2, 3, 4, np.nan, 6])
    many = Table({"unique_id": [b"a", b"a", b"b"], "ds": [0, 1, 0], "y": [1.0, 2, 3]})
    assert list(to_panel(many).ids) == ["a", "b"]


@pytest.mark.filterwarnings("ignore")
def test_lightkurve_objects(data_dir):
    lightkurve = pytest.importorskip("lightkurve")
    paths = [*(data_dir / "raw").glob("*.fits*")]
    for path in paths:
        curves = lightkurve.LightCurveCollection([lightkurve.read(path)])
        ours, theirs = to_panel(read(path)), to_panel(curves)
        assert list(ours.ids) == list(theirs.ids)
        assert np.array_equal(
            *(panel.values[np.isfinite(panel.values)] for panel in (ours, theirs))
        )
    assert len(paths) == 2
