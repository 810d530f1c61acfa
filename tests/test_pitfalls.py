"""Ordinary input that breaks time-series libraries, through both estimators and from end to end.

Each estimator's own tests cover order, company, units and leakage.
"""

import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import narrows
from narrows import Forecaster, InputError, SeriesMap
from narrows.io import write_table

IDS = ["007", "07", "7", "NA", "=1+1", "</script><b>", "1234567890123456789", "1234567890123456788"]


def collection(times, ids=IDS, seed=0):
    rng = np.random.default_rng(seed)
    values = 50 + rng.normal(size=(len(ids), len(times))).cumsum(axis=1)
    index = pd.MultiIndex.from_product([ids, times], names=["unique_id", "ds"])
    return pd.DataFrame({"y": values.ravel()}, index).reset_index()


def fit_both(frame, **options):
    options["random_state"] = 0
    forecaster = Forecaster(1, max_steps=30, **options).fit(frame, h=3)
    return SeriesMap(n_steps=30, **options).fit(frame), forecaster


@pytest.fixture(scope="module")
def hourly():
    return collection(pd.date_range("2023-10-26", periods=72, freq="h", tz="Europe/Berlin"))


@pytest.fixture(scope="module")
def models(hourly):
    return fit_both(hourly)


def results(models, data):
    return models[0].locate(data), models[1].predict(df=data, level=[80])


def assert_same(actual, expected):
    for one, other in zip(actual, expected, strict=True):
        pd.testing.assert_frame_equal(one, other, check_dtype=False, rtol=1e-5)


pytestmark = pytest.mark.filterwarnings("ignore:.*simple:narrows.NarrowsWarning")


@pytest.mark.parametrize(
    "times",
    [
        pd.date_range("2019-02-28", periods=75, freq="ME"),
        pd.date_range("2019-01-01", periods=75, freq="MS") + pd.Timedelta(days=14),
        pd.date_range("2023-10-26", periods=77, freq="h", tz="Europe/Berlin"),
        pd.date_range("2023-01-14", periods=75, freq="D", tz="Europe/Berlin"),
        pd.bdate_range("2024-01-04", periods=75).delete(20),
    ],
    ids=["month ends", "the 15th", "hours in October", "days in March", "weekdays"],
)
def test_dates_go_on_as_they_came(times, tmp_path):
    frame = collection(times[:-3])
    fit_both(frame)[1].save(tmp_path / "f")
    assert list(narrows.load(tmp_path / "f").predict()["ds"][:3]) == list(times[-3:])


def test_absent_rows_are_blanks(models, hourly):
    absent = hourly.index[30:35]
    blanked = hourly.assign(y=hourly["y"].mask(hourly.index.isin(absent), np.inf))
    assert_same(results(models, hourly.drop(absent)), results(models, blanked))
    assert np.isfinite(results(models, blanked)[1].iloc[:, 2:]).all(axis=None)


def test_another_step_is_refused_until_resampled(models, hourly, tmp_path):
    later = hourly.assign(ds=hourly["ds"] + pd.Timedelta("30min"))
    fine, reopened = pd.concat([hourly, later]), []
    for model, use in zip(models, ("locate", "surprise"), strict=True):
        model.save(tmp_path / "model")
        reopened.append(narrows.load(tmp_path / "model"))
        with pytest.raises(InputError, match=r"1 h.*30 min.*resample="):
            getattr(reopened[-1], use)(fine)
    resampling = [model.set_params(resample="h") for model in reopened]
    assert_same(results(resampling, fine), results(models, hourly))


@pytest.mark.parametrize("unit", ["ms", "us", "ns"])
def test_polars_gives_what_pandas_gives(models, hourly, unit):
    frame = pl.from_pandas(hourly).with_columns(pl.col("ds").dt.cast_time_unit(unit))
    places, forecast = results(models, frame)
    assert forecast.schema["ds"] == frame.schema["ds"]
    assert_same([places.to_pandas(), forecast.to_pandas()], results(models, hourly))


def test_columns_may_have_other_names_and_others_reach_no_model(models, hourly):
    names = {"unique_id": "site", "ds": "when", "y": "load"}
    renamed = hourly.rename(columns=names).assign(y=-1.0, label=np.arange(len(hourly)))
    before = renamed.copy()
    refitted = fit_both(renamed, id_col="site", time_col="when", target_col="load")
    expected = [table.rename(columns=names) for table in results(models, hourly)]
    assert_same(results(refitted, renamed), expected)
    pd.testing.assert_frame_equal(renamed, before)


@settings(max_examples=12)
@given(
    seed=st.integers(0, 999),
    suffix=st.sampled_from([".csv", ".parquet"]),
    power=st.integers(-9, 9),
)
def test_a_trip_through_a_file_changes_nothing(
    models, hourly, tmp_path_factory, seed, suffix, power
):
    frame = collection(hourly["ds"].unique().tz_convert("UTC"), seed=seed)
    frame = frame.assign(y=frame["y"] * 10.0**power).sample(frac=0.95, random_state=seed)
    write_table(frame, path := tmp_path_factory.mktemp("trip") / f"data{suffix}")
    through = results(models, narrows.read(path))
    assert set(through[0]["unique_id"]) == set(IDS)
    assert_same(through, results(models, frame))


def test_the_library_prints_nothing_leaves_nothing_and_changes_no_setting(tmp_path):
    code = """
import os, sys, warnings
import narrows
assert not {"jax", "numba", "numpy"} & set(sys.modules)
import jax, matplotlib, numpy as np, threadpoolctl
estimators = narrows.SeriesMap(n_steps=5), narrows.Forecaster(1, max_steps=5, calibrate=False)
def settings():
    threads = {p["num_threads"] for p in threadpoolctl.threadpool_info()}
    state = np.random.get_state()[1].tolist()
    return dict(os.environ), dict(jax.config.values), dict.copy(matplotlib.rcParams), threads, state
before, series = settings(), np.random.default_rng(0).normal(size=(20, 100))
estimators[0].fit(series).explore(series)
estimators[1].fit(series, h=2).explore()
assert settings() == before
"""
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.stderr, done.stdout, done.returncode) == ("", "", 0)
    assert list(tmp_path.iterdir()) == []
