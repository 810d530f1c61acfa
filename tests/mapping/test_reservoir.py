"""The kernels, against the papers' formulas written out slowly."""

import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.stats import rankdata, zscore

from narrows import SeriesMap
from narrows.data import offsets_of
from narrows.mapping.decoding._simulation import free_run
from narrows.mapping.embedding._losses import distance_forms, readout_errors
from narrows.mapping.features import _resonators
from narrows.mapping.features._views import changes, cross_correlations, ranks
from narrows.mapping.reservoir import build
from narrows.mapping.reservoir._moments import moments
from narrows.mapping.reservoir._network import pi_digits
from narrows.mapping.reservoir._readouts import solve
from narrows.mapping.series import Spans


def design(net, y):
    """Equation 1 step by step: the row after reading each value of y."""
    units = len(net.drive)
    matrix = net.wiring.T if net.wiring.size else np.roll(np.eye(units), 1, axis=0)
    x, rows = np.zeros(units), []
    for t, value in enumerate(y):
        x = np.tanh(net.coupling * matrix @ x + net.drive * value + net.bias)
        rows.append([*x, *(y[max(t - lag, 0)] for lag in range(net.lags)), 1])
    return np.array(rows)


def batch_of(series, standardize=True):
    lengths = np.array([len(y) for y in series])
    values = np.concatenate(series).reshape(lengths.sum(), -1)
    values.flags.writeable = False
    spans = Spans(values, offsets_of(lengths)[:-1], lengths, np.empty((len(series), 0)))
    return spans.batch(standardize)


def test_input_signs_follow_the_digits_of_pi():
    assert "".join(map(str, pi_digits(30))) == "141592653589793238462643383279"
    assert pi_digits(770)[761:767] == [9] * 6
    signs = np.sign(build(10, 0.9, 0.1, 0.0, 0, None).drive)
    assert signs.tolist() == [-1, -1, -1, 1, 1, -1, 1, 1, -1, 1]


@pytest.mark.parametrize("seed", [None, 3], ids=["cycle", "random"])
@pytest.mark.parametrize(
    ("units", "lags", "gain"), [(1, 0, 0.5), (16, 5, 9.0), (53, 0, 0.01), (117, 4, 0.5)]
)
def test_moments_are_products_of_states_and_targets(seed, units, lags, gain):
    net, offsets = build(units, 0.8, gain, 0.3, lags, seed), offsets_of(np.array([129, 40, 700]))
    y = np.random.default_rng(0).standard_normal((2, offsets[-1]))
    found, counts = moments(net, y, np.ones_like(y), offsets, np.array([1]), 20)
    for lane, s in np.ndindex(counts.shape):
        one = y[lane, offsets[s] : offsets[s + 1]]
        rows = np.column_stack([design(net, one[:-1]), one[1:]])[20:]
        assert counts[lane, s] == len(rows)
        np.testing.assert_allclose(found[lane, s], rows.T @ rows / len(rows), atol=1e-10)


@pytest.mark.parametrize("units", [4, 120])
def test_rows_are_weighted_by_trust_and_by_their_targets(units):
    y = np.random.default_rng(0).standard_normal(200)
    y[[50, 90, 91, 92]] = np.nan
    batch, net = batch_of([y]), build(units, 0.8, 0.5, 0.5, 0, None)
    filled, weights = batch.y[0], np.append(batch.weights[0], [0] * 4)
    ahead = np.append(filled, [filled[-1]] * 4)
    roots = weights[:200] * (weights[1:201] > 0) * np.where(weights[4:] > 0, 1, 0.5)
    rows = np.column_stack([design(net, filled), ahead[1:201], ahead[4:]]) * roots[:, None]
    found, _ = moments(net, batch.y, batch.weights, batch.offsets, np.array([1, 4]), 0)
    np.testing.assert_allclose(found[0, 0], rows.T @ rows / np.sum(roots**2), atol=1e-10)
    seen = np.flatnonzero(np.isfinite(y))
    np.testing.assert_allclose(filled, np.interp(range(200), seen, zscore(y[seen])), atol=1e-6)
    assert np.flatnonzero(batch.weights[0] == 0).tolist() == [50, 90, 91, 92]


@pytest.fixture(scope="module")
def paper(ringing):
    series = [y[: 600 + 20 * i] + 0.3 for i, y in enumerate(ringing(6, 800))]
    return SeriesMap.paper(n_steps=20, random_state=0).fit(series), series


def equation_3(net, y, w):
    errors = design(net, y[:-1])[200:] @ w - y[201:]
    return 0.5 * errors @ errors + 0.5 * 1e-4**2 * w @ w


def test_readouts_are_equation_4(paper):
    model, series = paper
    extractor, batch = model.map_.model.extractor, batch_of(series, standardize=False)
    net = extractor.reservoir
    readouts = next(extractor.readouts(batch))
    for y, w in zip(series, readouts[0, :, 0], strict=True):
        x = np.vstack([design(net, y[:-1])[200:], 1e-4 * np.eye(201)])
        direct = np.linalg.lstsq(x, np.append(y[201:], np.zeros(201)))[0]
        assert np.linalg.norm(w - direct) < 1e-3 * np.linalg.norm(direct)
        assert equation_3(net, y, w) == pytest.approx(equation_3(net, y, direct), rel=1e-7)


def test_the_loss_of_a_decoded_readout_is_equation_6(paper):
    model, series = paper
    extractor = model.map_.model.extractor
    forms, own, rows = extractor.target(batch_of(series, standardize=False))
    u = own + 0.05 * np.random.default_rng(0).standard_normal(own.shape)
    readouts = extractor.decoded.centre[0] + u[:, 0] @ extractor.decoded.unwhiten[0].T
    direct = [equation_3(extractor.reservoir, y, w) for y, w in zip(series, readouts, strict=True)]
    np.testing.assert_allclose((0.5 * rows * readout_errors(u, forms)[0])[:, 0], direct, rtol=1e-3)
    np.testing.assert_allclose(forms[:, 0, :-1, :-1].mean(axis=0), np.eye(u.shape[-1]), atol=0.01)


def test_the_plain_objective_is_equation_5():
    u, targets = np.random.default_rng(0).standard_normal((2, 5, 2, 7))
    errors, _ = readout_errors(u, distance_forms(targets))
    np.testing.assert_allclose(errors, np.sum((u - targets) ** 2, axis=-1))


def test_cross_validation_follows_the_data(ringing):
    def chosen(series, **options):
        model = SeriesMap.paper(n_units=30, n_steps=0, **options).fit(series)
        net = model.map_.model.extractor.reservoir
        return net.coupling, abs(net.drive[0])

    chaos = np.full((6, 600), 0.1) + np.arange(6)[:, None] / 10
    for t in range(599):
        chaos[:, t + 1] = 3.9 * chaos[:, t] * (1 - chaos[:, t])
    linear = zscore(ringing(6, 600), axis=1)
    assert chosen(chaos)[1] > 5 * chosen(linear)[1]
    assert chosen(linear, coupling=0.123)[0] == 0.123


@pytest.mark.parametrize("width", [3, 130])
def test_each_system_gets_a_solution_even_if_singular_or_indefinite(width):
    x = np.random.default_rng(0).standard_normal((400, width + 2))
    regular = x.T @ x
    products = np.stack([regular, np.ones_like(regular), -regular])
    readouts = solve(products, width, np.zeros_like(regular))
    expected = np.linalg.lstsq(x[:, :width], x[:, width:])[0].T
    np.testing.assert_allclose(readouts[[0, 2]], [expected, expected], atol=1e-10)
    np.testing.assert_allclose(readouts[1].sum(axis=1), 1)
    shrunk = solve(np.zeros_like(products), width, regular)
    np.testing.assert_allclose(shrunk[1], expected, atol=1e-10)


def test_free_run_feeds_predictions_back():
    rng, net = np.random.default_rng(0), build(5, 0.8, 0.5, 0.5, 3, None)
    readouts, noise = 0.2 * rng.standard_normal((2, net.width)), rng.standard_normal((2, 50))
    y = noise.copy()
    free_run(net, None, readouts, y, 1, -2.0, 2.0)
    for one, w, e in zip(y, readouts, noise, strict=True):
        np.testing.assert_allclose(one[1:], np.clip(design(net, one[:-1]) @ w + e[1:], -2, 2))


def test_resonators_are_three_poles_in_a_row(ringing):
    batch = batch_of(list(ringing(2, 500)))
    loudness, burstiness = _resonators.resonance(batch.y[0], batch.weights[0], batch.offsets)
    weights = batch.weights[0, 501:] ** 2
    faded = np.diff(batch.y[0, 500:]) * np.minimum(np.arange(1, 500) / 16, 1)
    for i, pole in enumerate(_resonators._POLES):
        heard = lfilter([(1 - abs(pole)) ** 3], np.poly([pole] * 3), faded)
        power = abs(heard) ** 2 + 1e-7
        mean = np.average([power**0.5, power, np.log(power)], axis=1, weights=weights)
        assert loudness[1, i] == pytest.approx(np.log(mean[0]), abs=1e-3)
        assert burstiness[1, i] == pytest.approx(np.log(mean[1]) - mean[2], abs=0.031)


def test_views_treat_each_series_alone():
    rng = np.random.default_rng(0)
    series = [rng.integers(-3, 4, 40) * -1.0, rng.standard_cauchy(77), np.zeros(20)]
    y, offsets = np.concatenate(series), offsets_of(np.array([40, 77, 20]))
    for one, a, b in zip(series[:2], offsets, offsets[1:], strict=False):
        np.testing.assert_allclose(ranks(y, offsets)[a:b], zscore(rankdata(one)), atol=1e-12)
        steps = np.diff(one, prepend=one[0])
        direct = np.sign(steps) * np.sqrt(abs(steps) / abs(steps).mean())
        np.testing.assert_allclose(changes(y, offsets)[a:b], direct)
    assert not ranks(y, offsets)[-20:].any()
    assert not changes(y, offsets)[-20:].any()


def test_cross_correlations_tell_which_channel_leads():
    noise = np.random.default_rng(0).standard_normal(5_001)
    found = cross_correlations(batch_of([np.column_stack([noise[1:], noise[:-1]])]))
    np.testing.assert_allclose(found, [[[0, 1, 0]], [[0, 0, 0]]], atol=0.05)
