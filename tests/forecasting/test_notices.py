"""What a planner is told of series that add up, and of series that have ended."""

import numpy as np
import pandas as pd
import pytest

from narrows import Forecaster, NarrowsWarning
from narrows.data import Schema, to_panel
from narrows.forecasting._identities import find_identity
from narrows.forecasting.features import is_stale


def long(series, freq="MS", start="2015-01-01"):
    wide = pd.DataFrame(series)
    wide.index = pd.date_range(start, periods=len(wide), freq=freq, name="ds")
    return wide.reset_index().melt("ds", var_name="unique_id", value_name="y").dropna()


def fit(df):
    return Forecaster(max_steps=0, random_state=0).fit(df, 3)


def related(rng, count, length):
    """Series that share a trend and a season, as those that do not add up also may."""
    steps = np.arange(length)
    shape = 100 + steps + 20 * np.sin(steps * np.pi / 6)
    return rng.uniform(5, 50, (count, 1)) * (shape + rng.normal(0, 3, (count, length)))


@pytest.mark.parametrize("seed", range(12))
def test_a_sum_or_a_difference_is_found_and_a_near_one_is_not(seed):
    rng = np.random.default_rng(seed)
    shops, length = [1, 3, 200][seed % 3], [30, 90][seed % 2]
    signs = {"sales": 1, "cost": -1, "tax": rng.choice([-1, 0, 1])}
    series = {}
    for kind in signs:
        series |= {f"{kind}/{k}": y for k, y in enumerate(related(rng, shops, length))}
    for k in range(shops):
        series[f"profit/{k}"] = sum(sign * series[f"{kind}/{k}"] for kind, sign in signs.items())
    df = long(series).round({"y": 0}).drop(index=5)
    found = find_identity(to_panel(df, Schema())).rename(lambda name: name.split("/")[0])
    expected = {kind: sign for kind, sign in signs.items() if sign} | {"profit": -1}
    assert (-found["profit"] * found).to_dict() == expected
    assert find_identity(to_panel(df.assign(y=df.y + rng.normal(0, 30, len(df))), Schema())) is None


@pytest.mark.parametrize("mean", [0.05, 0.3, 1, 1000])
def test_counts_copies_and_constants_add_up_to_nothing(mean):
    counts = np.random.default_rng(0).poisson(mean, (300, 24))
    counts[1], counts[2], counts[3] = counts[0], 0, 7
    assert find_identity(to_panel(long(dict(enumerate(counts))), Schema())) is None


def test_the_total_of_many_is_found_and_the_warning_spells_an_identity_out():
    parts = related(np.random.default_rng(0), 100, 40)
    df = long(dict(enumerate([parts.sum(axis=0), *parts])))
    assert len(find_identity(to_panel(df, Schema()))) == 101
    with pytest.warns(NarrowsWarning, match="'Profit' is 'sales' - 'cost', .* leave 'Profit' out"):
        fit(long({"Profit": parts[0] - parts[1], "cost": parts[1], "sales": parts[0]}))


@pytest.mark.parametrize(
    ("freq", "late", "stale"),
    [("MS", 30, True), ("MS", 9, False), ("D", 800, True), ("D", 200, False), ("YS", 2, False)],
)
def test_a_series_is_stale_after_a_year(freq, late, stale):
    y = np.arange(late + 20.0)
    df = long({"old": np.where(y < 20, y, np.nan), "live": y}, freq)
    assert is_stale(to_panel(df, Schema())).tolist() == [stale, False]


def test_a_stale_series_is_named_and_drawn_last():
    y = related(np.random.default_rng(0), 7, 60)
    y[0, 24:] = np.nan
    model = fit(long(dict(zip(["old", *"abcdef"], y, strict=True))))
    with pytest.warns(NarrowsWarning, match="'old'.* last seen at 2016-12-01"):
        model.predict()
    titles = [axes.get_title("left") for axes in model.plot().axes]
    assert "a" in titles
    assert "old" not in titles
