"""The map as scikit-learn sees it."""

import subprocess
import sys
import warnings

import numpy as np
import pytest
from scipy.sparse import issparse
from sklearn import config_context
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_html_repr, get_tags
from sklearn.utils.estimator_checks import parametrize_with_checks

from narrows import SeriesMap

NOT_APPLICABLE = {
    "check_n_features_in": "A row is a series, and its length is free",
    "check_n_features_in_after_fitting": "A row is a series, and its length is free",
    "check_transformer_general": "It wants rows of another length to be refused",
    "check_fit2d_predict1d": "A flat array is one series",
} | dict.fromkeys(
    [
        "check_complex_data",
        "check_dtype_object",
        "check_estimators_empty_data_messages",
        "check_estimator_sparse_array",
        "check_estimator_sparse_matrix",
        "check_estimator_sparse_tag",
        "check_fit2d_1sample",
    ],
    "The input is refused, but as an InputError that speaks of series",
)


class LongRows(SeriesMap):
    """The checks' rows have two to ten values, too few for a series. Each seeds a longer one."""

    def fit(self, X, y=None):
        return super().fit(lengthened(X))

    def transform(self, X):
        return super().transform(lengthened(X))


def lengthened(X):
    rows = np.asarray(X)
    if issparse(X) or rows.ndim != 2 or rows.dtype.kind not in "iuf" or not rows.size:
        return X
    return np.sin(np.nansum(rows, axis=1, dtype=float)[:, None] * np.arange(40) + 1)


with warnings.catch_warnings():
    warnings.filterwarnings("ignore", ".*does not inherit from `sklearn.base.BaseEstimator`")
    every_check = parametrize_with_checks(
        [LongRows(n_steps=2, n_units=4, random_state=0)],
        expected_failed_checks=lambda _: NOT_APPLICABLE,
    )
    # scikit-learn 1.9.0 gives the cases as a generator, which pytest warns of.
    names, cases = every_check.args
    every_check = pytest.mark.parametrize(names, list(cases), **every_check.kwargs)


@pytest.mark.filterwarnings("ignore::narrows.NarrowsWarning")
@every_check
def test_estimator_checks(estimator, check):
    check(estimator)


def test_a_search_tunes_it_in_a_pipeline_of_polars_frames(quick, ringing):
    pipeline = make_pipeline(quick(), KNeighborsClassifier(1)).set_output(transform="polars")
    search = GridSearchCV(pipeline, {"seriesmap__n_components": [3]}, cv=2, error_score="raise")
    best = search.fit(ringing(12), np.arange(12) % 3).best_estimator_
    assert best[0].transform(ringing(2)).columns == ["z1", "z2", "z3"]
    assert "SeriesMap(n_components=3, n_steps=30, random_state=0)" in repr(best[0])
    assert "SeriesMap" in estimator_html_repr(best)
    with pytest.raises(ValueError, match="Invalid parameter 'n_unit'"):
        best[0].set_params(n_unit=3)


@pytest.mark.slow
def test_a_map_does_not_wait_for_scikit_learn_to_import():
    script = """
import sys, numpy, narrows
y = numpy.random.default_rng(0).standard_normal((9, 50))
narrows.SeriesMap(n_steps=1).fit(y).locate(y)
assert "sklearn" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_tags():
    tags = get_tags(SeriesMap()).input_tags
    assert (tags.allow_nan, tags.three_d_array) == (True, True)


@pytest.mark.parametrize("window", [None, 150])
def test_pandas_output_of_a_long_frame_is_indexed_by_id(quick, ringing, long_frame, window):
    data, model = long_frame(ringing(6)), quick(window=window).set_output(transform="pandas")
    with config_context(transform_output="pandas"):
        by_config = quick(window=window).fit_transform(data)
    for table in (model.fit_transform(data), model.transform(data), by_config):
        assert list(table) == ["z1", "z2"]
        assert list(table.index) == list(model.ids_)
        np.testing.assert_allclose(table, model.embedding_, atol=1e-5)


@pytest.mark.parametrize("make", [np.random.RandomState, np.random.default_rng])
def test_a_random_state_may_be_an_object(quick, ringing, make, tmp_path):
    first, same, other = (quick(random_state=make(seed)).fit(ringing(9)) for seed in (0, 0, 1))
    np.testing.assert_array_equal(first.embedding_, same.embedding_)
    assert not np.allclose(first.embedding_, other.embedding_)
    assert first.inverse_transform([0, 0], 20, make(0)).shape == (1, 20)
    first.save(tmp_path / "m")
