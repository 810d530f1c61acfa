"""Labels and regimes from Dask frames."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import narrows
from narrows import NarrowsWarning
from narrows.distributed import classify, segment


@pytest.mark.parametrize("prefix", ["", "new "], ids=["in the frame", "fitted"])
def test_labels_reach_every_partition(series_map, curves, prefix, tmp_path):
    frame = dd.from_pandas(curves.assign(unique_id=prefix + curves["unique_id"]), npartitions=4)
    with pytest.warns(NarrowsWarning):
        classify(series_map, frame, {"000": 10, "001": 11}).to_parquet(tmp_path / "out")
    table = pd.read_parquet(tmp_path / "out").sort_values("unique_id")
    assert table["label"].tolist() == [10, 11] * 30 + [pd.NA]


def test_regimes_are_those_of_one_process(assert_same):
    y = np.random.default_rng(0).standard_normal((5, 900)) + np.repeat([0, 3, 0], 300)
    times = np.tile(pd.date_range("2024", periods=900, freq="h"), 5)
    table = pd.DataFrame({"pump": np.arange(5).repeat(900), "ds": times, "y": y.ravel()})
    found = segment(dd.from_pandas(table, npartitions=3), id_col="pump").compute()
    expected = narrows.segment(table, id_col="pump")
    assert len(expected) == 15
    assert_same(*(one.rename(columns={"pump": "unique_id"}) for one in (found, expected)))
