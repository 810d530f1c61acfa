"""Changes of level, slope and variance: where they are, what they are called, and the options."""

import numpy as np
import pandas as pd
import pytest
import scipy

import narrows
from benchmarks.segment_families import CHANGING, STEADY, cuts_in_draws, is_right, steady_family
from narrows.mapping.segmentation.levels import whiten
from narrows.mapping.segmentation.levels._noise import noise_models

DRAWS = 6


def noise(count, seed=0):
    return np.random.default_rng(seed).standard_normal(count)


def wave(count, period):
    return np.sin(2 * np.pi * np.arange(count) / period)


def segmented(y, freq=None, **options):
    """The cuts as positions, and the table."""
    times = pd.date_range("2019", periods=len(y), freq=freq) if freq else pd.RangeIndex(len(y))
    table = narrows.segment(pd.DataFrame({"unique_id": "a", "ds": times, "y": y}), **options)
    return times.get_indexer(table["start"])[1:].tolist(), table


def test_families_without_a_change_are_seldom_cut():
    cut = {
        name: sum(bool(found) for found, *_ in cuts_in_draws(steady_family(name), DRAWS, seed=1))
        for name in STEADY
    }
    assert max(cut.values()) <= 2, cut
    assert sum(cut.values()) < 0.05 * DRAWS * len(STEADY), cut


def test_families_with_changes_are_cut_there():
    right = {
        name: sum(is_right(*draw) for draw in cuts_in_draws(family, DRAWS, seed=1))
        for name, family in CHANGING.items()
    }
    assert min(right.values()) >= DRAWS - 2, right
    assert sum(right.values()) > 0.9 * DRAWS * len(CHANGING), right


WORDED = {
    r"level down 90%": (np.repeat([1_000, 100], 30) * (1 + 0.01 * noise(60)), "MS", 30),
    r"level down (49|50|51)%": (
        np.repeat([100, 50], [1_035, 60]) * (1 + 0.2 * wave(1_095, 7) + 0.05 * noise(1_095)),
        "D",
        1_035,
    ),
    r"level up 2\.5": (np.repeat([-1, 1.5], 500), None, 500),
    r"level up 50%": (np.repeat([10, 15], 10) + 0.02 * noise(20), None, 10),
    r"level up 8(\.\d+)?": (np.r_[np.zeros(60), np.tile([6, 10, 9, 7], 20)], None, 60),
    r"slope up from 0 to \+2 per week": (
        np.maximum(2 * np.arange(-50, 50), 0) + 0.01 * noise(100),
        "W",
        50,
    ),
    r"variance up \d{4,5}%": (noise(400) * np.repeat([0.1, 1], 200), None, 200),
    r"variance down 100%, stuck at 50": (
        50 + np.repeat([1, 0], [600, 72]) * (10 * wave(672, 24) + noise(672)),
        "h",
        600,
    ),
    r"dynamics: amplitude up 1[45]\d%": (
        50 + np.repeat([10, 25], [510, 470]) * wave(980, 24) + noise(980),
        "h",
        510,
    ),
}


@pytest.mark.parametrize("words", WORDED)
def test_a_change_is_found_to_the_step_and_worded(words):
    y, freq, cut = WORDED[words]
    cuts, table = segmented(y, freq)
    assert cuts == pytest.approx([cut], abs="slope" in words)
    assert table["change"].str.fullmatch(words)[1], table["change"][1]
    assert table["evidence"][1] > 1
    assert table.loc[0, ["change", "evidence"]].isna().all()


@pytest.mark.parametrize("power", [0, 0.5, 1])
def test_noise_that_grows_with_the_level_is_no_change(power):
    level = 1.06 ** (np.arange(420) / 12)
    series = [
        level * (1 + 0.2 * wave(420, 12)) + 0.03 * level**power * noise(420, seed)
        for seed in range(DRAWS)
    ]
    assert len(narrows.segment(series)) <= DRAWS + 1


def test_two_years_show_a_busy_end_of_year_to_be_a_season():
    y = 100 + 80 * (np.arange(26) % 12 > 9) + 3 * noise(26)
    assert segmented(y, "MS")[0] == []
    assert segmented(y - 50 * (np.arange(26) >= 17), "MS")[0] == [17]


@pytest.mark.parametrize("seed", range(3))
def test_a_level_that_comes_back_keeps_its_number_whatever_the_lengths(seed):
    lengths = np.random.default_rng(seed).permutation([12, 15, 30, 200, 400, 900])
    cuts, table = segmented(np.repeat([0, 5, 0, 9, 5, 0], lengths) + 0.4 * noise(1_557, seed))
    assert cuts == lengths.cumsum()[:-1].tolist()
    assert table["regime"].tolist() == [0, 1, 0, 2, 1, 0]


def test_brief_stretches_of_one_size_differ_by_their_motion():
    def stride(size, turn, seed):
        phase = np.cumsum(0.7 + 0.12 * noise(100, seed))
        return size * np.sin(phase + turn * np.c_[:4]) + 0.2 * noise((4, 100), seed)

    kinds = [(1, 0.3), (9, 0.3), (9, 2), (1, 0.3), (9, 2), (9, 0.3)]
    found = []
    for first_seed in range(0, 60, 6):
        y = np.hstack([stride(*kind, first_seed + k) for k, kind in enumerate(kinds)])
        starts = narrows.segment(y[None])["start"].to_numpy()
        assert (abs(starts - starts.round(-2)) <= 10).all()
        assert {100, 300, 400} <= set(starts.round(-2))
        found += [cut in starts.round(-2) for cut in (200, 500)]
    # At these two, only the phases between the channels change.
    assert np.mean(found) >= 0.7


def test_the_channel_that_changes_is_named():
    frame = pd.DataFrame({"unique_id": "a", "ds": range(200), "load": noise(200, 1)})
    frame["heat"] = np.repeat([40, 60], 100) + 0.1 * noise(200)
    assert narrows.segment(frame, target_col=["load", "heat"])["change"][1] == "heat level up 50%"


def test_sensitivity_admits_fainter_changes():
    series = [noise(200, seed) + np.repeat([0, 0.9], 100) for seed in range(20)]
    counts = []
    for sensitivity in (0.25, 1, 4):
        evidence = narrows.segment(series, sensitivity=sensitivity)["evidence"].dropna()
        assert (evidence >= sensitivity**-0.5).all()
        counts.append(len(evidence))
    assert counts[0] + 3 < counts[1] < counts[2] - 3


def test_n_changes_gives_the_clearest():
    y = np.repeat([0, 3, 23, 13], 50) + 0.3 * noise(200)
    assert segmented(y, n_changes=0)[0] == []
    assert segmented(y, n_changes=1)[0] == [100]
    assert segmented(y, n_changes=2)[0] == [100, 150]
    cuts, table = segmented(y, n_changes=5)
    assert len(cuts) == 5
    assert [cut for cut, e in zip(cuts, table["evidence"][1:], strict=True) if e > 1] == [
        50,
        100,
        150,
    ]


@pytest.mark.parametrize(
    "option", [{"sensitivity": 0}, {"sensitivity": "2"}, {"n_changes": -1}, {"n_changes": 1.5}]
)
def test_bad_options_are_refused(option):
    with pytest.raises(narrows.InputError, match=next(iter(option))):
        narrows.segment(noise(50), **option)


def test_awkward_series_are_tiled_by_their_segments():
    for seed in range(40):
        rng = np.random.default_rng(seed)
        count = int(np.exp(rng.uniform(2, 6.5)))
        y = 3 * wave(count, rng.choice([7, 9.3, 24])) + rng.standard_normal((1 + seed % 2, count))
        for first in rng.integers(count, size=4):
            part = y[rng.integers(len(y)), first : first + rng.integers(count // 2)]
            part[:] = [np.nan, 0, 7, part * 9, part + 20][rng.integers(5)]
        y[:, [0, -1]] = 1
        table = narrows.segment(y[None], n_changes=[None, None, 4][seed % 3])
        assert [*table["start"], count] == [0, *table["end"] + 1]
        assert (table["end"] >= table["start"]).all()
        assert table["evidence"][1:].between(0, 1e12).all()
        assert not table["change"][1:].str.contains("nan|inf").any()


@pytest.mark.parametrize("model", [m for m in noise_models() if not m.wanders])
def test_the_filter_agrees_with_a_cholesky_factor(model):
    y = noise(30)
    y[[4, 5, 17]] = np.nan
    known = np.flatnonzero(~np.isnan(y))
    memory = model.level_memory
    covariance = model.level / (1 - memory**2) * memory ** np.abs(known - known[:, None])
    factor = np.linalg.cholesky(covariance + model.white * np.eye(len(known)))
    columns = np.column_stack([y[known], np.ones(len(known)), known])
    expected = scipy.linalg.solve_triangular(factor, columns, lower=True)
    np.testing.assert_allclose(whiten(y, model)[known, :3], expected, atol=1e-9)
