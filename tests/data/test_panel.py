"""Frames and arrays become the same panel, and come back as they came."""

import datetime
from contextlib import nullcontext

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from narrows.data import InputError, NarrowsWarning, Schema, future_covariates, to_panel
from narrows.persistence import pack_ids, pack_panel, unpack_ids, unpack_panel
from narrows.ragged import stable_order

IDS = ["007", "07", "7", "NA", "1234567890123456789", "1234567890123456788"]


@pytest.fixture
def frame():
    return make_frame()


def make_frame():
    rng = np.random.default_rng(0)
    parts = [
        pd.DataFrame({"unique_id": name, "ds": pd.date_range("2020", periods=n), "kind": n % 2})
        for n, name in enumerate(IDS, start=8)
    ]
    table = pd.concat(parts, ignore_index=True)
    shop = rng.choice(["open", "shut"], len(table))
    return table.assign(y=rng.normal(size=len(table)), price=rng.random(len(table)), shop=shop)


def as_long(panel):
    series, positions = panel.rows()
    columns = {"y": panel.values[:, 0], **{k: np.asarray(v) for k, v in panel.covariates.items()}}
    table = panel.table(series, {**columns, "kind": panel.static["kind"].array[series]}, positions)
    return table.sort_values(["unique_id", "ds"], ignore_index=True)


@given(seed=st.integers(0, 999), repeats=st.integers(0, 9))
def test_order_and_identical_repeats_do_not_matter(seed, repeats):
    frame, schema = make_frame(), Schema(future_cols=["price", "shop"])
    mixed = pd.concat([frame, frame.sample(repeats, random_state=seed)])
    mixed = mixed.sample(frac=1, random_state=seed)
    before = mixed.copy()
    with pytest.warns(NarrowsWarning, match=f"{repeats} rows") if repeats else nullcontext():
        panel = to_panel(mixed, schema)
    expected = frame.sort_values(["unique_id", "ds"], ignore_index=True)
    pd.testing.assert_frame_equal(as_long(panel), expected, check_like=True)
    assert list(panel.ids) == list(mixed["unique_id"].unique())
    pd.testing.assert_frame_equal(mixed, before)


@pytest.mark.parametrize("largest", [3, 2**40, 2**62])
def test_stable_order_is_the_stable_argsort(largest):
    keys = np.random.default_rng(0).integers(0, largest, 300).repeat(2)
    np.testing.assert_array_equal(stable_order(keys), np.argsort(keys, kind="stable"))


def test_rows_in_time_order_across_series(frame):
    panel = to_panel(frame.sort_values("ds", kind="stable"))
    np.testing.assert_array_equal(panel.values[:, 0], frame["y"])


def test_different_rows_at_one_time_are_named(frame):
    with pytest.raises(InputError, match="'07' at 2020-01-03"):
        to_panel(pd.concat([frame, frame.iloc[[10]].assign(y=5.0)]))


def test_blanks_and_infinities_are_missing(frame):
    frame["y"] = frame["y"].astype("Float64")
    frame.loc[[2, 5, 7], "y"] = [pd.NA, np.inf, pd.NA]
    panel = to_panel(frame.reindex(range(len(frame) + 2)))
    assert list(np.flatnonzero(np.isnan(panel.values))) == [2, 5, 7]
    assert panel.lengths[0] == 8


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda f: f.drop(columns="y"), "no column 'y'.*target_col="),
        (lambda f: f.rename(columns={"ds": "when"}), "no column 'ds'.*time_col="),
        (lambda f: f.rename(columns={"unique_id": "id"}), "id_col="),
        (lambda f: f.assign(y=f["y"].astype(object).mask(f.index == 3, "high")), "'high' in row 3"),
        (lambda f: f.assign(ds=f["ds"].mask(f.index == 4)), "Row 4 has no 'ds'"),
        (lambda f: f.assign(ds=f["ds"].dt.strftime("%d/%m/%Y")), "to_datetime"),
        (lambda f: f.iloc[:0], "no rows"),
        (lambda f: "curves.csv", "narrows.read"),
        (lambda f: np.ones((2, 20), complex), "real numbers"),
        (lambda f: [np.ones((2, 20)), np.ones((3, 20))], "Series 1"),
    ],
)
def test_bad_input_is_explained(frame, spoil, message):
    with pytest.raises(InputError, match=message):
        to_panel(spoil(frame))


@pytest.mark.parametrize("time", [pl.Date, pl.Datetime("ms"), pl.Datetime("ns", "Asia/Tokyo")])
def test_polars_comes_back_with_its_types(frame, time):
    source = (
        pl.from_pandas(frame).with_columns(pl.col("ds").cast(time)).select("unique_id", "ds", "y")
    )
    panel = to_panel(source.lazy())
    series, positions = panel.rows()
    back = panel.frame(series, {"y": panel.values[:, 0]}, positions)
    assert back.schema == source.schema
    assert back.equals(source)


@pytest.mark.parametrize("kind", [pl.Categorical, pl.Enum(["unused", *IDS[::-1]]), pl.String])
def test_polars_ids_come_back_with_their_type(frame, kind):
    source = pl.from_pandas(frame).cast({"unique_id": kind})
    panel = unpack_panel(*pack_panel(to_panel(source)))
    assert panel.frame([2, 0], {})["unique_id"].dtype == source["unique_id"].dtype
    assert list(panel.frame([2, 0], {})["unique_id"]) == [IDS[2], IDS[0]]


@pytest.mark.parametrize("ordered", [False, True])
def test_categorical_ids_come_back_with_their_categories(frame, ordered):
    kind = pd.CategoricalDtype(["unused", *IDS[::-1]], ordered)
    panel = unpack_panel(*pack_panel(to_panel(frame.astype({"unique_id": kind}))))
    assert panel.frame([2, 0], {})["unique_id"].dtype == kind


@pytest.mark.parametrize(("index", "freq"), [(pd.date_range, "MS"), (pd.period_range, "M")])
def test_a_dated_pandas_series_keeps_its_dates(index, freq):
    panel = to_panel(pd.Series([1, 2, 3], index("2020", periods=3, freq=freq)))
    assert panel.stamps(0, 3)[0] == pd.Timestamp("2020-04-01")


@pytest.mark.parametrize("dtype", [">f8", "<f4", ">i2", "u1", "f2", object])
def test_arrays_of_any_type_and_layout(dtype):
    block = np.arange(120).reshape(2, 3, 20)
    for given_as in (block.astype(dtype), np.asfortranarray(block.astype(dtype)), list(block)):
        np.testing.assert_array_equal(to_panel(given_as).values[20:], block[1].T)


def test_masks_are_missing_and_padding_is_not_data():
    block = np.ma.masked_array(np.ones((3, 20), int), False)
    block[0, 5] = block[0, 15:] = block[2] = np.ma.masked
    for given_as in (block, list(block), block.astype(float).filled(np.nan)):
        panel = to_panel(given_as)
        assert list(panel.lengths) == [15, 20, 0]
        assert list(np.flatnonzero(np.isnan(panel.values))) == [5]


@pytest.mark.parametrize("shape", [(200, 5), (10, 100, 3)])
def test_an_implausible_shape_is_pointed_out(shape):
    with pytest.warns(NarrowsWarning, match="transpose"):
        to_panel(np.ones(shape))


def test_a_panel_cannot_write_to_the_callers_array():
    block = np.ones((2, 20))
    assert not to_panel(block).values.flags.writeable
    assert block.flags.writeable


def test_keys_depend_on_the_id_alone(frame):
    keys = to_panel(frame).keys()
    assert len(np.unique(keys, axis=0)) == len(IDS)
    alone = frame[frame["unique_id"] == "7"].assign(unique_id=7)
    np.testing.assert_array_equal(to_panel(alone).keys(), keys[[2]])


@pytest.mark.parametrize(
    "ids",
    [IDS, [2**63 - 1, 2**63 - 2], [2**64 - 1], [0.1], [1, "1"], [datetime.datetime(2020, 1, 1)]],
)
def test_ids_pack_exactly(ids):
    pd.testing.assert_index_equal(unpack_ids(pack_ids(pd.Index(ids))), pd.Index(ids))


def test_a_panel_packs_whole(frame):
    panel = to_panel(frame.drop(3), Schema(past_cols=["price", "shop"], static_cols="kind"))
    pd.testing.assert_frame_equal(as_long(unpack_panel(*pack_panel(panel))), as_long(panel))


def test_future_covariates_join_by_id_and_time(frame):
    ahead = frame.groupby("unique_id").tail(3)
    panel = to_panel(frame.drop(ahead.index), Schema(future_cols=["price", "shop"]))
    shuffled = frame.drop(columns="y").sample(frac=1, random_state=0)
    for X_df in (shuffled, pl.from_pandas(shuffled).with_columns(pl.col("ds").cast(pl.Date))):
        future = future_covariates(panel, X_df, ["price", "shop"], 3)
        for name in ("price", "shop"):
            assert list(future[name].ravel()) == list(ahead[name])
    with pytest.raises(InputError, match="'007' at 2020-01-09"):
        future_covariates(panel, shuffled, ["price"], 4)
    with pytest.raises(InputError, match="'NA'"):
        future_covariates(panel, shuffled[shuffled["unique_id"] != "NA"], ["price"], 3)


def test_future_covariates_without_ids_serve_every_series(frame):
    panel = to_panel(frame, Schema(future_cols="price"))
    calendar = pd.DataFrame({"ds": pd.date_range("2020", periods=30), "price": np.arange(30)})
    assert list(future_covariates(panel, calendar, ["price"], 2)["price"][:, 0]) == list(
        panel.lengths
    )
