"""Backtests cut where they should, cannot leak, and score as plain loops do."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import BaseEstimator
from utilsforecast import losses

from narrows import Forecaster, InputError, NarrowsWarning
from narrows.forecasting.evaluation import backtest, cross_validation
from narrows.forecasting.evaluation._scores import seasonal_error, seasonal_naive


class Spy(BaseEstimator):
    """Forecasts the mean of all it was fitted on plus that of each history, so any leak shows."""

    def __init__(self, joint=False, future_cols=None):
        self.joint = joint
        self.future_cols = future_cols

    def input_schema(self):
        return Forecaster(future_cols=self.future_cols).input_schema()

    def fit(self, panel, h):
        self.mean_, self.seasons_ = np.nanmean(panel.values), (4,)
        return self

    def predict(self, h, df, X_df, level, point):
        series, leads = np.divmod(np.arange(len(df) * h), h)
        own = pd.Series(df.values[:, 0]).groupby(df.rows()[0]).mean().to_numpy()
        centre = (self.mean_ + own[series]) / 2 + (X_df["price"].ravel() if X_df else 0)
        bounds = {
            f"RIB-{side}-{k:g}": centre + sign * k / 50
            for k in level or ()
            for side, sign in (("lo", -1), ("hi", 1))
        }
        return df.frame(
            series, {"RIB": centre, **bounds, "RIB-mean": centre}, df.lengths[series] + leads
        )


def panel_of(dated, lengths=(40, 37, 20)):
    rng = np.random.default_rng(0)
    parts = [
        pd.DataFrame(
            {
                "unique_id": f"s{i}",
                "ds": pd.date_range("2020", periods=n, freq="MS") if dated else np.arange(n),
                "y": rng.normal(size=n),
                "price": rng.normal(size=n),
            }
        )
        for i, n in enumerate(lengths)
    ]
    return pd.concat(parts, ignore_index=True)


def test_dated_series_share_their_cutoffs():
    result = cross_validation(Spy(), panel_of(dated=True), h=4, n_windows=2)
    sizes = result.groupby(["unique_id", result["cutoff"].astype(str)]).size().to_dict()
    assert sizes == {
        ("s0", "2022-08-01"): 4,
        ("s0", "2022-12-01"): 4,
        ("s1", "2022-08-01"): 4,
        ("s1", "2022-12-01"): 1,
    }


def test_numbered_series_are_cut_from_their_own_ends():
    frame = panel_of(dated=False)
    result = cross_validation(Spy(), frame, h=4, n_windows=2, step_size=1)
    cutoffs = result.groupby("unique_id")["cutoff"].unique().map(list).to_dict()
    assert cutoffs == {"s0": [34, 35], "s1": [31, 32], "s2": [14, 15]}
    assert list(result) == ["unique_id", "ds", "cutoff", "y", "RIB"]
    assert len(result.merge(frame, on=["unique_id", "ds", "y"])) == 24


@pytest.mark.parametrize(("dated", "joint"), [(True, False), (False, True)])
@pytest.mark.parametrize("refit", [False, True])
def test_nothing_after_a_cutoff_reaches_its_forecast(dated, joint, refit):
    frame = panel_of(dated)
    before = cross_validation(Spy(joint), frame, h=3, n_windows=3, refit=refit)
    for cutoff, expected in before.groupby("cutoff"):
        changed = frame.assign(y=frame["y"].where(frame["ds"] <= cutoff, 1000 * frame["y"]))
        after = cross_validation(Spy(joint), changed, h=3, n_windows=3, refit=refit)
        assert list(after[after["cutoff"] == cutoff]["RIB"]) == list(expected["RIB"])


def test_future_covariates_are_those_of_the_forecast_steps():
    frame = panel_of(dated=True)
    plain, told = (cross_validation(Spy(future_cols=c), frame, h=5) for c in (None, "price"))
    prices = told.merge(frame, on=["unique_id", "ds"])["price"]
    np.testing.assert_allclose(told["RIB"] - plain["RIB"], prices)


def test_scores_agree_with_utilsforecast():
    frame = panel_of(dated=False)
    result = backtest(Spy(), frame, h=6, level=[20, 40, 60, 80])
    past = frame.drop(frame.groupby("unique_id").tail(6).index)
    table = result.frame.drop(columns="cutoff").assign(SeasonalNaive=result.naive)
    mase = losses.mase(table, ["RIB", "SeasonalNaive"], 4, past)
    np.testing.assert_allclose(result.summary["MASE"][:2], mase[["RIB", "SeasonalNaive"]].mean())
    names = [f"RIB-lo-{k}" for k in (80, 60, 40, 20)] + ["RIB"]
    names += [f"RIB-hi-{k}" for k in (20, 40, 60, 80)]
    pinball = losses.scaled_mqloss(table, {"RIB": names}, np.arange(1, 10) / 10, 4, past)
    assert result.summary.loc["RIB", "quantile loss"] == pytest.approx(2 * pinball["RIB"].mean())
    covered = losses.coverage(table, ["RIB"], 60)["RIB"].mean()
    assert result.summary.loc["RIB", "coverage 60"] == pytest.approx(covered)


def test_constant_pasts_and_blank_truths_are_left_out_and_counted():
    frame = panel_of(dated=False)
    frame.loc[(frame["unique_id"] == "s2") & (frame["ds"] < 14), "y"] = 7.0
    frame.loc[39, "y"] = np.nan
    result = backtest(Spy(), frame, h=6)
    assert (result.unscaled, len(result.frame)) == (1, 17)
    scaled = result.by_series["RIB", "MASE"]
    assert result.summary.loc["RIB", "MASE"] == pytest.approx(scaled[[0, 1]].mean())
    assert np.isfinite(result.summary).all(axis=None)


def test_holding_out_everything_is_refused():
    with pytest.raises(InputError, match="fewer windows"):
        cross_validation(Spy(), panel_of(dated=True), h=10, n_windows=4)


@given(seed=st.integers(0, 999), season=st.integers(1, 9), h=st.integers(1, 12))
def test_the_naive_forecast_agrees_with_a_loop(seed, season, h):
    rng = np.random.default_rng(seed)
    series = [np.where(rng.random(n) < 0.3, np.nan, rng.normal(size=n)) for n in (25, 3, 12)]
    values, offsets = np.concatenate(series), np.array([0, 25, 28, 40])
    centre, _ = seasonal_naive(values, offsets, season, h)
    for y, row, scale in zip(series, centre, seasonal_error(values, offsets, season), strict=True):
        seen = [t for t in range(len(y)) if not np.isnan(y[t])]
        for lead in range(h):
            same = [t for t in seen if (len(y) + lead - t) % season == 0] or seen
            np.testing.assert_equal(row[lead], y[same[-1]] if same else np.nan)
        errors = [abs(y[t] - y[t - season]) for t in seen if t - season in seen]
        np.testing.assert_allclose(scale, np.mean(errors) if errors else np.nan)


@pytest.mark.parametrize(
    ("first", "lengths"),
    [(1980, (40, 37, 20)), (1980, (40, 20)), (0, (40, 40, 20)), (1, (40, 40, 20))],
)
def test_numbered_times_that_are_shared_are_cut_at_shared_times(first, lengths):
    frame = panel_of(False, lengths).assign(ds=lambda frame: frame["ds"] + first)
    before = cross_validation(Spy(), frame, h=4)
    assert set(before["cutoff"]) == {first + 35}
    changed = frame.assign(y=frame["y"].where(frame["ds"] <= first + 35, 1000.0))
    assert list(cross_validation(Spy(), changed, h=4)["RIB"]) == list(before["RIB"])


def test_a_mistyped_year_is_named():
    frame = panel_of(True, (40,) * 9)
    frame.loc[17, "ds"] = pd.Timestamp("2042-06-01")
    with pytest.raises(InputError, match="2042-06-01 in series 's0'"):
        cross_validation(Spy(), frame, h=4)
    frame.loc[17, "ds"] = pd.Timestamp("2023-12-01")
    with pytest.warns(NarrowsWarning, match="'s0' runs to 2023-12-01, but 8 of 9"):
        cross_validation(Spy(), frame, h=4)
