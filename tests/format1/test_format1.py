"""Files saved in format 1 open, and give what they gave then."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import narrows

HERE = Path(__file__).parent
results = runpy.run_path(str(HERE / "make.py"))["results"]

# In map units, or in those of the series, whose noise is 1.
TOLERANCES = {
    "map": 1e-3,
    "map-paper": 1e-3,
    "forecaster": 1e-3,
    "forecaster-joint": 1e-3,
    "forecaster-paper": 1e-2,
}


@pytest.mark.parametrize("saved_again", [False, True])
@pytest.mark.parametrize("name", TOLERANCES)
def test_a_saved_model_gives_the_same_results(name, saved_again, tmp_path):
    model = narrows.load(HERE / f"{name}.narrows")
    if saved_again:
        model.save(tmp_path / "again")
        model = narrows.load(tmp_path / "again")
    actual = results(model, pd.read_parquet(HERE / "data.parquet"))
    expected = pd.read_parquet(HERE / f"{name}.parquet")
    assert list(actual) == list(expected)
    for column, values in expected.items():
        if values.dtype.kind != "f":
            assert list(actual[column]) == list(values)
        else:
            tolerance = 0.1 if column == "novelty" else TOLERANCES[name]
            np.testing.assert_allclose(actual[column], values, rtol=0, atol=tolerance)
