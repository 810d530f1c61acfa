"""Regimes: planted changes are found where they are, and noise has none."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure

import narrows
from narrows.mapping.segmentation.dynamics._indicators import Indicators
from narrows.mapping.segmentation.dynamics._two_sample import TwoSampleTest


def check(table, cuts, regimes, within=40):
    assert table["regime"].tolist() == regimes
    np.testing.assert_allclose(table["start"], [0, *cuts], atol=within)
    assert table["start"][1:].tolist() == (table["end"][:-1] + 1).tolist()


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_a_regime_that_comes_back_keeps_its_number(process, unit):
    kinds = ["red", "ringing", "sine", "red", "ringing", "white", "sine"]
    y = np.hstack([process(kind, 1, 800, seed) for seed, kind in enumerate(kinds)])
    check(narrows.segment(unit * (y + 5)), 800 * np.arange(1, 7), [0, 1, 2, 0, 1, 3, 2])


@pytest.mark.parametrize(
    ("levels", "scales"),
    [([0, 1, 0], 1), ([0, 1e3, 0], 1), (0, [1, 2, 1]), (0, [1, 0, 1]), ([0, 1, 0], 0)],
)
def test_changes_of_level_and_variance(process, levels, scales):
    y = np.c_[levels] + np.c_[scales] * process("white", 3, 1_000)
    check(narrows.segment(y.ravel()), [1_000, 2_000], [0, 1, 0], within=30)


@pytest.mark.parametrize("kind", ["white", "red", "ringing", "sine", "counts"])
def test_one_process_is_one_regime(process, kind):
    series = [process(kind, 1, n, seed)[0] for seed, n in enumerate([100, 300, 1_000, 5_000] * 3)]
    assert (narrows.segment(series).groupby("unique_id").size() > 1).sum() <= 1
    assert len(narrows.segment(process(kind, 1, 20_000))) == 1


DRIFTS = {
    "walk": lambda e, f, t: e.cumsum(axis=1),
    "walk in noise": lambda e, f, t: e.cumsum(axis=1) + 5 * f,
    "trend": lambda e, f, t: e + 4 * t,
    "exact line": lambda e, f, t: 0 * e + t,
    "trend and season": lambda e, f, t: e + 8 * t + 2 * np.sin(2 * np.pi * t * len(t) / 24),
}


@pytest.mark.parametrize("kind", DRIFTS)
def test_a_level_that_drifts_is_one_regime(process, kind):
    e, f = process("white", 8, 4_000).reshape(2, 4, -1)
    assert len(narrows.segment(DRIFTS[kind](e, f, np.linspace(0, 1, 4_000)))) == 4


def test_changes_in_a_level_that_drifts(process):
    e, late = process("white", 1, 4_000)[0], np.arange(4_000) >= 2_500
    for y in (
        np.cumsum(e * (1 + late)),
        e.cumsum() + 60 * late,
        e + np.arange(4_000) / 999 + 5 * late,
    ):
        check(narrows.segment(y), [2_500], [0, 1])


def test_a_slow_cycle_is_one_regime_but_levels_that_take_turns_are_two(process):
    t, noise = np.arange(20_000), process("white", 1, 20_000)[0]
    assert len(narrows.segment(noise + 2 * np.sin(2 * np.pi * t / 1_440))) == 1
    check(narrows.segment(noise + t // 1_000 % 2 * 2), t[1_000::1_000], [0, 1] * 10)


def test_a_brief_regime_in_a_long_recording(process):
    y = process("white", 1, 60_000)[0]
    y[41_000:41_300] *= 3
    check(narrows.segment(y), [41_000, 41_300], [0, 1, 0])


def test_gaps_are_no_regimes_and_move_no_cut(process):
    y = np.hstack([process("red", 1, 1_500), process("ringing", 1, 1_000)])[0]
    y[np.random.default_rng(0).random(2_500) < 0.05] = y[:50] = y[300:700] = np.nan
    y[-1] = 0
    check(narrows.segment([y]), [1_500], [0, 1])


def test_channels(process):
    block = process("white", 4, 2_000)
    block[0], block[1, 1_000:] = np.nan, 0.8 * block[2, 1_000:] + 0.6 * block[1, 1_000:]
    check(narrows.segment(block[None]), [1_000], [0, 1], within=60)


def test_every_series_gets_rows_that_ignore_its_company(process):
    y = process("white", 1, 1_200)[0] + np.repeat([0, 3], 600)
    table = narrows.segment([[], [1.0], [np.nan] * 90, np.ones(200), y], n_jobs=2)
    assert table["unique_id"].tolist() == [0, 1, 2, 3, 4, 4]
    assert table["start"][4:].tolist() == narrows.segment(y)["start"].tolist()


def test_dates_frames_and_the_figure(process):
    times = pd.date_range("2024", periods=1_200, freq="h", tz="Europe/Berlin")
    y = process("white", 1, 1_200)[0] + np.repeat([0, 5, 0], 400)
    frame, ax = pd.DataFrame({"pump": "$a$", "ds": times, "y": y}), Figure().add_subplot()
    table = narrows.segment(pl.from_pandas(frame), id_col="pump", ax=ax)
    assert table.columns == ["pump", "start", "end", "regime", "change", "evidence"]
    assert (table["start"][0], table["end"][2]) == (times[0], times[-1])
    assert abs(table["start"][1] - times[400]) < pd.Timedelta(hours=10)
    first, second, third = map(tuple, ax.collections[0].get_facecolors())
    assert first == third != second
    assert [label.get_text() for label in ax.get_yticklabels()] == ["$a$"]


def test_counts_against_a_plain_loop(process):
    y = process("red", 2, 3_000).T.astype(np.float32)
    indicators, edges = Indicators.fit(y, 24), np.array([100, 107, 2_500, 2_900])
    expected = np.zeros((3, *indicators.thresholds.shape))
    for t in range(100, 2_900):
        for line, spacing in enumerate(indicators.spacings):
            taps = y[t - 3 * spacing : t + 3 * spacing + 1 : spacing]
            shape = (taps - taps.mean(axis=0)) / (7**0.5 * taps.std(axis=0) + 1e-5)
            outputs = np.ravel([taps, shape]) @ indicators.weights[line]
            expected[np.sum(t >= edges) - 1, line] += outputs > indicators.thresholds[line]
    np.testing.assert_allclose(indicators.counts(y, edges), expected.reshape(3, -1), atol=1)


def test_the_best_part_is_the_best_of_all():
    cells = np.random.default_rng(0).standard_normal((60, 30))
    cells[20:37] += 0.5
    stretch = TwoSampleTest.of(cells)

    def gain(part):
        return stretch.similarity[slice(*part), slice(*part)].sum() / np.prod(
            [np.ptp(part), 60 - np.ptp(part)]
        )

    parts = [(a, b) for a in [0, *range(12, 37)] for b in range(a + 12, 49)]
    assert stretch.best_part(from_start=False) == max(parts, key=gain)
