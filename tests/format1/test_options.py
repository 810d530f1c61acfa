"""Format 1 files of every option open, and each method answers as it did then."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import narrows

HERE = Path(__file__).parent
made = runpy.run_path(str(HERE / "make_options.py"))


@pytest.mark.parametrize("saved_again", [False, True])
@pytest.mark.parametrize("name", [*made["MODELS"], *made["EARLIER"]])
def test_every_method_gives_the_same_answers(name, saved_again, tmp_path):
    model = narrows.load(made["path_of"](name))
    if saved_again:
        model.save(tmp_path / "again")
        model = narrows.load(tmp_path / "again")
    actual = made["answers"](name, model)
    with np.load(HERE / "options" / f"{name}.npz") as expected:
        for key, values in expected.items():
            if values.dtype.kind != "f":
                np.testing.assert_array_equal(actual[key], values, err_msg=key)
            else:
                tolerance = 0.1 if "novelty" in key else 1e-2 if "paper" in name else 1e-3
                np.testing.assert_allclose(actual[key], values, 1e-4, tolerance, err_msg=key)
