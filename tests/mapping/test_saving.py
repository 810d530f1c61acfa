import numpy as np
import pandas as pd
import pytest

import narrows
from narrows import InputError, SeriesMap, persistence
from narrows.persistence._container import Stored, write_container

MODELS = {
    "default": SeriesMap(),
    "paper": SeriesMap.paper(n_units=20, reservoir="random", metric="raw", objective="l2"),
    "no readouts": SeriesMap(readouts=False, objective="detached", n_clusters=2, timing="aligned"),
    "unusual": SeriesMap(3, window=100, scale="compare", views=[], horizons=(2, 3), hidden=(5,)),
}


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_a_loaded_map_gives_the_same_results(model, ringing, long_frame, tmp_path):
    data = long_frame(ringing(9))
    data = data.assign(ds=pd.to_datetime(data["ds"], unit="h", utc=True), other=data["y"] ** 2)
    model.set_params(n_steps=20, target_col=["y", "other"]).fit(data).save(tmp_path / "m")
    loaded, z = narrows.load(tmp_path / "m"), model.embedding_
    pd.testing.assert_frame_equal(loaded.locate(data), model.locate(data))
    pd.testing.assert_frame_equal(loaded.neighbors(data), model.neighbors(data))
    np.testing.assert_allclose(loaded.inverse_transform(z, 9, 0), model.inverse_transform(z, 9, 0))
    pd.testing.assert_frame_equal(loaded.clusters_, model.clusters_)
    assert (loaded.quality_, loaded.step_) == (model.quality_, model.step_)


def test_without_data_nothing_of_a_series_is_kept(quick, ringing, long_frame, tmp_path):
    data = long_frame(ringing(37), [f"secret{i}" for i in range(37)])
    model = quick(n_lags=8).fit(data)
    model.save(tmp_path / "m", with_data=False)
    assert b"secret" not in (tmp_path / "m").read_bytes()
    assert all(
        array.shape[:1] != (37,) for array in persistence.read(tmp_path / "m").arrays.values()
    )
    loaded = narrows.load(tmp_path / "m")
    np.testing.assert_array_equal(loaded.transform(data), model.transform(data))
    assert loaded.locate(data)["novelty"].isna().all()
    pd.testing.assert_frame_equal(loaded.neighbors(data, among=data), model.neighbors(data))
    assert not hasattr(loaded, "embedding_")
    with pytest.raises(InputError, match="with_data=False"):
        loaded.neighbors(data)


def test_a_file_whose_parts_disagree_is_refused(fitted, tmp_path):
    fitted.save(path := tmp_path / "m")
    stored = persistence.read(path)
    for name, array in stored.arrays.items():
        grown = np.pad(np.atleast_1d(array), [(0, 1)] * max(array.ndim, 1))
        if name != "points.sample":
            write_container(
                path, Stored.of(stored.kind, stored.meta, stored.arrays | {name: grown})
            )
            with pytest.raises(InputError, match="not a sound model file"):
                narrows.load(path)
    for change in [{"n_units": 10**12}, {"n_units": 17}, {"horizons": [1]}, {"n_lags": 1}]:
        meta = stored.meta | {"options": stored.meta["options"] | change}
        write_container(path, Stored.of(stored.kind, meta, stored.arrays))
        with pytest.raises(InputError, match="not a sound model file"):
            narrows.load(path)


def test_options_for_reading_that_were_set_after_the_fit_are_saved(
    quick, ringing, long_frame, tmp_path
):
    data = long_frame(ringing(6))
    model = quick().fit(data.assign(ds=2 * data["ds"]))
    model.set_params(resample=2, target_col="load", n_units=99).save(tmp_path / "m")
    finer = data.rename(columns={"y": "load"})
    loaded = narrows.load(tmp_path / "m")
    pd.testing.assert_frame_equal(loaded.locate(finer), model.locate(finer))
