"""Descriptions and reasons name what was planted, and are true of the raw values."""

import re
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import kurtosis

import narrows
from benchmarks.planted_kinds import KINDS, Draw, frame
from benchmarks.statements import fault, faults, tables_of

UNTRAINED = {"n_steps": 0, "n_lags": 0, "n_clusters": 1, "readouts": False, "random_state": 0}


def fit(data, **options):
    return narrows.SeriesMap(target_col=list(data.columns[2:]), **UNTRAINED | options).fit(data)


def describe(data, labels):
    """The descriptions of given groups, each of whose clauses must pass the independent check."""
    model = fit(data)
    texts = replace(model.map_.assessor, labels=labels).descriptions()
    grouped = SimpleNamespace(labels_=labels, ids_=model.ids_, clusters_={"description": texts})
    assert [found for found in faults(grouped, data) if found[1]] == []
    return texts


def halves(count):
    return np.arange(count) * 2 // count


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", [0, 1])
def test_the_first_clause_names_what_was_planted(kind, seed):
    data, pattern = getattr(Draw(seed, 16), kind)()
    ours, _ = describe(data, halves(16))
    assert re.search(pattern, ours.split("; ")[0])
    assert "y:" not in ours


@pytest.mark.parametrize(
    ("clause", "verdict"),
    [
        ("higher level (20, others 10)", None),
        ("lower level (10, others 20)", "false"),
        ("higher level (30, others 10)", "imprecise"),
        ("grows 50% over 50 steps (others +60%)", "imprecise|false"),
        ("2 times the amplitude at periods of 4.5 to 5.6 steps (1.4, others 0.7)", None),
        ("0.5 times the amplitude at periods of 4.5 to 5.6 steps (0.7, others 1.4)", "false"),
    ],
)
def test_the_independent_check_can_fail(clause, verdict):
    wave = 10 + np.sin(2 * np.pi * np.arange(50) / 5)
    ours, theirs = tables_of(frame(np.array([2 * wave, wave]))).values()
    found = fault(clause, [ours], {"others": [theirs]})
    assert found is None if verdict is None else re.match(verdict, found)


@pytest.mark.parametrize("kind", ["white", "red", "counts"])
def test_nothing_is_said_of_random_groups(process, kind):
    assert describe(frame(process(kind, 60, 200)), np.arange(60) % 3) == ["", "", ""]


@pytest.mark.parametrize("steps", [24, 36, 1_000])
def test_no_period_is_named_that_the_series_are_too_short_to_show(process, steps):
    red = np.vstack([process("white", 15, steps).cumsum(axis=1), process("white", 15, steps, 1)])
    model = fit(frame(red))
    assert max(model.map_.assessor.fitted.plan.edges) <= steps / 2.5
    assert all(describe(frame(red), halves(30)))


@pytest.mark.parametrize("rate", [0.12, 0.4, -0.3])
@pytest.mark.parametrize("months", [24, 60])
def test_growth_is_compound_and_no_season_is_taken_for_it(rate, months):
    times = pd.date_range("2019-01-01", periods=months, freq="MS")
    noise = np.random.default_rng(0).lognormal(0, 0.01, (16, months))
    rates = np.where(halves(16), 0, rate)[:, None]
    sales = (1 + rates) ** (np.arange(months) / 12) * np.where(times.month == 12, 3, 1) * noise
    ours, theirs = describe(frame(sales, times), halves(16))
    word, percent = re.match(r"(grows|shrinks) (\S+)% a year", ours).groups()
    assert float(percent) * (1 if word == "grows" else -1) == pytest.approx(100 * rate, abs=1.6)
    assert not re.match(r"(grows|shrinks) \d\d", theirs)


@pytest.mark.parametrize("period", [7, 24, 96])
def test_undated_series_get_a_profile_over_the_cycle_that_they_share(process, period):
    phase = np.arange(9 * period) % period
    evening = np.abs(phase - round(0.75 * period)) <= period // 24
    load = 5 + np.sin(2 * np.pi * phase / period) + 3 * np.outer(1 - halves(16), evening)
    ours, _ = describe(frame(load + 0.1 * process("white", 16, len(phase))), halves(16))
    step = re.match(rf"\S+ above its mean at steps? (\d+)\D+(?:\d+ )?of each {period} ", ours)[1]
    assert abs(int(step) / period - 0.75) < 0.08
    assert fit(frame(process("sine", 40, 300))).map_.assessor.fitted.plan.period == 0


def test_a_group_between_others_is_compared_with_one_of_them(process):
    series = process("white", 45, 200) * np.repeat([1, 9, 3], 15)[:, None]
    between = describe(frame(series), np.arange(45) // 15)[2]
    assert re.match(r"(2\.9|3|3\.1) times the amplitude \(\S+, cluster 0 has", between)


def test_a_pair_of_channels_is_named_once(process):
    channels = {f"y{k}": process("red", 16, 200, k) for k in range(6)}
    channels["y5"][:8] += 2 * channels["y1"][:8]
    ours, theirs = describe(frame(channels), halves(16))
    assert ours.count("y1 and y5 move together") == ours.count(" move ") == 1
    assert theirs.count("y1 and y5 hardly move together") == theirs.count(" move ") == 1


@pytest.mark.parametrize("hertz", [27, 143, 610])
def test_a_tripled_line_is_named_and_nothing_else_is_said_to_fall(hertz):
    rng = np.random.default_rng(hertz)
    times = pd.to_timedelta(np.arange(2_048) * 500, unit="us")

    def record(count, gain):
        turns = 2 * np.pi * hertz * times.total_seconds().to_numpy() + rng.uniform(0, 7, (count, 1))
        return frame(gain * np.sin(turns) + rng.standard_normal((count, 2_048)), times)

    healthy, faulty = record(25, 0.7), record(5, 2.1)
    faulty["unique_id"] += " later"
    model = fit(healthy)
    for reason in model.locate(faulty)["reason"]:
        ratio, line = re.match(r"(\S+) times the amplitude at (\S+) Hz", reason).groups()
        assert (2 < float(ratio) < 3.5, float(line)) == (True, pytest.approx(hertz, rel=0.02))
        assert not re.search(r"0\.\d+ times", reason)
    assert [found for found in faults(model, healthy, faulty) if found[1]] == []


def test_reasons_on_real_bearings_are_true(data_dir):
    data = pd.read_parquet(data_dir / "maps" / "cwru_bearing.parquet")
    is_fitted = data["label"] == "B007"
    data = data[["unique_id", "ds", "y"]]
    new = data[~is_fitted & data["unique_id"].isin(data["unique_id"].unique()[::24])]
    checked = list(faults(fit(data[is_fitted]), data[is_fitted], new))
    assert len(checked) >= 16
    assert [found for found in checked if found[1]] == []


@pytest.mark.parametrize("unit", [1e-100, 1e100])
def test_units_change_no_share_and_gaps_little(unit):
    data, _ = Draw(0, 16).quiet_weekends()
    plain = describe(data, halves(16))[0].split("; ")[0]
    assert describe(data.assign(y=unit * data["y"]), halves(16))[0].startswith(plain)
    gappy = data.assign(y=data["y"].mask(np.random.default_rng(0).random(len(data)) < 0.05))
    assert describe(gappy, halves(16))[0].split()[1:6] == plain.split()[1:6]


def test_the_measures_that_colour_a_page(process):
    kinds = [process(kind, 1, 1_000)[0] for kind in ("sine", "white", "counts")]
    series = np.array([*kinds, kinds[1].cumsum()])
    arrays = fit(frame(series)).map_.assessor.fitted.arrays
    np.testing.assert_allclose(arrays["spikiness"][:, 0], kurtosis(series, 1, False), 1e-4)
    assert arrays["rhythm"][0] > 0.6 > 0.3 > arrays["rhythm"][1:3].max()


def test_the_figure_and_the_table_give_each_clusters_profile_and_volume(quick):
    data, _ = Draw(3, 24).hour()
    model = quick(n_clusters=2, n_steps=100).fit(data)
    cluster = data["unique_id"].map(pd.Series(model.labels_, model.ids_))
    volumes = data["y"].groupby(cluster).sum() / data["y"].sum()
    np.testing.assert_allclose(model.clusters_["volume_share"], volumes, 1e-5)
    percent = 100 * data["y"] / data.groupby("unique_id")["y"].transform("mean")
    hourly = percent.groupby([cluster, data["ds"].dt.hour, data["unique_id"]]).mean()
    figure = narrows.mapping.build_cluster_view(model).figure()
    for k, ax in enumerate(figure.axes):
        assert ax.get_title("left") == f"{k}: 12 series, {volumes[k]:.0%} of the volume"
        np.testing.assert_allclose(ax.lines[0].get_ydata(), hourly[k].groupby("ds").median(), 1e-4)
    assert len(figure.axes) == 2


def test_values_that_are_no_amounts_have_no_volume(fitted):
    assert fitted.clusters_["volume_share"].isna().all()
