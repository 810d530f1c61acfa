"""The estimator's contract: options, frames, files, threads and processes."""

import multiprocessing
import pickle
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from utilsforecast import losses
from utilsforecast.evaluation import evaluate
from utilsforecast.plotting import plot_series

import narrows
from narrows import Forecaster, InputError, persistence
from narrows.persistence._container import Stored, write_container


def test_the_preset_is_only_arguments():
    preset = Forecaster.paper(beta=0.2, joint=True)
    assert type(preset) is Forecaster
    assert clone(preset).get_params() == preset.get_params() | {"beta": 0.2, "lags": False}
    with pytest.raises(NotFittedError):
        preset.predict(1)


def test_frames_have_the_promised_columns(fitted, seasonal):
    bounds = ["RIB-lo-95", "RIB-lo-80", "RIB-hi-80", "RIB-hi-95"]
    assert list(fitted.predict(3, level=[95, 80])) == ["unique_id", "ds", "RIB", *bounds]
    assert list(fitted.simulate(3, 2)) == ["unique_id", "ds", "sample_id", "RIB"]
    assert fitted.predict().ds.tolist() == list(range(150, 162)) * 60
    polars = fitted.predict(3, df=pl.from_pandas(seasonal))
    np.testing.assert_array_equal(polars.get_column("RIB"), fitted.predict(3).RIB)


def test_utilsforecast_scores_and_plots_our_frames(fitted, seasonal):
    past, truth = seasonal[seasonal.ds < 138], seasonal[seasonal.ds >= 138]
    forecast = fitted.predict(12, df=past, level=[80])
    scores = evaluate(
        truth.merge(forecast), [losses.mae, losses.coverage], level=[80], agg_fn="mean"
    )
    assert scores.RIB[0] == pytest.approx(np.abs(forecast.RIB - truth.y.to_numpy()).mean())
    assert 0.7 < scores.RIB[1] < 0.9
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        figure = plot_series(past, forecast, level=[80], max_ids=2)
    assert len(figure.axes[0].collections) == 1


@pytest.mark.parametrize(
    "options",
    [
        {"beta": -1},
        {"beta": np.nan},
        {"hidden_size": 0},
        {"window": 10**9},
        {"max_steps": 2.5},
        {"output": "normal"},
        {"season_length": "daily"},
        {"season_length": (2, 3, 4)},
        {"random_state": -1},
    ],
)
def test_bad_options_are_named(seasonal, options):
    with pytest.raises(InputError, match=next(iter(options))):
        Forecaster(**options).fit(seasonal)


def test_bad_requests_are_refused(fitted):
    for call, message in [
        (lambda: fitted.predict(0), "h must"),
        (lambda: fitted.predict(10**12), "h must"),
        (lambda: fitted.predict(2, point="mode"), "point"),
        (lambda: fitted.predict(2, level=[100]), "percentages"),
        (lambda: fitted.simulate(10_000, 10**9), "limit of 500,000,000"),
        (lambda: fitted.predict(2, df=np.ones((2, 3, 50))), "3 channels"),
        (lambda: Forecaster().fit(pd.DataFrame({"y": [np.nan] * 9})), "blank"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


@pytest.mark.parametrize("model", ["fitted", "poster"])
def test_a_file_gives_the_same_output(request, model, seasonal, tmp_path):
    model = request.getfixturevalue(model)
    model.save(tmp_path / "whole")
    model.save(tmp_path / "bare", with_data=False)
    whole, bare = narrows.load(tmp_path / "whole"), narrows.load(tmp_path / "bare")
    expected = model.simulate(14, 2)
    pd.testing.assert_frame_equal(whole.simulate(14, 2), expected)
    pd.testing.assert_frame_equal(bare.simulate(14, 2, df=seasonal), expected)
    pd.testing.assert_frame_equal(whole.status_, model.status_)
    assert whole.get_params() == model.get_params()
    assert b'"s59"' in (tmp_path / "whole").read_bytes()
    assert b'"s59"' not in (tmp_path / "bare").read_bytes()
    with pytest.raises(InputError, match="df="):
        bare.predict(1)


@pytest.mark.parametrize(
    ("part", "name", "value"),
    [
        ("network", "hidden", 10**9),
        ("network", "hidden", 3),
        ("features", "builder", "unheard of"),
        ("columns", "encoder", ["level"]),
        ("columns", "encoder", [f"unknown {i}" for i in range(13)]),
        ("columns", "reference", "last"),
        ("settings", "window", 10**9),
        ("settings", "members", 7),
        ("settings", "cycles", ["moon"]),
        ("settings", "season", 0),
        ("settings", "max_lead", 10**9),
        ("settings", "long_season", 0),
    ],
)
def test_a_file_whose_sizes_do_not_fit_is_refused(fitted, tmp_path, part, name, value):
    fitted.save(tmp_path / "m")
    stored = persistence.read(tmp_path / "m")
    (stored.meta | stored.meta["features"])[part][name] = value
    write_container(tmp_path / "m", Stored.of(stored.kind, stored.meta, stored.arrays))
    with pytest.raises(InputError, match="not a sound model file"):
        narrows.load(tmp_path / "m")


def test_threads_agree_and_leave_the_model_unchanged(fitted, seasonal):
    expected, before = fitted.simulate(14, 5, df=seasonal), pickle.dumps(fitted.model_)
    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(lambda _: fitted.simulate(14, 5, df=seasonal), range(4)):
            pd.testing.assert_frame_equal(found, expected)
    assert pickle.dumps(fitted.model_) == before


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_pool_does_not_hang(fitted):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        found = pool.apply_async(fitted.predict, (3,)).get(timeout=120)
    pd.testing.assert_frame_equal(found, fitted.predict(3))


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.slow
def test_a_fit_in_a_forked_worker_finishes_or_is_refused_at_once(fitted, poster, seasonal):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(clone(fitted).fit, (seasonal,)).get(timeout=120).n_steps_ > 0
        with pytest.raises(InputError, match="spawn"):
            pool.apply_async(clone(poster).fit, (seasonal,)).get(timeout=60)


@pytest.mark.filterwarnings("ignore:.*simple forecast")
@pytest.mark.parametrize("make", [np.random.RandomState, np.random.default_rng])
def test_a_generator_serves_as_the_seed(make, seasonal, tmp_path):
    models = [Forecaster(random_state=make(seed)).fit(seasonal[:30]) for seed in (0, 0, 1)]
    models[0].save(tmp_path / "m")
    paths = [m.simulate(3, 2) for m in (narrows.load(tmp_path / "m"), *models[1:])]
    assert paths[0].equals(paths[1])
    assert not paths[0].equals(paths[2])


@pytest.mark.slow
def test_another_process_forecasts_without_jax_and_fits_the_same(seasonal, tmp_path):
    model = Forecaster(max_steps=10, random_state=1).fit(seasonal, h=12)
    model.save(tmp_path / "m")
    seasonal.to_parquet(tmp_path / "y.parquet")
    script = """
import sys, narrows, pandas, sklearn.base
model = narrows.load("m")
paths = model.simulate(14, 2)
assert "jax" not in sys.modules
again = sklearn.base.clone(model).fit(pandas.read_parquet("y.parquet"), h=12)
pandas.testing.assert_frame_equal(again.simulate(14, 2), paths)
"""
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m", "y.parquet"]
