"""The fast mathematics against dense matrices and Astropy."""

import nifty_ls
import numpy as np
import pandas as pd
import pytest
from astropy.timeseries import LombScargle

from narrows.data.uneven import Colors
from narrows.data.uneven._harmonics import Curve, coefficients, evidence, noise_of
from narrows.data.uneven._periodogram import Frequencies, candidates


def random_curve(seed, count):
    rng = np.random.default_rng(seed)
    t = np.r_[0, np.sort(rng.uniform(0, 50, count - 1))]
    y = np.sin(2 * np.pi * 1.3 * t) + rng.normal(size=count)
    return Curve(t, y, rng.uniform(0.5, 2, count), np.arange(count) % 3)


@pytest.mark.parametrize(("count", "walk"), [(40, 0.0), (40, 2.0), (1_100, 0.5)])
def test_evidence_and_coefficients_are_those_of_a_gaussian_process(count, walk):
    curve, prior = random_curve(count, count), np.array([2.0, 0.5, 0.1])
    t, y = curve.t, curve.y
    waves = [f(2 * np.pi * 1.3 * h * t) for h in (1, 2, 3) for f in (np.cos, np.sin)]
    x, offsets = np.column_stack(waves), np.eye(3)[curve.band]
    covariance = np.diag(curve.variance) + walk * np.exp(-np.abs(t[:, None] - t) / 4)
    covariance += x * np.repeat(prior, 2) @ x.T
    inverse = np.linalg.inv(covariance)
    levels = np.linalg.solve(offsets.T @ inverse @ offsets, offsets.T @ inverse @ y)
    rest = y - offsets @ levels
    determinants = sum(np.linalg.slogdet(m)[1] for m in (covariance, offsets.T @ inverse @ offsets))
    expected = -0.5 * (determinants + (count - 3) * np.log(rest @ inverse @ rest)) - 2 * (walk > 0)

    noise = noise_of(curve, 4.0, walk)
    assert evidence(curve, noise, 1.3, prior[None])[0] == pytest.approx(expected)
    shape = np.repeat(prior, 2) * (x.T @ inverse @ rest)
    np.testing.assert_allclose(coefficients(curve, noise, 1.3, prior), np.r_[shape, levels], 1e-6)


def test_the_highest_peak_of_astropy_s_periodogram_is_a_candidate():
    curve = random_curve(0, 80)
    grid = Frequencies.of(curve.t)
    frequencies = grid.spacing * np.arange(grid.first, grid.stop)
    power = LombScargle(curve.t, curve.y, curve.variance**0.5).power(frequencies, method="slow")
    assert np.abs(candidates(curve, grid) - frequencies[power.argmax()]).min() < 1e-9


def test_the_search_works_where_nifty_ls_would_choose_a_gpu(monkeypatch):
    available = ["cufinufft", *nifty_ls.core.AVAILABLE_BACKENDS]
    monkeypatch.setattr(nifty_ls.core, "AVAILABLE_BACKENDS", available)
    curve = random_curve(0, 80)
    assert np.abs(candidates(curve, Frequencies.of(curve.t)) - 1.3).min() < 0.01


def test_a_missing_band_is_filled_from_the_others():
    rng = np.random.default_rng(0)
    slope, brightness = rng.normal(size=(2, 300, 1))
    whole = pd.DataFrame(3 * brightness + slope * [1, 0.2, -0.4, -0.8], columns=list("ugri"))
    gappy = whole.mask(rng.integers(8, size=(300, 1)) == np.arange(4))
    colors = Colors.fit(gappy)
    np.testing.assert_allclose(colors(gappy), colors(whole), atol=0.03)
    np.testing.assert_allclose(colors(whole + 5), colors(whole), atol=1e-9)
    np.testing.assert_allclose(colors(whole[["r"]]), 0, atol=0.01)
