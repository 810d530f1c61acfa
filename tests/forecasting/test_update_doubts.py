"""Nights that would spoil a history are refused, and ordinary ones like them are taken."""

import copy
import warnings
from dataclasses import replace
from functools import reduce

import numpy as np
import pandas as pd
import pytest

from narrows import Forecaster, InputError, NarrowsWarning
from narrows.data import Schema, to_panel
from narrows.data.update import append, read_new_rows, refuse_stray_end
from narrows.forecasting._omitted_zeros import warn_of_omitted_zeros

DAY = pd.Timedelta("1D")
SUMS = Schema(agg="sum")


def receipts(rates, length=200, seed=0, freq="D", shape=lambda times: 1):
    """A row for each series and step at which something was sold."""
    times = pd.date_range("2025-01-01", periods=length, freq=freq)
    ids = [f"s{i % 2}/item{i // 2}" for i in range(len(rates))]
    df = pd.MultiIndex.from_product([ids, times], names=["unique_id", "ds"]).to_frame(index=False)
    expected = np.outer(rates, np.ones(length) * shape(times))
    df["y"] = np.random.default_rng(seed).poisson(expected).ravel() * 1.0
    return df[df.y > 0]


def updated(stored, rows, *accept):
    return append(stored, read_new_rows(rows, stored, stored.schema), None, accept, 1024)


def last_night(df, schema=SUMS):
    return to_panel(df[df.ds < df.ds.max()], schema), df[df.ds == df.ds.max()]


def assert_same(panel, df):
    np.testing.assert_array_equal(panel.values, to_panel(df, panel.schema).values)


def closed_on_sundays(times):
    return times.day_of_week < 6


@pytest.mark.parametrize("seed", range(6))
def test_one_row_dated_some_days_ahead_is_refused(seed):
    rng = np.random.default_rng(seed)
    df = receipts([[100] * 4, [30, 3, 300] * 5, [0.5] * 200][seed % 3], seed=seed)
    for schema, fewest_days in ((SUMS, 1), (Schema(), 2)):
        stored, today = last_night(df, schema)
        for days in (fewest_days, *rng.integers(3, 25, 2)):
            stray = today.sample(1, random_state=rng).assign(ds=df.ds.max() + days * DAY)
            with pytest.raises(InputError, match=f"{stray.ds.iloc[0].date()} of series"):
                updated(stored, pd.concat([today, stray]))
        assert_same(updated(stored, pd.concat([today, stray]), "gaps"), pd.concat([df, stray]))


@pytest.mark.parametrize("seed", range(3))
def test_so_is_such_a_row_in_a_whole_history_of_events(seed):
    df = receipts([[100] * 4, [30, 3, 300] * 5, [0.5] * 200][seed], 100, seed)
    ahead = df[df.ds == df.ds.max()].assign(ds=df.ds.max() + (3 + 7 * seed) * DAY)
    mistyped = pd.concat([df, ahead[:1]])
    with pytest.raises(InputError, match=f"{ahead.ds.iloc[0].date()} of series"):
        Forecaster(agg="sum").fit(mistyped)
    refuse_stray_end(to_panel(mistyped, Schema(agg="sum", freq="D")))
    refuse_stray_end(to_panel(pd.concat([df, ahead]), SUMS))  # All reopen after a holiday.


@pytest.mark.parametrize("seed", range(6))
def test_missed_nights_are_not_stored_as_no_sales(seed):
    df = receipts([[100], [30] * 4, [0.3] * 200][seed % 3], seed=seed, shape=closed_on_sundays)
    days = np.sort(df.ds.unique())
    for missed in (1, 2 + seed):
        past, today = df[df.ds < days[-1 - missed]], df[df.ds == days[-1]]
        stored = to_panel(past, SUMS)
        with pytest.raises(InputError, match="No series has a row"):
            updated(stored, today)
        assert_same(updated(stored, today, "gaps"), pd.concat([past, today]))
        assert_same(updated(stored, df.drop(past.index)), df)
        zeros = df.drop(past.index).assign(y=lambda rows: rows.y * (rows.ds == days[-1]))
        assert_same(updated(stored, zeros), pd.concat([past, today]))
        updated(to_panel(past, Schema()), today)  # Without agg=, they are blanks.


def test_a_pause_like_an_earlier_holiday_is_taken_and_named():
    df = receipts([50] * 4, shape=lambda times: ~np.isin(np.arange(200), [120, 198]))
    stored, today = last_night(df)
    with pytest.warns(NarrowsWarning, match="No series has a row in the 1 step"):
        assert_same(updated(stored, today), df)
    with pytest.raises(InputError, match="no such pause"):
        updated(stored, today.assign(ds=today.ds + 2 * DAY))


@pytest.mark.parametrize(
    ("rates", "freq", "shape"),
    [
        ([0.2], "D", lambda times: 1),
        ([3], "D", lambda times: 1),
        ([0.4] * 8, "D", lambda times: 1),
        ([50] * 4, "D", closed_on_sundays),
        ([50] * 4, "D", lambda times: (times.day_of_week < 5) | (times.day < 8)),
        ([2] * 4, "h", lambda times: (times.hour > 7) & (times.hour < 19)),
    ],
)
def test_ordinary_nights_are_never_refused(rates, freq, shape):
    df = receipts(rates, 160, freq=freq, shape=shape)
    times = np.sort(df.ds.unique())
    first = len(times) * 2 // 3
    stored = to_panel(df[df.ds < times[first]], Schema(agg="sum", freq=freq))
    with warnings.catch_warnings(action="ignore", category=NarrowsWarning):
        for night in np.array_split(times[first:], 2 * len(times[first:]) // 3):
            stored = updated(stored, df[df.ds.isin(night)])
            refuse_stray_end(replace(stored, schema=SUMS))
    assert stored.values.sum() == df.y.sum()


@pytest.mark.parametrize("seed", range(4))
def test_a_late_receipt_does_not_replace_its_day(seed):
    rng = np.random.default_rng(seed)
    df = receipts(rng.uniform(30, 300, 6), seed=seed)
    stored, today = last_night(df)
    week = df[df.ds > df.ds.max() - 7 * DAY]
    day = week.drop(today.index).sample(1, random_state=rng)
    late = day.assign(y=rng.choice([-2.0, 1.0, 9.0]))
    for rows in (late, pd.concat([today, late])):
        with pytest.raises(InputError, match=f"would replace the stored {day.y.iloc[0]:.0f}"):
            updated(stored, rows)
    assert_same(updated(stored, pd.concat([today, day, late])), pd.concat([df, late]))
    corrected = pd.concat([df.drop(day.index), late]).sort_index()
    assert_same(updated(stored, pd.concat([today, late]), "corrections"), corrected)
    assert_same(updated(stored, corrected.loc[week.index]), corrected)  # The whole week again.
    spiked = updated(stored, day.assign(y=day.y * 10))
    assert_same(updated(spiked, pd.concat([today, day])), df)


@pytest.mark.parametrize("length", [100, 200, 500])
def test_last_years_date_is_refused_and_an_old_correction_is_not(length):
    df = receipts([100] * 4, length)
    stored, today = last_night(df, Schema())
    wrong = today.assign(ds=today.ds - pd.DateOffset(years=1))
    with pytest.raises(InputError, match=str(wrong.ds.iloc[0].date())):
        updated(stored, wrong)
    updated(stored, wrong, "gaps")
    updated(stored, today.assign(ds=df.ds.min() - 3 * DAY))
    updated(stored, today.assign(ds=df.ds.min() + 30 * DAY))


def test_a_correction_older_than_a_model_keeps_is_taken():
    df = receipts([100], 2500, freq="h")
    model = Forecaster(max_steps=0, season_length=1).fit(df, 2)
    assert model.history_.stamps(0, 0)[0] > df.ds.min() + 30 * DAY
    np.testing.assert_array_equal(
        copy.copy(model).update(df[:1]).history_.values, model.history_.values
    )


@pytest.mark.parametrize("shops", [["N", "S"], ["1", "2"]])
def test_swapped_parts_of_an_id_are_refused_and_a_new_pair_is_not(shops):
    df = receipts([100] * 12)
    shop = df.unique_id.str[1].astype(int).map(dict(enumerate(shops)))
    item = (df.unique_id.str[-1].astype(int) + 1).astype(str)
    df = df.assign(unique_id=shop + "/" + item)
    stored, today = last_night(df[df.unique_id != f"{shops[0]}/2"], Schema())
    swapped = today.assign(unique_id=item + "/" + shop)
    with pytest.raises(InputError, match="swapped"):
        updated(stored, swapped)
    assert len(updated(stored, swapped, "ids")) > 15
    renamed = today.replace({f"{shops[1]}/1": f"{shops[0]}/2"})
    assert len(updated(stored, renamed)) == 12


@pytest.mark.parametrize("schema", [Schema(), SUMS])
def test_a_blank_erases_a_value_only_if_that_is_asked_for(schema):
    df = receipts([100] * 2)
    stored = to_panel(df, schema)
    blank = df[-1:].assign(y=np.nan)
    assert_same(updated(stored, blank), df)
    assert_same(updated(stored, blank, "blanks"), pd.concat([df[:-1], blank]))


def in_shop(df, shop="s1"):
    return df.unique_id.str.startswith(shop)


@pytest.mark.parametrize("seed", range(6))
def test_a_shop_that_is_missing_is_not_stored_as_no_sales(seed):
    rates = [[2] * 40, [0.2] * 400, [100, 100, 30, 30]][seed % 3]
    df = receipts(rates, 63 + 49 * seed, seed, shape=closed_on_sundays)
    stored, today = last_night(df)
    assert_same(updated(stored, today), df)
    with pytest.raises(InputError, match=f"{df.ds.max().date()}, for .*'s1'.*accept='gaps'"):
        updated(stored, today[~in_shop(today)])
    shut = updated(stored, today[~in_shop(today)], "gaps")
    assert_same(shut, df.drop(today.index[in_shop(today)]))
    with pytest.warns(NarrowsWarning, match="'s1'"):  # It has happened before.
        updated(shut, today[~in_shop(today)].assign(ds=df.ds.max() + DAY))


@pytest.mark.parametrize("seed", range(3))
def test_a_small_shop_is_missed_after_some_nights(seed):
    df = receipts([2, 0.25] * 20, seed=seed)
    days = np.sort(df.ds.unique())[-6:]
    stored = to_panel(df[df.ds < days[0]], SUMS)
    nights = [df[(df.ds == day) & ~in_shop(df)] for day in days]
    stored = updated(stored, nights[0])
    with pytest.raises(InputError, match="'s1'"):
        reduce(updated, nights[1:], stored)


@pytest.mark.parametrize("seed", range(8))
def test_a_late_receipt_does_not_hide_a_missed_night(seed):
    df = receipts([[100], [100, 40], [30, 3, 300] * 3, [0.5] * 200][seed % 4], seed=seed)
    *_, missed, today = (day for _, day in df.groupby("ds"))
    stored = to_panel(df[df.ds < missed.ds.max()], SUMS)
    stray = missed.sample(1, random_state=seed).assign(y=1.0)
    with pytest.raises(InputError, match=f"missing at {missed.ds.max().date()}"):
        updated(stored, pd.concat([stray, today]))
    assert_same(updated(stored, pd.concat([missed, today])), df)


def test_one_missing_series_is_named_only_if_it_always_sells():
    df = receipts([100, 100, 1, 1, 100, 100])
    stored, today = last_night(df)
    updated(stored, today[today.unique_id != "s0/item1"])
    with pytest.warns(NarrowsWarning, match="series 's0/item0'"):
        updated(stored, today[today.unique_id != "s0/item0"])


@pytest.mark.parametrize("seed", range(4))
def test_an_export_without_its_zeros_is_named(seed):
    rates = [[0.3] * 3, [1.5], [0.1, 100], [0.5]][seed]
    df = receipts(rates, seed=seed).assign(y=lambda rows: rows.y * (1 + 5 * (seed % 2)))
    with pytest.warns(NarrowsWarning, match="have no 0.*agg='sum'"):
        warn_of_omitted_zeros(to_panel(df, Schema(freq="D")))
    for agg in ("sum", "mean"):
        warn_of_omitted_zeros(to_panel(df, Schema(freq="D", agg=agg)))
    with_zero = df.assign(y=df.y.mask(df.index == df.index[3], 0))
    closed = receipts([8] * 3, seed=seed, shape=closed_on_sundays)
    readings = receipts([50], seed=seed).sample(frac=0.7, random_state=seed)
    for other in (with_zero, df.assign(y=df.y + 0.5), closed, readings):
        warn_of_omitted_zeros(to_panel(other, Schema(freq="D")))


def daily_table(seed):
    """Every series on every day, with its zeros. The third kind are slow sellers."""
    rates = [[100] * 4, [30, 3, 300] * 5, [0.5] * 200][seed % 3]
    wide = receipts(rates, 120, seed).pivot(index="ds", columns="unique_id", values="y")
    return wide.fillna(0).stack().rename("y").reset_index()


def split(df, days):
    is_new = df.ds > df.ds.max() - days * DAY
    return df[~is_new], df[is_new]


@pytest.mark.parametrize("schema", [Schema(), SUMS])
@pytest.mark.parametrize("seed", range(6))
def test_zeros_for_days_to_come_are_refused_and_a_short_closure_is_not(seed, schema):
    past, month = split(daily_table(seed), 20)
    stored = to_panel(past, schema)

    def ending_in_zeros(days):
        return month.assign(y=month.y.where(month.ds <= month.ds.max() - days * DAY, 0))

    padded = ending_in_zeros(8 + 2 * seed)
    with pytest.raises(InputError, match="Every series is 0"):
        updated(stored, padded)
    assert_same(updated(stored, padded, "gaps"), pd.concat([past, padded]))
    closed = ending_in_zeros(1 + seed % 3)
    assert_same(updated(stored, closed), pd.concat([past, closed]))


@pytest.mark.parametrize("schema", [Schema(), SUMS])
@pytest.mark.parametrize("seed", range(6))
def test_zeros_do_not_erase_a_history_and_a_few_correct_it(seed, schema):
    df = daily_table(seed)
    past, today = split(df, 1)
    stored = to_panel(past, schema)
    before, recent = split(past, 5 + 3 * seed)
    filled = pd.concat([recent.assign(y=0.0), today])
    with pytest.raises(InputError, match="stored values with 0"):
        updated(stored, filled)
    assert_same(updated(stored, filled, "corrections"), pd.concat([before, filled]))
    corrected = recent.assign(y=recent.y.mask(np.arange(len(recent)) % 4 == 0, 0))
    rows = pd.concat([corrected, today])
    assert_same(updated(stored, rows), pd.concat([before, rows]))


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("seed", range(3))
def test_reversed_signs_are_refused_and_a_return_is_not(seed, sign):
    past, today = split(daily_table(seed).assign(y=lambda rows: sign * rows.y), 1 + seed)
    stored = to_panel(past, Schema())
    mirrored = today.assign(y=-today.y)
    with pytest.raises(InputError, match="a sign that their series never had"):
        updated(stored, mirrored)
    assert_same(updated(stored, mirrored, "scale"), pd.concat([past, mirrored]))
    returned = today.assign(y=today.y.mask(np.arange(len(today)) == 0, -10 * sign))
    assert_same(updated(stored, returned), pd.concat([past, returned]))


@pytest.mark.parametrize("seed", range(3))
def test_a_balance_may_run_down_through_zero(seed):
    days = pd.date_range("2025-01-01", periods=110)
    balance = 1000 - 10 * np.arange(110) + np.random.default_rng(seed).normal(0, 1, 110) - 5
    df = pd.DataFrame({"unique_id": "cash", "ds": days, "y": balance})
    assert_same(updated(to_panel(df[:100], Schema()), df[100:]), df)


@pytest.mark.parametrize("by_shop", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_new_rows_of_totals_are_refused_and_an_item_of_such_a_name_is_not(seed, by_shop):
    past, today = split(daily_table(seed), 1 + seed)
    stored = to_panel(past, Schema())
    names = today.unique_id.str[:2] + "/Total" if by_shop else "Grand total"
    totals = today.assign(unique_id=names).groupby(["unique_id", "ds"], as_index=False).y.sum()
    with pytest.raises(InputError, match="only sums up other rows"):
        updated(stored, pd.concat([today, totals]))
    item = today[today.unique_id == "s0/item0"].assign(unique_id="s0/All Bran", y=3.0)
    assert len(updated(stored, pd.concat([today, item]))) == len(stored) + 1
