"""Named events, planted in series whose ordinary level is known."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone

import narrows
from narrows import Forecaster, InputError, NarrowsWarning
from narrows.data import to_panel
from narrows.forecasting.events import Cover, event_frame, event_table

DAYS = pd.date_range("2024-01-01", periods=240)
END = 200
H = 14
LEVEL = 200


def sales(factors, times=DAYS, end=END, seed=0):
    """Counts about LEVEL, times `factors`, which has a row for each id."""
    rng = np.random.default_rng(seed)
    parts = [
        pd.DataFrame({"unique_id": name, "ds": times[:end], "y": rng.poisson(LEVEL * own[:end])})
        for name, own in factors.items()
    ]
    return pd.concat(parts, ignore_index=True)


def planted(*stretches, length=240):
    factors = np.ones(length)
    for first, last, factor in stretches:
        factors[first : last + 1] *= factor
    return factors


def table(*rows):
    """Rows of a name, a first and a last day, and perhaps an id."""
    columns = ["event", "start", "end", "unique_id"][: len(rows[0])]
    dated = [(n, DAYS[a], None if b is None else DAYS[b], *rest) for n, a, b, *rest in rows]
    return pd.DataFrame(dated, columns=columns)


def fit(df, events, h=H, **options):
    return Forecaster(events=events, max_steps=0, random_state=0, **options).fit(df, h=h)


def shares(forecast, name="a", column="RIB"):
    return np.asarray(forecast[column])[np.asarray(forecast["unique_id"]) == name] / LEVEL


def covered(events, df, **options):
    """The id and the time of each value that lies in an event."""
    panel = to_panel(df, Forecaster(**options).input_schema())
    is_covered = Cover(event_table(events, panel), (), panel, 0, 1).in_any()
    series, positions = (part[is_covered] for part in panel.rows())
    return set(zip(panel.ids[series], panel.stamps(series, positions), strict=True))


FAIRS = [(40, 43), (101, 104), (160, 163), (204, 207)]
FAIR_ROWS = [("fair", *days) for days in FAIRS]
FAIR_FACTORS = planted(*((*days, 2) for days in FAIRS))


@pytest.fixture(scope="module")
def fairs():
    df = sales({"a": FAIR_FACTORS * planted((195, 199, 0)), "b": FAIR_FACTORS})
    events = table(*((*row, None) for row in FAIR_ROWS), ("stock-out", 195, 199, "a"))
    return df, events, fit(df, events)


def test_a_recurring_event_has_an_effect_and_a_column(fairs):
    *_, model = fairs
    parts = model.explain()
    assert "stock-out" not in parts
    for name in "ab":
        np.testing.assert_allclose(shares(parts, name), FAIR_FACTORS[END : END + H], rtol=0.1)
        np.testing.assert_allclose(
            shares(parts, name, "fair"), FAIR_FACTORS[END : END + H] - 1, atol=0.15
        )


def test_a_one_off_misleads_neither_the_forecast_nor_its_interval():
    rng = np.random.default_rng(1)
    factors, rows = {}, []
    for k in range(24):
        length = int(rng.choice([1, 5, 12, 40]))
        last = END - 1 - int(rng.choice([0, 0, 1, 6]))
        factors[k] = planted((last + 1 - length, last, rng.choice([0, 0.5, 3])))
        rows.append((f"event {k}", last + 1 - length, last if k % 2 else None, k))
    df = sales(factors).astype({"unique_id": str})
    forecast = fit(df, table(*rows)).predict(level=[90])
    is_ordinary = np.concatenate([own[:END] == 1 for own in factors.values()])
    of_blanks = fit(df.assign(y=df["y"].where(is_ordinary)), None).predict(level=[90])
    np.testing.assert_allclose(forecast["RIB"], LEVEL, rtol=0.08)
    pd.testing.assert_frame_equal(forecast, of_blanks, rtol=0.03)


def test_a_blank_end_is_one_day_unless_the_values_stay_off():
    growth = np.linspace(1, 2, 240)
    df = sales({"spike": growth * planted((60, 60, 1.5)), "shut": growth * planted((60, 79, 0))})
    found = covered(table(("x", 60, None)), df)
    assert found == {("spike", DAYS[60]), *(("shut", day) for day in DAYS[60:80])}


def test_repeated_stock_outs_of_any_depth_are_set_aside():
    outs = [(30, 34, 0), (90, 99, 0.6), (150, 151, 0.1), (192, 199, 0.4)]
    model = fit(sales({"a": planted(*outs)}), table(*(("out", a, b) for a, b, _ in outs)))
    assert "out" not in model.explain()
    np.testing.assert_allclose(shares(model.predict()), 1, rtol=0.06)
    assert model.status_["status"].tolist() == ["ok"]


@pytest.mark.parametrize(
    "past",
    [
        [(100, 103, 2)],
        [(196, 199, 2)],
        [(20, 23, 2), (60, 63, 2), (100, 103, 2), (140, 143, 2), (196, 199, 2.6)],
    ],
)
def test_one_past_occurrence_is_enough_and_a_fresh_one_does_not_set_the_level(past):
    rows = [("fair", first, last) for first, last, _ in [*past, (204, 207, 2)]]
    found = shares(fit(sales({"a": planted(*past)}), table(*rows)).predict())
    np.testing.assert_allclose(found[4:8], 2, rtol=0.15)
    np.testing.assert_allclose(np.delete(found, slice(4, 8)), 1, rtol=0.06)


def test_an_event_that_other_series_have_met_has_their_effect():
    ids = [f"s{k}" for k in range(120)]
    factors = {name: planted((20, 23, 2 if name in ids[-3:] else 1)) for name in ids}
    rows = [("fair", 20, 23, name) for name in ids[-3:]] + [("fair", 44, 47, "s0")]
    forecast = fit(sales(factors, end=40), table(*rows)).predict()
    np.testing.assert_allclose(shares(forecast, "s0")[4:8], 2, rtol=0.15)
    np.testing.assert_allclose(shares(forecast, "s1"), 1, rtol=0.1)


@pytest.mark.parametrize("days", [[(204, 207)], [(190, 207)], [(202, 203), (209, 210)]])
def test_an_event_with_no_precedent_is_named_and_left_out(days):
    model = fit(sales({"a": planted((*days[0], 0.3))}), table(*(("new", *one) for one in days)))
    with pytest.warns(NarrowsWarning, match="leaves out 'new'"):
        np.testing.assert_allclose(shares(model.predict()), 1, rtol=0.06)


def test_events_at_about_even_intervals_are_no_season():
    model = fit(sales(dict.fromkeys(["a", *map(str, range(59))], FAIR_FACTORS)), table(*FAIR_ROWS))
    assert model.seasons_ == ()
    np.testing.assert_allclose(shares(model.predict()), FAIR_FACTORS[END : END + H], rtol=0.1)


def test_overlapping_events_are_told_apart():
    ads = [(20, 29), (98, 107), (130, 139), (206, 211)]
    factors = FAIR_FACTORS * planted(*((*days, 1.4) for days in ads), (161, 170, 0))
    events = table(*FAIR_ROWS, *(("Ad ", *days) for days in ads), ("flood", 161, 170))
    events.loc[5, "event"] = "ad"
    parts = fit(sales({"a": factors}), events).explain()
    np.testing.assert_allclose(shares(parts), factors[END : END + H], rtol=0.12)
    assert {"fair", "Ad"} <= set(parts)


def test_an_event_on_the_same_day_of_every_week_keeps_its_days():
    factors = planted(*((day, day, 2) for day in range(5, 240, 7)))
    events = table(*(("market", day, day) for day in range(5, 240, 7)))
    found = shares(fit(sales({"a": factors}), events).predict())
    np.testing.assert_allclose(found, factors[END : END + H], rtol=0.1)


@pytest.mark.parametrize(
    ("rule", "resamples"), [("W-SUN", False), ("W-SUN", True), ("W-MON", False), ("MS", False)]
)
def test_a_step_has_the_share_of_an_event_that_it_holds(rule, resamples):
    days = pd.date_range("2018-01-01", "2024-06-30")
    end = days.get_loc("2023-12-31") + 1
    fairs = [(first, first + 4, 4) for first in [*range(100, end - 50, 171), end + 11]]
    factors = pd.Series(planted(*fairs, (end - 5, end - 2, 0), length=len(days)), days)
    rows = [("fair", days[a], days[b]) for a, b, _ in fairs] + [("out", *days[[end - 5, end - 2]])]
    events = pd.DataFrame(rows, columns=["event", "start", "end"])
    daily = sales({"a": factors.to_numpy()}, days, end)
    side = {"closed": "left", "label": "left"} if rule == "W-MON" else {}
    binned = daily.set_index("ds")["y"].resample(rule, **side).mean().reset_index()
    df = daily if resamples else binned.assign(unique_id="a")
    forecast = fit(df, events, h=4, resample=rule if resamples else None).predict()
    truth = factors.resample(rule, **side).mean()[forecast["ds"]]
    np.testing.assert_allclose(shares(forecast), truth, rtol=0.2)


# Past events that name Sundays cannot show whether such weeks start or end then.
LISTINGS = [
    (rule, by_date)
    for rule in ("W-MON", "W-SUN", "MS", "ME")
    for by_date in ("past", "planned", "both")
    if (rule, by_date) != ("W-SUN", "past")
]


@pytest.mark.parametrize("length", [1, 2])
@pytest.mark.parametrize(("rule", "by_date"), LISTINGS)
def test_steps_may_be_listed_by_their_dates_or_by_their_days(rule, length, by_date):
    rng = np.random.default_rng([len(rule), length])
    dates = pd.date_range("2012-01-01", periods=130, freq=rule)
    periods = dates.to_period("W" if rule.startswith("W") else "M")
    firsts = np.array([15, 44, 70, 101, 121]) + rng.integers(0, 3, 5)
    factors = planted(*((first, first + length - 1, 2) for first in firsts), length=len(dates))
    rows = []
    for first in firsts:
        last = first + length - 1
        if by_date in ("both", "past" if first < 120 else "planned"):
            rows.append(("campaign", dates[first], dates[last]))
        else:
            rows.append(("campaign", periods[first].start_time, periods[last].end_time.floor("D")))
    events = pd.DataFrame(rows, columns=["event", "start", "end"])
    forecast = fit(sales({"a": factors}, dates, 120), events, h=8).predict()
    np.testing.assert_allclose(shares(forecast), factors[120:128], rtol=0.15)


@pytest.mark.parametrize(
    ("start", "end", "first", "count"),
    [
        ("2024-03-30", "2024-03-31", "2024-03-30 00:00", 47),
        ("2024-03-30 14:00", "2024-03-30 16:00", "2024-03-30 14:00", 3),
        ("2024-03-30 14:30", "2024-03-30 15:10", "2024-03-30 14:00", 2),
        ("2024-03-30 22:00", "2024-03-30", "2024-03-30 22:00", 2),
        ("2024-03-30 22:00", "2024-03-31 00:00", "2024-03-30 22:00", 3),
        ("2024-04-01T10:00Z", "2024-04-01T11:00Z", "2024-04-01 12:00", 2),
    ],
)
def test_hours_are_those_of_the_local_clock(start, end, first, count):
    hours = pd.date_range("2024-03-28", periods=END, freq="h", tz="Europe/Berlin")
    df = sales({"a": planted()}, hours)
    events = pd.DataFrame({"event": ["x"], "start": start, "end": end})
    expected = pd.date_range(first, periods=count, freq="h", tz="Europe/Berlin")
    assert covered(events, df) == {("a", hour) for hour in expected}
    panel = to_panel(df, Forecaster().input_schema())
    read = event_table(events, panel)
    assert event_table(event_frame(read, "unique_id"), panel) == read


def test_numbered_steps_take_numbered_events_and_no_dates():
    df = sales({"a": planted()}, np.arange(240))
    events = pd.DataFrame({"event": ["x", "y"], "start": [3, 9], "end": [4, 9]})
    assert covered(events, df) == {("a", 3), ("a", 4), ("a", 9)}
    with pytest.raises(InputError, match="dates"):
        covered(table(("x", 3, 4)), df)


@pytest.mark.parametrize(
    ("ids", "given", "meant"),
    [
        ([7, 8], {"unique_id": [7.0]}, [7]),
        (["007", "008"], {"sku": [7]}, ["007"]),
        (["Tea", "Jam"], {"Produkt": [" tea"], "note": ["ask Jo"]}, ["Tea"]),
        (["a", "A"], {"unique_id": ["A"]}, ["A"]),
        (["a", "b"], {"unique_id": [None], "note": ["all"]}, ["a", "b"]),
        (["a", "b"], {"Shop": ["south"]}, ["b"]),
        (["a", "b"], {"unique_id": ["shop=South"]}, ["b"]),
        (["a", "b"], {"unique_id": ["total"]}, ["a", "b"]),
    ],
)
def test_series_are_picked_as_a_planner_names_them(ids, given, meant):
    df = sales(dict.fromkeys(ids, planted()), end=20)
    df["shop"] = np.repeat(["North", "South"], 20)
    found = covered(table(("x", 3, 3)).assign(**given), df, hierarchy=["shop"])
    assert found == {(name, DAYS[3]) for name in meant}


def chain():
    """Two shops with two items, as a frame with compound ids and as if read from a file."""
    df = sales(
        dict.fromkeys(["North/tea", "North/jam", "South/tea", "South/jam"], planted()), end=9
    )
    df[["shop", "item"]] = df.unique_id.str.split("/", expand=True)
    read = df.copy()
    read.attrs = {"narrows": {"id": "shop, item"}}
    return df[["unique_id", "ds", "y"]], df, read


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        *(({name: "North"}, "North/") for name in ("unique_id", "shop", "shops", "Filiale")),
        ({"applies to": " TEA"}, "/tea"),
        ({"shop": "North", "article no": "tea"}, "North/tea"),
        ({"applies to": "South/jam", "note": "North"}, "South/jam"),
        ({"applies to": "all", "description": "tea"}, "/"),
    ],
)
def test_a_part_of_an_id_picks_a_group_whatever_its_column_is_called(given, meant):
    for df in chain():
        events = table(("x", 3, 3)).assign(**given)
        expected = {(name, DAYS[3]) for name in df.unique_id if meant in name}
        assert covered(events, df) == expected
        again = event_frame(event_table(events, to_panel(df, Forecaster().input_schema())), "id")
        assert covered(again, df) == expected


def test_a_column_that_may_name_series_is_not_dropped_without_a_word():
    events = table(("x", 3, 3), ("x", 5, 5))
    for df in chain():
        for cells in (["North", "Suoth"], ["North only", None], ["North, South", None]):
            with pytest.raises(InputError, match="'Filiale' of events= seems to say"):
                covered(events.assign(Filiale=cells), df)
        with pytest.warns(NarrowsWarning, match="'owner' of events= names no series"):
            assert len(covered(events.assign(owner=["Jo", None]), df)) == 8
    numbered = sales(dict.fromkeys(["1/1", "1/2", "2/1"], planted()), end=9)
    with pytest.raises(InputError, match="could mean two groups"):
        covered(events.assign(unique_id=1), numbered)


def test_unknown_series_are_named():
    with pytest.warns(NarrowsWarning, match="data lack: 'z'"):
        assert not covered(table(("x", 3, 3, "z")), sales({"a": planted()}))


@pytest.mark.parametrize(
    "text",
    [
        "event,start,end\nFair,2024-01-13,2024-01-14\n",
        "\ufeffEvent;Start date;End date;Note\r\nFair;13.01.2024;14.01.2024;a, b\r\n;;;\r\n",
        "Our events\n\nName,From,To\nFair,1/13/24,1/13/24\nFair,2024-01-14,\n",
        "event\tdate\nFair\t13 Jan 2024\nFair\t14 Jan 2024\n",
        "event,start,end\n2024,20240113,20240114\n",
        "event,start,end,unique_id\nFair,2024-01-13,2024-01-14,\nx,2025-01-01,,a\n",
    ],
)
def test_files_as_people_save_them(text, tmp_path):
    (tmp_path / "events.csv").write_text(text, encoding="utf-8", newline="")
    df = sales({"a": planted()}, end=14)
    assert covered(tmp_path / "events.csv", df) == {("a", DAYS[12]), ("a", DAYS[13])}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("x,01/03/2024,01/07/2024", "day or the month first"),
        ("x,2024-01-05,2024-01-04", "before the event's start"),
        ("x,2024-01-05,2024-01-06\nx,2024-02-05,soon", "'soon' is not a time"),
        ("x,2024-01-05,2024-01-06\nx,,2024-02-06", "Give each event a start"),
        (",2024-01-05,2024-01-06", "Give each row a name"),
    ],
)
def test_a_doubtful_table_is_refused(rows, message, tmp_path):
    (tmp_path / "events.csv").write_text(f"event,start,end\n{rows}\n")
    with pytest.raises(InputError, match=message):
        covered(tmp_path / "events.csv", sales({"a": planted()}))


def test_a_name_that_another_column_has_is_marked():
    rows = [(name, *days) for name in ("baseline", "ds", "season 7") for days in FAIRS]
    parts = fit(sales({"a": FAIR_FACTORS}), table(*rows)).explain()
    assert {"baseline", "baseline (event)", "ds (event)", "season 7 (event)"} <= set(parts)
    np.testing.assert_allclose(parts.iloc[:, 3:].sum(axis=1), parts["RIB"])


def test_a_saved_or_cloned_model_and_polars_give_the_same(fairs, tmp_path):
    df, events, model = fairs
    model.save(tmp_path / "m")
    loaded = narrows.load(tmp_path / "m")
    of_polars = fit(pl.from_pandas(df), pl.from_pandas(events).cast({"start": pl.Date}))
    for other in (loaded, clone(loaded).fit(df, h=H), of_polars):
        np.testing.assert_allclose(other.predict()["RIB"], model.predict()["RIB"])


def test_a_fitted_model_takes_new_events(fairs):
    df, events, expected = fairs
    model = fit(df, None, season_length=7).update(events=events)
    np.testing.assert_allclose(model.predict()["RIB"], expected.predict()["RIB"], rtol=0.05)
    before = model.predict()
    with pytest.raises(InputError):
        model.update(df[-1:].assign(y=210), events=events.drop(columns="start"))
    pd.testing.assert_frame_equal(model.predict(), before)
    with pytest.warns(NarrowsWarning, match="lacks past occurrences of 'fair'"):
        model.update(events=events[-1:])


def test_totals_and_backtests_allow_for_events(fairs):
    df, events, model = fairs
    total = shares(fit(df, events, hierarchy=[]).predict(), "total")
    np.testing.assert_allclose(total, 2 * FAIR_FACTORS[END : END + H], rtol=0.1)
    tested = clone(model).cross_validation(df[df["ds"] < DAYS[170]], h=H)
    np.testing.assert_allclose(shares(tested), FAIR_FACTORS[156:170], rtol=0.1)


def test_a_named_stretch_is_no_incident_and_another_is(fairs):
    df, _, model = fairs
    spiked = df.assign(y=df["y"].mask((df["ds"] == DAYS[130]) & (df["unique_id"] == "b"), 600))
    assert model.anomalies(spiked)[["unique_id", "start"]].to_numpy().tolist() == [["b", DAYS[130]]]


def test_the_paper_preset_refuses_events(fairs):
    df, events, _ = fairs
    with pytest.raises(InputError, match="events= needs"):
        Forecaster.paper(events=events).fit(df)


@pytest.mark.parametrize(("days", "factor", "again"), [(1, 2, 0), (7, 1.5, 1), (25, 3, 0)])
def test_a_recurring_event_with_a_blank_end_lasts_while_it_raises_the_values(days, factor, again):
    past = [(30, 49), (100, 119)]
    start = END - days
    usual = planted(*((*one, factor) for one in past))
    factors = {
        "a": usual * planted((start, 239, factor)),
        "over": usual * planted((start - 5, END - 3, factor)),
        "out": planted((60, 64, 0), (start, 239, 0)),
    }
    rows = [("sale", *one, name) for one in past + again * [(230, 235)] for name in ("a", "over")]
    rows += [("sale", start, None, "a"), ("sale", start - 5, None, "over")]
    rows += [("stock-out", 60, 64, "out"), ("stock-out", start, None, "out")]
    with pytest.warns(NarrowsWarning, match="takes 'sale' in events= to last"):
        forecast = fit(sales(factors, seed=days), table(*rows)).predict()
    for name, expected in {"a": factor, "over": 1, "out": 1}.items():
        np.testing.assert_allclose(shares(forecast, name), expected, rtol=0.1)


def test_an_event_of_single_days_does_not_run_on():
    days = (40, 95, 150, END - 1)
    df = sales({"a": planted(*((day, day, 2) for day in days))})
    forecast = fit(df, table(*(("match", day, None) for day in days))).predict()
    np.testing.assert_allclose(shares(forecast), 1, rtol=0.06)


@pytest.mark.parametrize(("lost", "hierarchy"), [(1, None), (5, [])])
def test_a_lost_export_is_estimated_in_its_months_total(lost, hierarchy):
    stretch = (END - 2 - lost, END - 3)
    df = sales({"a": planted((*stretch, 0)), "b": planted((*stretch, 2))}, seed=lost)
    model = fit(df[df.y > 0], table(("odd", *stretch)), agg="sum", hierarchy=hierarchy)
    with pytest.warns(NarrowsWarning, match="'a'.*estimates for an event with no rows"):
        july = model.predict(per="MS")[:2]
    assert july["blanks"].tolist() == [lost, 0]
    np.testing.assert_allclose(july["RIB"] / LEVEL, [31, 31 + lost], rtol=0.04)


@pytest.mark.parametrize("first", [30, 90, 150])
def test_a_new_table_that_swaps_one_stock_out_for_another_is_warned_of(first):
    df = sales({"a": planted((first, first + 4, 0), (190, 192, 0))})
    model = fit(df, table(("stock-out", first, first + 4)))
    model.update(events=table(("stock-out", first + 1, first + 5)))  # A corrected date is not.
    with pytest.warns(NarrowsWarning, match="lacks past occurrences of 'stock-out'"):
        model.update(events=table(("stock-out", 190, 192)))
