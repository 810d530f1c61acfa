"""Frames that pass between the map and scikit-learn's own transformers."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import clone, config_context
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import SelectKBest, VarianceThreshold
from sklearn.impute import SimpleImputer
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, StandardScaler

import narrows

FRAMES = {"pandas": pd.DataFrame, "polars": pl.DataFrame}
LABELS = np.arange(12) % 3
INDEXES = {
    "positions": pd.RangeIndex(12),
    "shuffled": pd.Index(np.random.default_rng(0).permutation(12)),
    "names": pd.Index([f"pump {i}" for i in range(12, 0, -1)], name="pump"),
    "repeated": pd.Index([5, 7, 9] * 4),
    "fractions": pd.Index(np.arange(12) / 2),
    "nested": pd.MultiIndex.from_product([["a", "b"], range(6)]),
}


@pytest.fixture(scope="module")
def wide(ringing):
    return pd.DataFrame(ringing(12)[:, :60]).add_prefix("t")


@pytest.mark.parametrize("container", FRAMES)
@pytest.mark.parametrize("everywhere", [False, True], ids=["set_output", "set_config"])
@pytest.mark.parametrize(
    "before",
    [StandardScaler(), MinMaxScaler(), SimpleImputer(), VarianceThreshold(), SelectKBest(k=40)],
    ids=repr,
)
def test_frames_give_the_numbers_that_arrays_give(quick, wide, before, container, everywhere):
    values = wide.to_numpy()
    pipeline = make_pipeline(before, quick())
    expected = clone(pipeline).fit_transform(values, LABELS)
    with config_context(transform_output=container if everywhere else "default"):
        pipeline = clone(pipeline if everywhere else pipeline.set_output(transform=container))
        tables = [pipeline.fit_transform(values, LABELS), pipeline.transform(values)]
    for table in tables:
        assert isinstance(table, FRAMES[container])
        assert list(table.columns) == ["z1", "z2"]
        np.testing.assert_allclose(table.to_numpy(), expected, atol=1e-4)


@pytest.mark.parametrize("index", INDEXES.values(), ids=INDEXES)
def test_a_column_transformer_keeps_each_row_with_its_own(quick, wide, index):
    data = wide.assign(age=np.arange(12), site="north").set_axis(index)
    parts = [("map", quick(), list(wide)), ("rest", "passthrough", ["age"])]
    columns = ColumnTransformer(parts).set_output(transform="pandas")
    expected = np.column_stack([quick().fit_transform(wide.to_numpy()), np.arange(12)])
    for table, rows in [
        (columns.fit_transform(data), slice(None)),
        (columns.transform(data.iloc[::-2]), slice(None, None, -2)),
    ]:
        assert list(table) == ["map__z1", "map__z2", "rest__age"]
        pd.testing.assert_index_equal(table.index, index[rows])
        np.testing.assert_allclose(table, expected[rows], atol=1e-4)


@pytest.mark.parametrize("container", ["default", "pandas", "polars"])
@pytest.mark.parametrize("library", FRAMES)
@pytest.mark.slow
def test_unions_and_cross_validation_take_frames(quick, wide, library, container):
    data = FRAMES[library](wide)
    columns = ColumnTransformer([("map", quick(), list(wide))])
    pipeline = make_pipeline(make_union(columns, quick(n_components=3)), KNeighborsClassifier(1))
    expected = cross_val_score(pipeline, wide, LABELS, cv=2, error_score="raise")
    pipeline.set_output(transform=container)
    assert (cross_val_score(pipeline, data, LABELS, cv=2, error_score="raise") == expected).all()
    assert pipeline.fit(data, LABELS)[0].transform(data).shape == (12, 5)


@pytest.mark.parametrize("container", FRAMES)
def test_a_long_frame_passes_through_a_pipeline(quick, wide, long_frame, container):
    data = long_frame(wide.to_numpy())
    scaled = ColumnTransformer(
        [("scale", StandardScaler(), ["y"])],
        remainder="passthrough",
        verbose_feature_names_out=False,
    )
    pipeline = make_pipeline(FunctionTransformer(), scaled, quick(), StandardScaler())
    table = pipeline.set_output(transform=container).fit_transform(FRAMES[container](data))
    expected = StandardScaler().fit_transform(quick().fit_transform(data))
    np.testing.assert_allclose(table.to_numpy(), expected, atol=1e-3)


def test_a_wide_frames_index_names_its_series(quick, wide, tmp_path):
    data = wide.set_axis(INDEXES["names"]).astype("Float64")
    data.iloc[0, 20] = pd.NA
    quick().fit(data).save(tmp_path / "map")
    model = narrows.load(tmp_path / "map")
    assert list(model.ids_) == list(model.locate(data)["unique_id"]) == list(data.index)
    neighbors = model.neighbors(data[3:], k=2)
    assert (neighbors["unique_id"] != neighbors["neighbor_id"]).all()
    labels = model.classify(data, {"pump 1": "worn", "pump 12": "new"})["label"]
    assert list(labels.iloc[[0, -1]]) == ["new", "worn"]


def test_windows_of_a_wide_frame_carry_their_rows_label(quick, wide):
    model = quick(window=30, stride=30).set_output(transform="pandas")
    index = INDEXES["repeated"]
    assert list(model.fit_transform(wide.set_axis(index)).index) == list(index.repeat(2))


@pytest.mark.parametrize(
    ("change", "options"),
    [
        (lambda frame: frame.iloc[:, :3], {}),
        (lambda frame: frame.assign(unique_id=1), {}),
        (lambda frame: frame.assign(ds=range(12)), {}),
        (lambda frame: frame.assign(site="north"), {}),
        (lambda frame: frame.rename_axis("ds"), {}),
        (lambda frame: frame.set_axis(pd.date_range("2024", periods=12)), {}),
        (lambda frame: frame, {"target_col": "misspelt"}),
    ],
)
def test_a_frame_that_may_be_long_is_not_taken_for_a_wide_one(quick, wide, change, options):
    with pytest.raises(narrows.InputError, match="no column"):
        quick(**options).fit(change(wide))


def test_a_clone_keeps_the_container_and_nothing_learned(quick, wide):
    copy = clone(quick().set_output(transform="pandas").fit(wide))
    assert not hasattr(copy, "map_")
    assert isinstance(copy.set_output(transform=None).fit_transform(wide), pd.DataFrame)
    with config_context(transform_output="polars"):
        assert isinstance(copy.set_output(transform="default").transform(wide), np.ndarray)


@pytest.mark.parametrize("library", FRAMES)
def test_the_fitted_columns_are_read_in_their_fitted_order(quick, wide, library, tmp_path):
    model = quick().fit(FRAMES[library](wide))
    model.save(tmp_path / "m")
    expected = model.transform(wide)
    for seed in range(3):
        shuffled = wide.sample(frac=1, axis=1, random_state=seed)
        for one in (model, narrows.load(tmp_path / "m")):
            np.testing.assert_array_equal(one.transform(FRAMES[library](shuffled)), expected)
        assert not np.allclose(model.transform(shuffled.to_numpy()), expected)


@pytest.mark.parametrize("names", [str, int])
def test_other_columns_are_refused_but_other_lengths_are_not(quick, wide, long_frame, names):
    data = wide.set_axis([names(step) for step in range(60)], axis=1)
    model = quick().fit(data)
    np.testing.assert_array_equal(model.transform(data.iloc[:, ::-1]), model.transform(data))
    with pytest.raises(narrows.InputError, match="also has 'label'"):
        model.locate(data.assign(label=LABELS))
    with pytest.raises(narrows.InputError, match="lacks '50'"):
        model.transform(data.iloc[:, :50].rename(columns=str))
    shorter = wide.to_numpy()[:, :50]
    for form in (pd.DataFrame, long_frame):
        np.testing.assert_allclose(model.transform(form(shorter)), model.transform(shorter))
