"""Severity and its reason: rare for healthy series, and growing with a fault."""

import re

import numpy as np
import pandas as pd
import pytest

from narrows import NarrowsWarning
from narrows.mapping.analysis._novelty import ScoreDistribution, _from_planes

T = np.arange(1_000)


@pytest.fixture(scope="module")
def monitor(quick):
    return lambda series, **options: quick(n_steps=0, n_clusters=1, **options).fit(series)


@pytest.fixture(scope="module")
def machines(monitor, process):
    """Three channels at 1 kHz, and a function that judges a fault in the middle one."""

    def frame(count, seed, fault=lambda y: y):
        x, y, z = (process("red", count, 1_000, seed + k) for k in range(3))
        columns = {"x": x.ravel(), "y": fault(y).ravel(), "z": z.ravel()}
        times = pd.to_timedelta(np.tile(T, count), unit="ms")
        return pd.DataFrame({"unique_id": np.arange(count).repeat(1_000), "ds": times, **columns})

    model = monitor(frame(40, 0), target_col=["x", "y", "z"])
    return lambda fault: model.locate(frame(1, 10, fault)).iloc[0]


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (
            lambda y, size: y + size * np.sin(np.pi * T / 2),
            r"y: \S+ times the amplitude at 250 Hz",
        ),
        (lambda y, size: y + 10 * size * (T % 250 == 100), "y: spikes of"),
        (lambda y, size: y * 10 ** (size / 2), r"y: \S+ times the amplitude \("),
        (lambda y, size: y - 3 * size, r"y: lower level \(-6,"),
    ],
    ids=["tone", "bursts", "amplitude", "level"],
)
def test_severity_grows_with_a_fault_which_the_reason_names(machines, fault, reason):
    rows = [machines(lambda y, size=size: fault(y, size)) for size in (0, 1, 2, 6)]
    severities = [row["severity"] for row in rows]
    assert severities == sorted(severities)
    assert (severities[0] < 1 < severities[2], rows[0]["reason"]) == (True, "")
    assert re.match(reason, rows[2]["reason"])


def test_a_dead_sensor_is_an_alert(machines, fitted):
    assert machines(lambda y: 0 * y + 7)["reason"] == "y: dead sensor, no variation"
    with pytest.warns(NarrowsWarning):
        silent, table = (
            machines(lambda y: y * np.nan),
            fitted.locate([[7] * 99, [np.nan] * 99, [1, 2]]),
        )
    assert (silent["reason"], silent["severity"] > 1) == ("y: dead sensor, no values", True)
    assert table["reason"].tolist() == ["dead sensor, no variation", "dead sensor, no values", ""]
    assert (table["severity"] > 1).tolist() == [True, True, False]


def test_amplitude_is_no_fault_where_the_fitted_series_disagree_in_it(monitor, process):
    model = monitor(process("red", 60) * np.geomspace(1e-2, 1e2, 60)[:, None])
    assert (model.locate(10 * process("red", 20, seed=1))["severity"] > 1).sum() <= 1


def test_a_fault_among_the_fitted_series_is_an_alert_and_hides_no_other(monitor, process):
    series = np.vstack([process("red", 30), 10 * process("red", 1, seed=1), process("sine", 1)])
    table = monitor(series).locate(np.vstack([series, process("white", 1)]))
    assert np.flatnonzero(table["severity"] > 1).tolist() == [30, 31, 32]


@pytest.mark.parametrize("count", [20, 150])
@pytest.mark.slow
def test_about_one_healthy_series_in_a_hundred_is_an_alert(monitor, process, count):
    shares = [
        np.mean(monitor(series[:count]).locate(series[count:])["severity"] > 1)
        for kind in ("white", "ringing", "counts")
        for series in (process(kind, count + 300, 200, seed) for seed in range(3))
    ]
    assert 0.001 < np.mean(shares) < 0.025


@pytest.mark.parametrize("count", [20, 60, 500])
def test_the_tail_of_few_scores_is_calibrated(count):
    scores = np.random.default_rng(0).gumbel(size=(300, count))
    limits = np.array([ScoreDistribution.fit(one).limit(0.01) for one in scores])
    assert 0.006 < np.mean(1 - np.exp(-np.exp(-limits))) < 0.02
    assert ScoreDistribution.fit(scores[0]).percentile(limits[:1]) == pytest.approx([99])


@pytest.mark.parametrize("kind", ["white", "ringing"])
def test_gaps_and_shortness_are_no_novelty_and_hide_no_fault(monitor, process, kind):
    model, new = monitor(process(kind, 150, 500)), process(kind, 200, 500, seed=1)
    new = np.vstack([new, process("sine", 5, 500)])
    gappy = np.where(np.random.default_rng(0).random(new.shape) < 0.05, np.nan, new)
    for series in (gappy, new[:, :400]):
        table = model.locate(series)
        assert np.mean(table["novelty"][:200] > 95) < 0.1
        assert 25 < table["novelty"][:200].median() < 65
        assert (table["severity"][200:] > 1).all()


@pytest.mark.parametrize("kind", ["white", "sine"])
def test_an_outage_is_no_novelty_and_hides_no_fault(monitor, process, kind):
    model = monitor(process(kind, 100, 1_000))
    new = np.vstack([process(kind, 100, 1_000, seed=1), process("ringing", 5, 1_000)])
    for lost in [(T > 300) & (T <= 350), (T > 500) & (T <= 700), np.abs(T % 200 - 150) < 10]:
        table = model.locate(np.where(lost, np.nan, new))
        assert np.mean(table["novelty"][:100] > 95) < 0.12
        assert (table["severity"][100:] > 1).all()


def test_very_little_data_on_either_side_is_no_fault(monitor, process):
    short = monitor(process("white", 40, 2_000)).locate(process("white", 50, 40, seed=1))
    overlapping = monitor(process("white", 1, 250), window=100, stride=5)
    assert (short["severity"] > 1).mean() < 0.15
    assert overlapping.locate(process("white", 1, 100, seed=1))["severity"][0] < 50


@pytest.fixture(scope="module")
def bearings(data_dir):
    frame = pd.read_parquet(data_dir / "maps" / "cwru_bearing.parquet")
    return frame["y"].to_numpy().reshape(432, -1), frame["label"].to_numpy(str)[::2_048]


@pytest.mark.parametrize("count", [3, 6])
def test_a_few_like_faults_do_not_vouch_for_each_other(monitor, bearings, count):
    series, labels = bearings
    ball = series[np.char.startswith(labels, "B")]
    novelty = monitor(np.vstack([ball, series[labels == "OR007"][:count]])).novelty_
    assert novelty[144:].min() > novelty[:144].max()


@pytest.mark.parametrize("fault", ["IR007", "B007", "OR014"])
def test_after_thirty_windows_of_one_fault_all_others_are_alerts(monitor, bearings, fault):
    series, labels = bearings
    table = monitor(series[labels == fault][:30]).locate(series[labels != fault])
    assert (table["severity"] > 1).all()
    assert (table["novelty"] > 99).all()


@pytest.mark.parametrize("fault", ["B014", "B021"])
def test_the_ways_in_which_fitted_series_vary_hide_few_faults(monitor, bearings, fault):
    """These two come in bursts, so their windows lie far apart."""
    series, labels = bearings
    table = monitor(series[labels == fault][:30]).locate(series[labels != fault])
    assert (table["severity"] > 1).mean() > 0.95


def test_distances_from_planes_against_least_squares():
    queries, points = np.random.default_rng(0).standard_normal((2, 6, 20))
    found = _from_planes(queries, points, np.tile(np.arange(6), (6, 1)), 2)
    plane = points - points.mean(axis=0)
    design = np.hstack([plane, np.sqrt(0.03 * np.sum(plane**2) / 6) * np.eye(6)]).T
    sides = np.pad(queries - points[:2].mean(axis=0), [(0, 0), (0, 6)]).T
    np.testing.assert_allclose(np.exp(found), np.linalg.lstsq(design, sides)[1] ** 0.5, atol=2e-3)
