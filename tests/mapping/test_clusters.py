"""Clusters: as many as were planted, and one where none were."""

import re

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from narrows import InputError, NarrowsWarning


def test_planted_clusters_are_found_described_and_assigned(fitted, ringing):
    assert adjusted_rand_score(np.arange(60) % 3, fitted.labels_) == 1
    table = fitted.clusters_
    assert table["size"].tolist() == [20, 20, 20]
    for cluster, typical in zip(table["cluster"], table["typical"], strict=True):
        assert fitted.labels_[fitted.ids_.get_indexer(typical)].tolist() == [cluster] * 3
    for cluster, angle in zip(fitted.labels_[:3], [0.4, 1.2, 2.2], strict=True):
        band = re.search(r"periods of (\S+) to (\S+)", table["description"][cluster])
        assert 0.7 * float(band[1]) < 2 * np.pi / angle < 1.4 * float(band[2])
    assert fitted.locate(ringing(30, seed=1))["cluster"].tolist() == fitted.labels_[:30].tolist()


@pytest.mark.parametrize("kind", ["white", "ringing", "sine", "counts"])
@pytest.mark.parametrize("count", [15, 200])
def test_one_process_is_one_cluster(quick, process, kind, count):
    rng = np.random.default_rng(0)
    series = [y[: rng.integers(150, 400)] for y in process(kind, count, 400)]
    model = quick(n_steps=150).fit(series)
    assert not model.labels_.any()
    assert model.clusters_["description"][0].startswith("no structure found")


@pytest.mark.parametrize("kinds", [["white"], ["red", "sine"]])
def test_copies_change_nothing(quick, process, kinds):
    series = np.vstack([process(kind, 30) for kind in kinds])
    rows = np.r_[: len(series), np.random.default_rng(0).integers(len(series), size=100)]
    units = np.where(np.arange(len(rows)) % 2, 1, 1.8)[:, None]
    once, copied = (quick(n_steps=100).fit(x) for x in (series, series[rows] * units + 32))
    assert len(copied.clusters_) == len(kinds)
    assert copied.labels_.tolist() == once.labels_[rows].tolist()
    np.testing.assert_allclose(copied.novelty_, once.novelty_[rows], atol=0.5)


def test_multiples_are_no_copies_where_scale_is_compared(quick, process):
    series = np.vstack([process("red", 20) * unit for unit in (1, 100)])
    assert len(quick(scale="compare").fit(series).map_.index.sample) == 40


@pytest.mark.parametrize(("rare", "seed"), [(6, 0), (8, 0), (8, 1), (8, 2), (12, 3)])
@pytest.mark.slow
def test_rare_kinds_keep_their_own_places_and_clusters(quick, process, rare, seed):
    kinds = {"white": 200, "red": 20, "ringing": rare}
    series = np.vstack([process(kind, count, seed=seed) for kind, count in kinds.items()])
    model = quick(n_steps=400, random_state=seed).fit(series)
    assert model.labels_.tolist() == [0] * 200 + [1] * 20 + [2] * rare
    assert np.linalg.norm(model.embedding_[200:220].mean(0) - model.embedding_[220:].mean(0)) > 1


def test_windows_of_noise_are_one_cluster_of_low_quality(quick, process):
    model = quick(window=500, stride=100, n_steps=400).fit(process("white", 1, 20_000))
    assert len(model.clusters_) == 1
    assert model.quality_ < 0.75


def test_a_given_count_and_series_outside_the_sample(quick, ringing):
    series = [*ringing(90), np.ones(300)]
    with pytest.warns(NarrowsWarning):
        model = quick(n_clusters=5, max_train=45, n_steps=200).fit(series)
    assert model.clusters_["size"].tolist() == np.bincount(model.labels_[:90]).tolist()
    assert (len(model.clusters_), model.labels_[90]) == (5, -1)
    assert model.locate(series[:90])["cluster"].tolist() == model.labels_[:90].tolist()
    assert len(quick(n_clusters=3).fit([series[0]] * 5).clusters_) == 1
    with pytest.raises(InputError, match="n_clusters=7 is more than the 6"):
        quick(n_clusters=7).fit(ringing(6))
