"""When things happen counts where the data show it, and sample rates do not."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter, resample_poly
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

import narrows
from narrows import Forecaster, InputError, NarrowsWarning
from narrows.data import Schema, to_panel

GROUP = np.arange(60) % 2


def told_apart(model):
    return cross_val_score(KNeighborsClassifier(5), model.embedding_, GROUP).mean()


def dated(starts, freq, length, rule, zone=None):
    rng, parts = np.random.default_rng(0), []
    for i, start in enumerate(starts):
        times = pd.date_range(start, periods=length, freq=freq, tz=zone)
        y = np.asarray(rule(times, GROUP[i])) + 0.1 * rng.standard_normal(length)
        parts.append(pd.DataFrame({"unique_id": i, "ds": times, "y": y}))
    return pd.concat(parts)


def peak(phase, period):
    return np.exp(2 * np.cos(2 * np.pi * np.asarray(phase) / period) - 2)


CYCLES = {
    "day": ("h", 247, lambda t, g: peak(t.hour - 7 - 12 * g, 24), "around 07:00"),
    "week": ("D", 60, lambda t, g: peak(t.day_of_week - 1 - 4 * g, 7), "on Tuesdays"),
    "year": ("MS", 40, lambda t, g: peak(t.month - 3 - 6 * g, 12), "in March"),
    "twelve months": ("MS", 12, lambda t, g: peak(t.month - 3 - 6 * g, 12), "in March"),
}


@pytest.mark.parametrize(("freq", "length", "rule", "words"), CYCLES.values(), ids=CYCLES)
@pytest.mark.slow
def test_peaks_by_the_clock_count_and_the_start_of_the_export_does_not(
    quick, freq, length, rule, words, tmp_path
):
    # The hours cross a change of the clocks.
    starts = pd.date_range("2024-03-25", periods=24, freq=freq)
    data = dated(starts[np.arange(60) // 2 % 24], freq, length, rule, "Europe/Berlin")
    model = quick(n_steps=150).fit(data)
    assert told_apart(model) == 1
    assert f"above its mean {words}" in model.clusters_["description"][model.labels_[0]]
    model.save(tmp_path / "m")
    np.testing.assert_allclose(
        narrows.load(tmp_path / "m").transform(data), model.embedding_, 0, 1e-4
    )
    alike = dated(starts[5 * GROUP], freq, length, lambda t, _: rule(t, 0))
    assert told_apart(quick(n_steps=150).fit(alike)) < 0.75


def test_the_clock_is_left_out_if_asked_or_if_the_data_do_not_follow_it(quick):
    freq, length, rule, _ = CYCLES["day"]
    starts = pd.date_range("2024", periods=30, freq="h").repeat(2)
    assert (
        told_apart(quick(timing="ignore", n_steps=150).fit(dated(starts, freq, length, rule))) < 0.8
    )
    noise = dated(starts, freq, length, lambda t, _: np.zeros(len(t)))
    np.testing.assert_array_equal(
        *(quick(timing=t).fit(noise).embedding_ for t in ("auto", "ignore"))
    )


@pytest.mark.parametrize("metric", ["balanced", "whitened", "raw"])
def test_series_without_dates_on_a_map_by_the_clock(quick, metric):
    model = quick(metric=metric).fit(dated(["2024"] * 10, *CYCLES["day"][:3]))
    with pytest.warns(NarrowsWarning, match="have no dates"):
        assert np.isfinite(model.transform(peak(np.arange(247), 24))).all()


def test_aligned_shapes_count_where_there_is_a_shared_one_or_if_asked(quick):
    t, noise = np.arange(400), np.random.default_rng(0).standard_normal((60, 400))
    bump = noise + 2 * np.exp(-(((t - 130 - 140 * GROUP[:, None]) / 20) ** 2))
    shared = bump + 1.5 * np.sin(2 * np.pi * t / 400) ** 2
    assert told_apart(quick(n_steps=150).fit(shared)) == 1
    assert told_apart(quick(n_steps=150, timing="aligned").fit(bump)) == 1
    assert told_apart(quick(n_steps=150, timing="ignore").fit(bump)) < 0.8


def peaks(rng, places, length):
    width, height = rng.uniform(0.02, 0.05) * length, rng.uniform(3, 8)
    bumps = np.exp(-0.5 * ((np.arange(length) - length * places[:, None]) / width) ** 2)
    return height * bumps + rng.standard_normal(bumps.shape)


@pytest.mark.parametrize(("count", "length"), [(3, 100), (4, 60), (6, 500)])
def test_groups_that_each_share_a_shape_are_aligned(quick, count, length):
    groups = np.arange(25 * count) % count
    series = peaks(np.random.default_rng(count), np.linspace(0.2, 0.8, count)[groups], length)
    model = quick(n_steps=200).fit(series)
    assert model.timing_ == ("shape",)
    assert adjusted_rand_score(groups, model.labels_) > 0.95


@pytest.mark.parametrize("count", [8, 40, 300])
def test_series_with_near_neighbours_at_any_time_are_not_aligned(quick, count):
    rng = np.random.default_rng(count)
    walks = rng.standard_normal((count, 100)).cumsum(axis=1)
    waves = np.sin(np.arange(100) / 5 + rng.uniform(0, 7, (count, 1)))
    for series in (walks, waves, peaks(rng, rng.random(count), 100)):
        assert quick(n_steps=0, n_clusters=1).fit(series).timing_ == ()


def recordings(rates, seconds=0.25, tone=0.0):
    """One process below 1.9 kHz. Faster recordings also hear a tone of 3 kHz, which must go."""
    rng, parts = np.random.default_rng(0), []
    for i, rate in enumerate(rates):
        y = lfilter([1], [1, -1, 0.5], rng.standard_normal(int(4_000 * seconds)))
        y = resample_poly(y, rate, 4_000, window=("kaiser", 10))
        t = np.arange(len(y)) / rate
        y += tone * (rate > 6_000) * np.sin(2 * np.pi * 3_000 * t)
        parts.append(pd.DataFrame({"unique_id": i, "ds": t.round(6), "y": y}))
    return pd.concat(parts)


@pytest.mark.parametrize("resample", [None, 1 / 4_000])
def test_sample_rates_are_matched_and_leave_no_trace(quick, resample, tmp_path):
    data = recordings(np.where(GROUP, 11_025, 4_000), tone=3)
    quick(resample=resample, n_steps=150).fit(data).save(tmp_path / "m")
    model = narrows.load(tmp_path / "m")
    assert model.step_.size == pytest.approx(1 / 4_000, rel=1e-4)
    assert (told_apart(model) < 0.75, len(model.clusters_)) == (True, 1)
    for one in (0, 1):
        alone = model.transform(data[data["unique_id"] == one])
        np.testing.assert_allclose(alone, model.embedding_[[one]], atol=1e-3)
    with pytest.raises(InputError, match="resample="):
        model.set_params(resample=None).transform(recordings([2_000]))


def test_the_filter_keeps_what_the_new_rate_can_hold_and_restores_gaps():
    t = np.arange(4_410) / 44_100
    y = np.sin(2 * np.pi * 500 * t) + np.sin(2 * np.pi * 7_000 * t)
    frame = pd.DataFrame({"unique_id": 0, "ds": t, "y": y}).drop(range(2_205, 2_646))
    found = to_panel(frame, Schema(resample=1 / 8_000, rates_="match")).values[:, 0]
    assert np.flatnonzero(np.isnan(found)).tolist() == list(range(400, 480))
    expected = np.sin(2 * np.pi * 500 * np.arange(800) / 8_000)
    np.testing.assert_allclose(found[20:380], expected[20:380], atol=1e-3)


def test_a_forecaster_is_never_given_values_that_a_filter_took_from_the_future():
    with pytest.raises(InputError, match="different steps"):
        Forecaster().fit(recordings([4_000, 8_000]))
