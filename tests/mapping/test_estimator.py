"""What a place may and may not depend on, and how the estimator meets bad input."""

import json
import pickle
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_info

from narrows import InputError, NarrowsWarning, SeriesMap
from narrows.mapping.analysis import Overlap
from narrows.mapping.embedding import Projection
from narrows.mapping.reservoir import _moments


def test_fit_transform_is_fit_then_transform(quick, ringing):
    model = quick(max_train=20, n_components=3)
    z = model.fit_transform(ringing())
    assert z.shape == (60, 3)
    np.testing.assert_allclose(model.transform(ringing()), z, atol=1e-6)
    assert not np.allclose(
        quick(max_train=20, n_components=3, random_state=1).fit_transform(ringing()), z
    )


def test_a_fit_ignores_order_ids_and_threads(quick, ringing, long_frame):
    block, order = ringing(500), np.random.default_rng(0).permutation(500)
    z = quick(max_train=300, n_jobs=1).fit_transform(block)
    shuffled = quick(max_train=300, n_jobs=3).fit(long_frame(block[order]))
    np.testing.assert_allclose(shuffled.embedding_, z[order], atol=1e-6)


def test_a_fit_ignores_units(fitted, ringing):
    factors = np.resize([1e-9, 1, 1e9, 1e200, 1e-200], (60, 1))
    z = SeriesMap(random_state=0).fit_transform((ringing() + 5) * factors)
    np.testing.assert_allclose(z, fitted.embedding_, atol=1e-3)


@given(st.lists(st.integers(16, 700), min_size=1, max_size=5), st.integers(0, 40))
def test_a_place_ignores_company_and_padding(fitted, ringing, lengths, padding):
    series = [ringing(1, length, seed=length)[0] for length in lengths]
    padded = np.pad(series[-1], padding, constant_values=np.nan)
    columns = ["z1", "z2", "novelty"]
    together, alone = fitted.locate(series)[columns], fitted.locate([padded])[columns]
    np.testing.assert_allclose(alone, together[-1:], atol=1e-4)


def test_unusable_series_get_a_status_and_one_warning(quick, ringing):
    spike, alternate = np.eye(40)[20], np.resize([1, np.nan, 2, np.nan], 100)
    odd = [[], [np.nan] * 50, [1], [1, 2], [1, 2, 3, 5], alternate, [7] * 40, [0.3, 0.1 + 0.2] * 20]
    series = [*odd, spike, np.arange(40), *ringing(20)]
    with pytest.warns(NarrowsWarning, match="8 of 30 series") as caught:
        model = quick().fit(series)
    assert [warning.filename for warning in caught] == [__file__]
    with pytest.warns(NarrowsWarning):
        table, near = model.locate(series), model.neighbors(series, k=30)
    assert (
        table["status"].tolist()
        == ["empty"] * 2 + ["too short"] * 4 + ["constant"] * 2 + ["ok"] * 22
    )
    assert table[["z1", "z2", "novelty"]].isna().sum(axis=1).tolist() == [3] * 8 + [0] * 22
    assert set(near["unique_id"]) == set(near["neighbor_id"]) == set(range(8, 30))
    np.testing.assert_array_equal(model.embedding_[8:], quick().fit_transform(series[8:]))


def test_data_with_nothing_usable_can_be_placed_but_not_fitted(fitted, quick):
    flat = np.ones((2, 50))
    with pytest.warns(NarrowsWarning):
        results = fitted.transform(flat), fitted.encode(flat), fitted.neighbors(flat)
    assert np.isnan(results[0]).all()
    assert np.isnan(results[1]).all()
    assert results[2].empty
    with pytest.raises(InputError, match=r"2 constant.*window="):
        quick().fit(flat)


WAVE = np.sin(np.arange(400) / 3)
DEGENERATE = {
    "two": [WAVE, WAVE**3],
    "copies": [WAVE] * 8,
    "mostly copies": [WAVE] * 8 + [WAVE**3],
    "lines": [np.arange(400) * slope for slope in (1, 2, -1)],
    "spikes": list(np.eye(400)[[0, 250, 399]]),
    "flat channel": [np.stack([WAVE**power, np.zeros(400)]) for power in (1, 2, 3)],
}


@pytest.mark.parametrize("preset", [SeriesMap, SeriesMap.paper])
@pytest.mark.parametrize("series", DEGENERATE.values(), ids=DEGENERATE)
def test_degenerate_collections_give_finite_results(preset, series, ringing):
    model = preset(n_units=16, n_steps=30, random_state=0).fit(series)
    stranger = ringing(len(np.atleast_2d(series[0])), 400)
    table, z = model.locate([np.atleast_2d(series[0]), stranger]), model.embedding_
    for result in (table[["z1", "z2"]], model.inverse_transform(z, 50), model.magnification(z)):
        assert np.isfinite(result).all(axis=None)
    assert table["novelty"].between(0, 100).all()
    assert 0 <= model.quality_ <= 1


def test_memory_follows_the_data_and_lengths_compile_nothing(fitted, ringing):
    compiled = len(_moments._accumulate.signatures)
    series = [ringing(1, 300_000)[0], *(ringing(1, 20 + i)[0] for i in range(200))]
    tracemalloc.start()
    z = fitted.transform(series)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.isfinite(z).all()
    assert peak < 20 * sum(y.nbytes for y in series)
    assert len(_moments._accumulate.signatures) == compiled


@pytest.mark.slow
def test_many_channels_do_not_crowd_series_out_of_training(quick):
    model = quick(n_steps=1).fit(np.random.default_rng(0).standard_normal((90, 64, 520)))
    assert len(model.map_.index.sample) == 90


def test_memory_does_not_grow_as_the_square_of_the_features():
    encodings = np.random.default_rng(0).standard_normal((20, 10_000), dtype=np.float32)
    tracemalloc.start()
    Projection.fit(encodings, Overlap.none(20))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40 * encodings.nbytes


def test_pipeline_clone_and_pickle(ringing):
    pipeline = clone(make_pipeline(SeriesMap(n_steps=200, random_state=0), KNeighborsClassifier()))
    pipeline = pickle.loads(pickle.dumps(pipeline.fit(ringing(), np.arange(60) % 3)))
    assert pipeline.score(list(ringing(seed=1)), np.arange(60) % 3) == 1
    assert list(pipeline[0].set_output(transform="pandas").transform(ringing(2))) == ["z1", "z2"]
    assert clone(SeriesMap.paper()).get_params() == SeriesMap.paper().get_params()
    with pytest.raises(NotFittedError):
        clone(pipeline[0]).transform(ringing())


def test_threads_share_a_model_and_leave_blas_as_it_was(fitted, ringing):
    before, blocks = threadpool_info(), [ringing(200, seed=seed) for seed in range(6)]
    with ThreadPoolExecutor(3) as pool:
        tables = list(pool.map(fitted.locate, blocks))
    assert all(a.equals(b) for a, b in zip(tables, map(fitted.locate, blocks), strict=True))
    assert threadpool_info() == before


SCRIPT = """
import json, multiprocessing, sys, numpy, narrows
block = numpy.random.default_rng(0).standard_normal((400, 300))
model = narrows.SeriesMap(n_steps=30, random_state=0).fit(block)
with multiprocessing.get_context("fork").Pool(2) as pool:
    z = pool.map(model.transform, [block, block])[1]
print(json.dumps([z.tolist(), "jax" in sys.modules]))
"""


@pytest.mark.slow
def test_another_process_agrees_and_can_fork(quick, tmp_path):
    line = [sys.executable, "-c", SCRIPT]
    done = subprocess.run(line, capture_output=True, check=True, timeout=300, cwd=tmp_path)
    z, loaded_jax = json.loads(done.stdout)
    block = np.random.default_rng(0).standard_normal((400, 300))
    np.testing.assert_allclose(z, quick().fit_transform(block), atol=1e-6)
    assert (loaded_jax, done.stderr, list(tmp_path.iterdir())) == (False, b"", [])


@pytest.mark.parametrize(
    "options",
    [
        {"n_components": 0},
        {"window": 3},
        {"stride": 5},
        {"scale": "raw"},
        {"horizons": ()},
        {"views": "ranks"},
        {"n_units": 10**9},
        {"ridge": float("nan")},
        {"objective": ["log"]},
        {"random_state": -1},
    ],
    ids=str,
)
def test_bad_options_are_named(options, ringing):
    with pytest.raises(InputError, match=next(iter(options))):
        SeriesMap(**options).fit(ringing())


@pytest.mark.parametrize(
    ("method", "arguments", "message"),
    [
        ("transform", [np.ones((2, 3, 50))], "1 channel"),
        ("neighbors", [np.eye(50), 0], "k must"),
        ("inverse_transform", [[[0, 0, 0]]], r"\(places, 2\)"),
        ("inverse_transform", [[[0, np.nan]]], "not finite"),
        ("inverse_transform", [np.zeros((1_000, 2)), 10**8], "limit"),
        ("magnification", ["here"], "numbers"),
    ],
)
def test_bad_calls_are_explained(fitted, method, arguments, message):
    with pytest.raises(InputError, match=message):
        getattr(fitted, method)(*arguments)
