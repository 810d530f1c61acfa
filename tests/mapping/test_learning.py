"""The maps find what was planted, and decode to it."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import periodogram
from scipy.stats import skew
from sklearn.neighbors import KNeighborsClassifier

from narrows import SeriesMap, datasets


def held_out(model, series, labels):
    """Fit on every other series; how often do a new one's neighbours name its label?"""
    labels = np.asarray(labels)
    vote = KNeighborsClassifier(5).fit(model.fit_transform(series[::2]), labels[::2])
    return vote.score(model.transform(series[1::2]), labels[1::2])


def block_of(frame):
    labels = frame.drop_duplicates("unique_id")["label"]
    return frame["y"].to_numpy().reshape(len(labels), -1), labels


@pytest.mark.parametrize("preset", [SeriesMap, SeriesMap.paper])
@pytest.mark.parametrize("generate", [datasets.narma, datasets.cauchy])
@pytest.mark.slow
def test_the_papers_collections(preset, generate):
    assert held_out(preset(random_state=0), *block_of(generate(50))) >= 0.98


@pytest.mark.slow
def test_it_is_training_that_sorts_real_series(data_dir):
    series, labels = block_of(pd.read_parquet(data_dir / "maps" / "cwru_bearing.parquet"))
    assert held_out(SeriesMap(n_steps=0, random_state=0), series, labels) < 0.8
    assert held_out(SeriesMap(random_state=0), series, labels) > 0.96


def test_behaviour_counts_and_length_does_not():
    rng, block = np.random.default_rng(0), np.full((6, 16, 900), np.nan)
    for i, length in enumerate([60, 200, 900]):
        waves = np.sin(np.arange(length) / 2 + rng.uniform(0, 7, (16, 1)))
        block[i, :, :length] = waves + 0.2 * rng.standard_normal((16, length))
        block[3 + i, :, :length] = rng.standard_normal((16, length))
    z = SeriesMap(random_state=0).fit_transform(block.reshape(-1, 900))
    length, kind = np.arange(96) // 16 % 3, np.arange(96) // 48
    for i in range(3):
        vote = KNeighborsClassifier(5).fit(z[length != i], kind[length != i])
        assert vote.score(z[length == i], kind[length == i]) == 1


def test_series_of_thirty_steps(ringing):
    assert held_out(SeriesMap(random_state=0), ringing(120, 30), np.arange(120) % 3) > 0.95


@pytest.mark.parametrize("share", [0.02, 0.2])
def test_gaps_leave_a_series_in_its_cluster(fitted, ringing, share):
    new = ringing(30, seed=1)
    new[np.random.default_rng(0).random(new.shape) < share] = np.nan
    new[:, 100:160] = np.nan
    vote = KNeighborsClassifier(5).fit(fitted.embedding_, np.arange(60) % 3)
    assert vote.score(fitted.transform(new), np.arange(30) % 3) == 1


def test_channels_that_differ_only_in_how_they_go_together():
    noise, coupled = np.random.default_rng(0).standard_normal((80, 2, 200)), np.arange(80) >= 40
    noise[coupled, 1] += 2 * noise[coupled, 0]
    model = SeriesMap(random_state=0)
    assert held_out(model, noise, coupled) > 0.95
    assert model.inverse_transform([[0, 0]], length=50).shape == (1, 2, 50)


@pytest.mark.parametrize(("level", "scale"), [(3, 1), (0, 3)])
def test_level_and_scale_count_when_asked(level, scale):
    noise, other = np.random.default_rng(0).standard_normal((80, 200)), np.arange(80) >= 40
    noise[other] = level + scale * noise[other]
    assert held_out(SeriesMap(scale="compare", random_state=0), 1e3 + noise, other) > 0.95


def test_new_series_are_not_snapped_onto_fitted_ones(fitted, ringing):
    def gaps(z):
        return np.sort(np.linalg.norm(z[:, None] - fitted.embedding_, axis=2), axis=1)

    new, own = gaps(fitted.transform(ringing(seed=1)))[:, 0], gaps(fitted.embedding_)[:, 1]
    assert np.median(new) > 0.5 * np.median(own)


def test_simulations_ring_like_the_series_nearby(fitted):
    series = fitted.inverse_transform(fitted.embedding_, length=2_000, random_state=0)
    frequencies, power = periodogram(series)
    peaks = [frequencies[power[i::3].mean(axis=0).argmax()] * 2 * np.pi for i in range(3)]
    np.testing.assert_allclose(peaks, [0.4, 1.2, 2.2], atol=0.1)
    assert np.median(series.std(axis=1)) == pytest.approx(1, abs=0.15)


def test_simulations_stay_bounded_anywhere(fitted):
    z = np.random.default_rng(0).standard_cauchy((200, 2)) * 100
    assert np.abs(fitted.inverse_transform(z, random_state=0)).max() <= 6.01


@pytest.mark.slow
def test_the_papers_simulations_have_the_level_of_the_series_nearby():
    series, _ = block_of(datasets.narma(20))
    model = SeriesMap.paper(random_state=0).fit(series)
    made = model.inverse_transform(model.embedding_, random_state=0)
    levels = [np.median(y.reshape(3, -1), axis=1) for y in (made, series)]
    np.testing.assert_allclose(*levels, rtol=0.25)


def test_simulations_keep_a_nonlinear_rule():
    y = 0.3 * np.random.default_rng(0).standard_normal((30, 1_000))
    for t in range(999):
        y[:, t + 1] += 1 - 0.9 * abs(y[:, t])
    model = SeriesMap(random_state=0).fit(y)
    made = model.inverse_transform(model.embedding_, random_state=0)
    assert skew(made, axis=None) < 0.3 * skew(y, axis=None) < 0


def test_magnification_is_the_area_under_equation_6(fitted):
    model, z = fitted.map_.model, fitted.embedding_[:1]
    around = z + 1e-3 * np.vstack([np.eye(2), -np.eye(2)])
    readouts = model.decoder.readouts(model.extractor, around)[0][0]
    slopes = (readouts[:2] - readouts[2:]) / 2e-3
    gram = model.extractor.decoded.pooled[0, :-1, :-1]
    area = np.linalg.det(slopes @ gram @ slopes.T) ** 0.5
    assert fitted.magnification(z) == pytest.approx([area], rel=1e-3)


def test_the_generators_are_seeded_and_have_the_stated_correlation():
    assert datasets.narma(300, 300)["y"].between(0, 2).all()
    pd.testing.assert_frame_equal(datasets.narma(2), datasets.narma(2))
    assert not datasets.narma(2).equals(datasets.narma(2, random_state=1))
    y = block_of(datasets.cauchy(2_000, 64))[0].reshape(4, 2_000, 64)
    for one, (a, b) in zip(y, [(0.65, 0.1), (0.65, 0.95), (1.95, 0.1), (1.95, 0.95)], strict=True):
        for lag in (1, 10):
            variogram = 0.5 * np.mean((one[:, lag:] - one[:, :-lag]) ** 2)
            assert variogram == pytest.approx(1 - (1 + lag**a) ** (-b / a), rel=0.04)
