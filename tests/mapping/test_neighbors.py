"""Neighbours, novelty, quality and windows."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.manifold import trustworthiness

from narrows import InputError, NarrowsWarning, SeriesMap


@pytest.mark.parametrize(
    "options",
    [{}, {"metric": "whitened"}, SeriesMap.paper(n_units=20, n_steps=5).get_params()],
    ids=["default", "whitened", "paper"],
)
def test_neighbors_are_the_nearest_encodings(options, quick, ringing, long_frame):
    fitted, new = quick(**options).fit(long_frame(ringing())), ringing(7, seed=1)
    distances = cdist(fitted.encode(new), fitted.encode(ringing()))
    table = fitted.neighbors(new, k=4)
    assert list(table) == ["unique_id", "rank", "neighbor_id", "distance"]
    assert table["rank"].tolist() == [1, 2, 3, 4] * 7
    assert table["neighbor_id"].tolist() == [f"s{i}" for i in distances.argsort()[:, :4].ravel()]
    np.testing.assert_allclose(table["distance"], np.sort(distances)[:, :4].ravel(), rtol=1e-5)


def test_a_series_is_not_its_own_neighbor_but_its_copy_is(quick, ringing, long_frame):
    block = ringing(12)[[*range(12), 0]]
    for data, copy in [(long_frame(block), ["s12", "s0"]), (block, [12, 0])]:
        table = quick().fit(data).neighbors(data, k=100)
        assert len(table) == 13 * 12
        assert (table["unique_id"] != table["neighbor_id"]).all()
        assert table.query("distance < 1e-4")["neighbor_id"].tolist() == copy


def test_identity_goes_by_contents_and_not_by_id_alone(fitted, ringing, long_frame):
    newer = fitted.neighbors(long_frame(ringing(1, seed=1)), k=100)
    assert "s0" in newer["neighbor_id"].tolist()
    assert "s5" not in fitted.neighbors(ringing()[5:6], k=100)["neighbor_id"].tolist()


def test_neighbors_among_other_data(fitted, ringing, long_frame):
    others = long_frame(ringing(3, seed=2), ids=["low", "middle", "high"])
    table = fitted.neighbors(ringing(3, seed=1), k=1, among=others)
    assert table["neighbor_id"].tolist() == ["low", "middle", "high"]


def test_novelty_is_a_calibrated_percentile(quick, ringing):
    model = quick(max_train=300).fit(ringing(400))
    for novelty in (model.novelty_, model.locate(ringing(400, seed=1))["novelty"]):
        np.testing.assert_allclose(np.percentile(novelty, [10, 50, 90]), [10, 50, 90], atol=8)
    np.testing.assert_allclose(model.locate(ringing(400))["novelty"], model.novelty_, atol=0.01)


def test_strangers_are_novel_and_still_ranked(fitted, ringing):
    strangers = [np.sign(ringing(1, seed=1)[0]), np.arange(300) % 50 == 0]
    novelty = fitted.locate(strangers)["novelty"]
    assert fitted.novelty_.max() < novelty[0] < novelty[1] < 100


def test_quality_is_trustworthiness(fitted, ringing):
    expected = trustworthiness(fitted.encode(ringing()), fitted.embedding_, n_neighbors=10)
    assert fitted.quality_ == pytest.approx(expected, abs=1e-3)


@pytest.fixture(scope="module")
def recording(ringing):
    y = ringing(1, 6_030)[0]
    y[3_000:3_200] = ringing(3, 200)[2]
    times = pd.date_range("2020-01-01", periods=len(y), freq="h")
    return pd.DataFrame({"unique_id": "r", "ds": times, "y": y})


def test_a_window_is_placed_as_that_stretch_alone_would_be(quick, recording):
    model = quick(window=200, stride=100).fit(recording)
    table = model.locate(recording)
    assert list(table)[:7] == ["unique_id", "start", "end", "z1", "z2", "novelty", "status"]
    assert table["start"].tolist() == recording["ds"][:5_801:100].tolist()
    assert table["end"].tolist() == recording["ds"][199::100].tolist()
    np.testing.assert_allclose(model.transform(recording[700:900]), model.embedding_[7:8], 1e-5)


def test_overlapping_windows_do_not_vouch_for_each_other(quick, recording):
    model = quick(window=200, stride=10).fit(recording)
    assert model.novelty_[300] > 98
    table = model.neighbors(recording, k=3)
    assert (table["start"] - table["neighbor_start"]).abs().min() >= pd.Timedelta(hours=200)


def test_a_series_shorter_than_the_window_gets_a_status(quick, ringing):
    series = [ringing(1, 1_000)[0], ringing(1, 150)[0]]
    with pytest.warns(NarrowsWarning, match="1 of 10 windows"):
        table = quick(window=200).fit(series).locate(series)
    assert table["status"].tolist() == ["ok"] * 9 + ["too short"]


def test_too_many_windows_are_refused(quick):
    with pytest.raises(InputError, match="longer stride"):
        quick(window=20, stride=1).fit(np.zeros((1, 2_100_000)))
