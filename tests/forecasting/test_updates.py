"""An update gives what the whole history would give, or is refused and changes nothing."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import narrows
from narrows import Forecaster, InputError, NarrowsWarning

IDS = ["a", "b", "c"]
STEPS = ["D", "B", "h", "bh", "W", "MS", "ME", "BMS", "15min"]


def frame(freq="D", length=120, ids=IDS, seed=0, start="2024-01-01", **dates):
    times = pd.date_range(start, periods=length, freq=freq, **dates)
    df = pd.MultiIndex.from_product([ids, times], names=["unique_id", "ds"]).to_frame(index=False)
    return df.assign(y=np.random.default_rng(seed).poisson(100, len(df)) * 1.0)


def split(df, nights=1):
    first = np.sort(df.ds.unique())[-nights]
    return df[df.ds < first], df[df.ds >= first]


def fit(df, **options):
    return Forecaster(max_steps=0, random_state=0, season_length=1, **options).fit(df, 2)


def stored(history):
    """The values of a model or a panel, by id and time."""
    panel = getattr(history, "history_", history)
    series, positions = panel.rows()
    keys = [panel.ids.astype(str)[series], panel.stamps(series, positions)]
    return pd.Series(panel.values[:, 0], keys).dropna().to_dict()


def values_of(df):
    return df.set_index([df.unique_id.astype(str), "ds"]).y.dropna().to_dict()


def refused(model, rows, match):
    before = model.history_
    with pytest.raises(InputError, match=match):
        model.update(rows)
    assert model.history_ is before


def mistyped(rows, row=0, **offset):
    times = rows.ds.copy()
    times.iloc[row] += pd.DateOffset(**offset)
    return rows.assign(ds=times)


@pytest.mark.parametrize("freq", STEPS)
@pytest.mark.parametrize("options", [{}, {"hierarchy": []}, {"agg": "sum"}])
def test_a_wrong_year_is_refused_by_its_row_and_the_corrected_file_is_taken(freq, options):
    df = frame(freq)
    past, today = split(df)
    model = fit(past, **options)
    for row, years in enumerate([27, 1, -27]):
        wrong = mistyped(today, row, years=years)
        refused(model, wrong, f"{wrong.ds.iloc[row].date()}.* of series '{IDS[row]}' lies far")
    assert stored(model.update(today)) == values_of(df)


@pytest.mark.parametrize("options", [{}, {"resample": "D"}])
def test_a_whole_file_in_the_wrong_year_is_refused(options):
    past, today = split(frame("h", 24 * 30), 24)
    refused(fit(past, **options), today.assign(ds=today.ds + pd.DateOffset(years=27)), "2051")


def test_a_wrong_month_and_a_wrong_numbered_year_are_refused():
    past, today = split(frame())
    refused(fit(past, agg="sum"), mistyped(today, months=1), "lies far")
    in_nanoseconds = fit(past.astype({"ds": "M8[ns]"}))
    refused(in_nanoseconds, today.assign(ds=np.datetime64("2952-01-01", "us")), "2952")
    years = pd.DataFrame({"ds": range(1960, 2025), "y": np.arange(65.0) % 7})
    refused(fit(years), pd.DataFrame({"ds": [2052], "y": [3.0]}), "2052")


def test_true_pauses_are_taken():
    df = frame(length=900)
    day = df.groupby("unique_id").cumcount()
    model = fit(df[day < 120])
    model.update(df[day == 134])  # Two weeks without a file.
    model.update(df[day.between(200, 220)])  # A long pause, and then a run of days.
    refused(model, df[day == 400], "accept='gaps'")
    model.update(df[day == 400], accept="gaps")
    model.update(df[(day > 400) & (df.unique_id != "a")])
    model.update(df[(day == 899) & (df.unique_id == "a")])  # It returns, and the others went on.
    assert model.predict(1).ds.tolist() == [df.ds.max() + pd.Timedelta("1D")] * 3


@pytest.mark.parametrize(
    ("freq", "length", "late"),
    [
        ("B", 120, "1D"),  # A Saturday.
        ("bh", 120, "3h"),  # 19:00.
        ("bh", 120, "30min"),
        ("MS", 120, "16D"),
        ("MS", 120, "1D"),
        ("ME", 120, "-1D"),
        ("W", 120, "1D"),
        ("D", 120, "9h"),
        ("h", 120, "20min"),
    ],
)
@pytest.mark.parametrize("agg", [None, "sum"])
def test_a_time_between_the_steps_is_refused(freq, length, late, agg):
    df = frame(freq, length)
    model = fit(df, agg=agg)
    off = df.tail(1).assign(ds=df.ds.max() + pd.Timedelta(late), y=1.0)
    for rows in (off, pd.concat([split(df, 3)[1], off]), off.assign(unique_id="new")):
        refused(model, rows, f"{off.ds.iloc[0].date()}.* lies between the steps")
    with pytest.raises(InputError, match="lies between the steps"):
        model.with_history(off)
    assert stored(model.update(off.assign(y=np.nan))) == values_of(df)


def test_rows_at_another_step_are_refused_and_scattered_corrections_are_not():
    df = frame()
    model = fit(df)
    refused(model, frame("W", 2, start="2024-05-01"), "7 such steps apart")
    refused(model, frame("MS", 4), "such steps apart")
    refused(model, frame("h", 24, start="2024-04-30"), "resample=")
    for days in ([3, 9, 11, 40], [114, 119]):
        chosen = df.groupby("unique_id").cumcount().isin(days)
        df = df.assign(y=df.y + chosen)
        assert stored(model.update(df[chosen])) == values_of(df)


def test_a_new_series_may_show_a_weekday_of_its_own():
    tuesdays = frame("W-TUE", 5, ids=["new"], start="2026-03-01")
    assert values_of(tuesdays).items() <= stored(fit(frame("W")).update(tuesdays)).items()


def test_a_drifting_clock_is_followed():
    rng = np.random.default_rng(0)
    seconds = np.cumsum(rng.normal(60.1, 0.7, 1800)).round(1)
    times = pd.Timestamp("2024-01-01") + pd.to_timedelta(seconds, "s")
    df = pd.DataFrame({"unique_id": "a", "ds": times, "y": rng.normal(50, 1, 1800)})
    model = fit(df[:900])
    df.loc[[3, 400], "y"] += 1
    model.update(df.loc[[3, 400]])
    assert stored(model) == values_of(df[:900])
    assert stored(model.update(df[900:])) == stored(fit(df))
    assert stored(model.with_history(df)) == values_of(df)


@pytest.mark.parametrize("options", [{}, {"resample": "D"}, {"hierarchy": []}])
@pytest.mark.filterwarnings("ignore:Far more rows than usual")
def test_an_item_with_no_row_sold_nothing_and_a_late_row_erases_nothing(options):
    df = frame()
    df = df[(df.unique_id != "b") | (df.ds < "2024-04-20")]
    late = df[(df.unique_id == "a") & (df.ds == "2024-04-15")]
    past, nights = split(df.drop(late.index), 10)
    model = fit(past, agg="sum", **options)
    for _, night in nights.groupby("ds"):
        model.update(night)
    again = pd.concat([late, night])
    whole = stored(fit(df, agg="sum", **options))
    assert stored(model.with_history(again)).items() <= whole.items()
    assert stored(model.update(again)) == whole
    assert whole["b", df.ds.max()] == 0


@pytest.mark.parametrize("known", [[7, 8], [7.0, 8.0], ["7", "8"]])
@pytest.mark.parametrize("given", [[7, 8, 9], [7.0, 8.0, 9.0], ["7.0", "8.00", "9"]])
def test_a_number_is_one_id_however_it_is_written(known, given):
    model = fit(split(frame(ids=known))[0])
    dtype = model.history_.ids.dtype
    model.update(split(frame(ids=given))[1])
    assert model.history_.lengths.tolist() == [120, 120, 1]
    assert model.history_.ids.astype(float).tolist() == [7, 8, 9]
    assert model.history_.ids.dtype == dtype or isinstance(given[0], str)


def test_groups_and_categories_are_matched_as_ids_are():
    past, today = split(frame().assign(shop=1, deal=lambda df: np.where(df.y > 100, "1", "x")))
    model = fit(past, hierarchy=["shop"], past_cols="deal")
    model.update(today.assign(shop=1.0, deal=1))
    assert model.predict(1).unique_id.tolist() == [*IDS, "total", "shop=1"]
    assert list(model.history_.covariates["deal"].categories) == ["1", "x"]


@pytest.mark.parametrize(("known", "given"), [("007", 7), ("North", "north"), ("N", "N ")])
def test_an_id_that_is_nearly_a_stored_one_is_refused_unless_both_come(known, given):
    model = fit(split(frame(ids=[known, "x"]))[0])
    today = split(frame(ids=[given]))[1]
    refused(model, today, f"lack the stored '{known}'")
    assert len(copy.copy(model).update(today, accept="ids").history_) == 3
    assert len(model.update(split(frame(ids=[known, str(given)]))[1]).history_) == 3


def test_what_would_leave_a_model_unable_to_predict_is_refused():
    past, today = split(frame().assign(shop="N", price=2.0))
    model = fit(past, hierarchy=["shop"], past_cols="price")
    for name in ("total", "shop=N"):
        refused(model, today[:1].assign(unique_id=name), "would name both a total")
    refused(model, today[:1].assign(unique_id="new", shop=None), "'new' has no 'shop'")
    refused(model, today.assign(price="ask"), "'price' holds 'ask'")
    assert len(model.update(today.drop(columns="shop")).predict(1)) == 5


def test_rows_with_no_id_go_to_a_lone_series_and_to_no_other():
    past, today = split(frame(ids=["a"]))
    assert fit(past).update(today[["ds", "y"]]).history_.lengths.tolist() == [120]
    refused(fit(split(frame())[0]), today[["ds", "y"]], "do not say which")


@pytest.mark.parametrize("seed", range(4))
def test_values_in_other_units_are_refused_unless_vouched_for(seed):
    rng = np.random.default_rng(seed)
    df = frame(ids=list("abcdefgh")[: 2**seed], seed=seed)
    past, later = split(df.assign(y=df.y * rng.choice([-1, 1]) * 10 ** rng.uniform(-6, 9)), 2)
    today, tomorrow = split(later)
    model = fit(past)
    for factor in (1000, 100, 0.001):
        wrong = today.assign(y=today.y * factor)
        refused(model, wrong, "another scale")
        refused(model, pd.concat([past, wrong]), "another scale")
    for factor in (0, 0.1, 10):
        copy.copy(model).update(today.assign(y=today.y * factor))
    model.update(today.assign(y=today.y * 1000), accept="scale")
    model.update(tomorrow.assign(y=tomorrow.y * 1000))
    assert stored(model.update(later)) == values_of(pd.concat([past, later]))


def test_wild_and_slow_series_are_not_taken_for_other_units():
    rng = np.random.default_rng(0)
    for values in (rng.lognormal(0, 1, 200), rng.normal(0, 1, 200), rng.poisson(0.1, 200)):
        df = frame(length=200, ids=["a"]).assign(y=values)
        model = fit(df[:150])
        for row in range(150, 200):
            model.update(df[row : row + 1])
        assert stored(model) == values_of(df)


def test_a_spike_in_one_of_several_series_is_kept_and_named():
    past, today = split(frame())
    with pytest.warns(NarrowsWarning, match="In 1 of 3 series.*'b'"):
        model = fit(past).update(today.assign(y=today.y * [1, 1000, 1]))
    assert max(stored(model).values()) > 50_000
    with pytest.raises(InputError, match="accept must be"):
        model.update(today, accept="all")


def test_threads_lose_no_update(tmp_path):
    df = frame(ids=[f"s{i}" for i in range(16)])
    past, today = split(df)
    model = pickle.loads(pickle.dumps(fit(past)))
    model.save(tmp_path / "m")
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda i: model.update(today[i : i + 1]).save(tmp_path / "m"), range(16)))
    assert stored(narrows.load(tmp_path / "m")) == values_of(df)


def test_the_second_of_two_updates_of_a_file_is_refused(tmp_path):
    path = tmp_path / "m"
    past, today = split(frame())
    fitted = fit(past)
    fitted.save(path)
    first, second, backup = (narrows.load(path) for _ in range(3))
    first.update(today[:1]).save(path)
    kept = path.read_bytes()
    for stale in (second, fitted):
        with pytest.raises(InputError, match="has changed since"):
            stale.update(today[1:]).save(path)
    assert path.read_bytes() == kept
    second.save(tmp_path / "elsewhere")
    first.update(today[1:]).save(path)
    assert stored(narrows.load(path)) == values_of(frame())
    backup.save(path)  # It has had no update, so going back is what is meant.
    assert stored(narrows.load(path)) == values_of(past)


@pytest.mark.parametrize("seed", range(18))
@pytest.mark.filterwarnings("ignore:Far more rows than usual")
def test_any_run_of_updates_gives_what_the_whole_history_gives(seed, tmp_path):
    rng = np.random.default_rng(seed)
    freq = STEPS[seed % len(STEPS)]
    options = [{}, {"agg": "sum"}, {"hierarchy": []}, {"agg": "sum", "hierarchy": []}][seed % 4]
    length = 1300 if seed in (2, 9) else 100  # More than a model keeps, or less.
    zone = "Europe/Berlin" if freq in ("D", "h") else None
    df = frame(freq, length, [*IDS, "new"], seed, tz=zone)
    step = df.groupby("unique_id").cumcount() - (length - 12)
    df = df[(df.unique_id != "new") | (step > 2)]
    # Each row comes on its night, some nights late, or never. One series is always on time.
    delay = rng.choice([0, 1, 4, 99], len(df), p=[0.6, 0.15, 0.15, 0.1]) * (df.unique_id != "a")
    night = (step[df.index] + delay).where(step >= 0, -1)
    arrived = df[night < 0]
    times = df.ds.drop_duplicates().sort_values().array
    starts = length + np.array([-70, -40, -13, -9, -3])
    events = pd.DataFrame({"event": ["fair", "fair", "flood", "out", "fair"]})
    events = events.assign(start=times[starts], end=times[starts + 2])
    events["unique_id"] = [None, None, None, "new", "b"]
    has_events = seed % 3 == 0
    model = fit(arrived, events=events[:3] if has_events else None, **options)
    for tonight in range(16):
        rows = df[night == tonight]
        revised = arrived.sample(2, random_state=rng).assign(y=rng.poisson(100, 2) * 1.0)
        rows = pd.concat([rows, revised]).sample(frac=1, random_state=rng)
        faults = [
            mistyped(rows, years=int(rng.integers(20, 60))),
            mistyped(rows, hours=5, minutes=7),
            rows.assign(y=rows.y * 1000),
        ]
        refused(model, faults[rng.integers(3)], "lies far|lies between|another scale")
        for _ in range(rng.integers(1, 3)):
            model.update(rows)
        arrived = pd.concat([arrived.drop(revised.index), rows])
        if has_events and tonight == 8:
            model.update(events=events)
        if rng.random() < 0.2:
            model.save(tmp_path / "m")
            model = narrows.load(tmp_path / "m")
    arrived = arrived.sort_index()
    assert stored(model) == stored(fit(arrived, **options))
    pd.testing.assert_frame_equal(
        model.predict(level=[80]), model.predict(df=arrived, level=[80]), rtol=1e-5
    )
    if has_events:  # Whatever is written for the steps of a one-off event, it counts for nothing.
        flooded = arrived[arrived.ds.between(events.start[2], events.end[2])]
        before = model.predict(level=[80])
        model.update(flooded.assign(y=flooded.y // 2), accept="corrections")
        pd.testing.assert_frame_equal(model.predict(level=[80]), before)
