"""Format 2 files of every option open, and each method answers as it did when they were saved."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import narrows

HERE = Path(__file__).parent
made = runpy.run_path(str(HERE / "make.py"))
# Format 2 did not have these.
LATER_OPTIONS = {"bounds", "events"}


@pytest.mark.parametrize("name", made["MODELS"])
def test_every_method_gives_the_same_answers(name, tmp_path):
    narrows.load(HERE / f"{name}.narrows").save(tmp_path / "again")
    actual = made["answers"](name, narrows.load(tmp_path / "again"))
    with np.load(HERE / f"{name}.npz") as expected:
        for key, values in expected.items():
            if name == "forecaster-totals" and key.startswith("explain."):
                # A total's row summed its series' medians, and so did not explain its own forecast.
                # Those rows are exempt, but for `RIB`, which must be what `predict` gave.
                is_series = np.char.startswith(expected["explain.unique_id"], "item")
                if key == "explain.RIB":
                    values = np.where(is_series, values, expected["predict.RIB"])
                elif values.dtype.kind == "f":
                    values = values[is_series]
                    actual[key] = actual[key][is_series]
            if key == "locate.reason":
                # The old words were often false. Each alert still has some, and nothing else has.
                np.testing.assert_array_equal(actual[key] == "", values == "")
            elif values.dtype.kind != "f":
                np.testing.assert_array_equal(actual[key], values, err_msg=key)
            elif name.startswith("forecaster") and made["data_of"](name)[1] is not None:
                # Paths of counts are rounded, so another processor may move a few by one.
                np.testing.assert_allclose(actual[key], values, 0, 1.01, err_msg=key)
                assert (~np.isclose(actual[key], values, 1e-3, 1e-2)).sum() <= len(values) // 20
            elif key == "magnification":  # These are far below any fixed tolerance.
                np.testing.assert_allclose(actual[key], values, 1e-3, err_msg=key)
            else:
                tolerance = 0.1 if "novelty" in key else 1e-2
                np.testing.assert_allclose(actual[key], values, 1e-3, tolerance, err_msg=key)


@pytest.mark.parametrize("name", [name for name in made["MODELS"] if name.startswith("forecaster")])
def test_incidents_are_judged_by_todays_rules(name):
    model = narrows.load(HERE / f"{name}.narrows")
    faulty = made["data_of"](name)[0].copy()
    if isinstance(faulty, np.ndarray):
        faulty.flat[90] += 10_000
    else:
        faulty.loc[faulty.index[90], model.target_col] += 10_000
    worst = model.anomalies(faulty).iloc[0]
    assert worst.kind == "spike"
    assert worst.excess == pytest.approx(10_000, rel=0.02)


@pytest.mark.parametrize("period", [2.4, 3])
def test_an_old_map_says_near_which_period_the_amplitude_differs(period):
    data, _ = made["data_of"]("map-windows")
    data = data.assign(y=data["y"] + 0.7 * np.sin(2 * np.pi * np.arange(len(data)) / period))
    reasons = narrows.load(HERE / "map-windows.narrows").locate(data)["reason"]
    found = reasons.str.extract(r"^(\S+) times the usual amplitude near a period of (\S+) steps")
    ratios, periods = found.astype(float).to_numpy().T
    assert np.mean((ratios > 2) & (np.abs(periods / period - 1) < 0.15)) > 0.9


@pytest.mark.parametrize("estimator", [narrows.SeriesMap, narrows.Forecaster])
def test_some_file_sets_each_option(estimator):
    models = [narrows.load(path) for path in HERE.glob("*.narrows")]
    unused = [
        option
        for option, default in estimator().get_params().items()
        if option not in LATER_OPTIONS
        and all(getattr(model, option) == default for model in models if type(model) is estimator)
    ]
    assert unused == []
