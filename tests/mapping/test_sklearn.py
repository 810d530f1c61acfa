"""The map as scikit-learn sees it."""

import numpy as np
import pytest
from scipy.sparse import issparse
from sklearn import config_context
from sklearn.utils import get_tags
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


@pytest.mark.filterwarnings("ignore::narrows.NarrowsWarning")
@parametrize_with_checks(
    [LongRows(n_steps=2, n_units=4, random_state=0)],
    expected_failed_checks=lambda _: NOT_APPLICABLE,
)
def test_estimator_checks(estimator, check):
    check(estimator)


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
