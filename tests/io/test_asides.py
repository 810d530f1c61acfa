"""What stands among the data and must not shape it: notes, subtotals and odd spellings."""

import warnings

import numpy as np
import pandas as pd
import pytest

from narrows import InputError, NarrowsWarning
from narrows.data import Schema, to_panel
from narrows.io import csv_text

MONTHS = pd.date_range("2022-01-01", periods=24, freq="MS")


@pytest.mark.parametrize("seed", range(12))
def test_notes_in_a_log_decide_neither_the_step_nor_the_ids(read_text, seed):
    rng = np.random.default_rng(seed)
    step = pd.Timedelta(rng.choice(["10min", "1h", "1D"]))
    times = pd.date_range("2024-01-01", periods=40, freq=step)
    log = pd.DataFrame({"time": times, "probe": "A", "level": rng.random(40), "message": None})
    if seed % 2:
        log = pd.concat([log, log.assign(probe="B")])
    later = rng.choice([0, 0.5, 0.283]) * step
    notes = pd.DataFrame(
        {"time": rng.choice(times[:-1], rng.integers(1, 12), replace=False) + later}
    )
    notes = notes.assign(probe=rng.choice(["A", None]), message="battery changed")
    clean, noted = (
        to_panel(read_text(rows.sort_values("time").to_csv(index=False)))
        for rows in (log, pd.concat([log, notes]))
    )
    assert (list(noted.ids), noted.step) == (list(clean.ids), clean.step)
    np.testing.assert_array_equal(noted.values, clean.values)


def test_blank_rows_on_the_grid_stay_missing_values():
    frame = pd.DataFrame({"ds": [0, 1, 2, 3, 5, 6], "y": [1, np.nan, 3, 4, 5, np.nan]})
    np.testing.assert_array_equal(
        to_panel(frame).values[:, 0], [1, np.nan, 3, 4, np.nan, 5, np.nan]
    )


def test_a_blank_row_for_the_hour_that_clocks_skip(read_text):
    times = pd.date_range("2023-03-26", periods=6, freq="h")
    frame = pd.DataFrame({"ds": times, "y": [1, 2, None, 3, 4, 5], "currency": "EUR"})
    frame.loc[2, "currency"] = None
    from_file = to_panel(read_text(frame.to_csv(index=False), timezone="Europe/Berlin"))
    for panel in (from_file, to_panel(frame, Schema(timezone="Europe/Berlin"))):
        assert list(panel.values[:, 0]) == [1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    "odd",
    ["Café\u00a0Nord", "Café Nord\u00a0", "\u200bCafé Nord", "Cafe\u0301 Nord", "Café\u202fNord"],
)
def test_ids_that_look_alike_are_one_unless_narrows_wrote_them(read_text, series, odd):
    frame = pd.DataFrame({"unique_id": ["Café Nord", odd], "ds": [0, 1], "y": [1, 2]})
    assert series(read_text(frame.to_csv(index=False))) == {"Café Nord": [1, 2]}
    with warnings.catch_warnings(action="ignore", category=NarrowsWarning):  # Of the likeness.
        assert series(read_text(csv_text(frame))) == {"Café Nord": [1], odd: [2]}


@pytest.mark.parametrize("across", [True, False])
@pytest.mark.parametrize("month", ["%b-%y", "%Y-%m"])
@pytest.mark.parametrize(("every", "total"), [(12, "FY%y"), (12, "%Y"), (3, "Q{} %Y")])
def test_totals_of_longer_periods_among_months(read_text, across, month, every, total):
    values = {}
    for at, first in enumerate(MONTHS, 1):
        values[first.strftime(month)] = at
        if at % every == 0:
            values[first.strftime(total.format(first.quarter))] = 500
    table = pd.DataFrame({"Sales": values, "Wages": values})
    with pytest.warns(NarrowsWarning, match="Skipped"):
        frame = read_text(
            table.T.to_csv(index_label="Line") if across else table.to_csv(index_label="Month")
        )
    assert (list(frame["ds"]), list(frame["y"])) == (2 * list(MONTHS), 2 * list(range(1, 25)))


@pytest.mark.parametrize(
    "spellings",
    [
        ("%m/%d/%Y", "%m-%d-%Y"),
        ("%m/%d/%Y", "%d.%m.%Y"),
        ("%d/%m/%Y", "%d/%m/%y"),
        ("%Y-%m-%d", "%d/%m/%Y"),
        ("%d %b %Y", "%Y-%m-%d", "%m/%d/%Y"),
    ],
)
def test_dates_in_several_spellings(read_text, spellings):
    days = pd.date_range("2023-04-13", "2023-05-12")
    cells = [day.strftime(spellings[at * len(spellings) // 30]) for at, day in enumerate(days)]
    text = "date,y\n" + "".join(f"{cell},1\n" for cell in cells)
    frame = read_text(text)
    assert list(frame["ds"]) == list(days)
    assert read_text(text, time_format=frame.attrs["narrows"]["reading"]["time_format"]).equals(
        frame
    )


def test_one_shape_of_date_has_one_order(read_text):
    with pytest.raises(InputError, match="is not a time"):
        read_text("date,y\n13/04/2023,1\n14/04/2023,1\n15/04/2023,1\n04/16/2023,1\n")


@pytest.mark.parametrize("header", ["date,views", "Time,Total views", "date,users"])
def test_tables_below_each_other_are_named_as_such(read_text, header):
    rows = "2024-01-01,{0}\n2024-01-02,{0}\n2024-01-03,{0}\n"
    with pytest.raises(InputError, match="holds several"):
        read_text(f"date,users\n{rows.format(1)}\nSouth\n{header}\n{rows.format(2)}")


def test_a_narrower_table_above_is_no_preamble(read_text):
    rows = "".join(f"2024-01-{day},1{{0}}\n" for day in range(10, 30))
    with pytest.raises(InputError, match="holds several"):
        read_text(f"date,a\n{rows.format('')}\ndate,b,c\n{rows.format(',2')}")


def test_a_column_of_another_period_can_be_passed_over(read_text, series):
    text = "Line,2021,2022,2023,Q1 2024\nSales,1,2,3,1\nRent,4,5,6,2\n"
    with pytest.raises(InputError, match=r"'Q1 2024'.*keep="):
        read_text(text)
    assert series(read_text(text, keep="Q1 2024")) == {"Sales": [1, 2, 3], "Rent": [4, 5, 6]}


def test_a_word_among_ids_that_are_numbers(read_text, series):
    rows = [f"{shop},2024-01-0{day},{day}\n" for shop in ("HQ", 11, 12, 13) for day in (1, 2)]
    assert series(read_text("store,date,sales\n" + "".join(rows)))["HQ"] == [1, 2]


@pytest.mark.parametrize("above", ["", "Labels\n\n", "Exported by,Planning\n"])
@pytest.mark.parametrize("last", ["007,quiet", "\n007,quiet", "East,3", "East,quiet"])
def test_a_table_of_labels_keeps_every_row(read_text, above, last):
    text = f"{above}store,label\nNorth,busy\n\nSouth,quiet\nWest,busy\n{last}\n"
    frame = read_text(text, target_col=[], time_col=[], keep="label")
    assert list(frame["unique_id"]) == ["North", "South", "West", last.strip().partition(",")[0]]


def test_full_width_digits(read_text):
    assert list(read_text("t,y\n0,1.5\n1,－１２．５\n2,3\n")["y"]) == [1.5, -12.5, 3]


def test_a_word_among_prices_does_not_make_them_categories():
    frame = pd.DataFrame({"ds": range(30), "y": 1.0, "price": [f"{at}.5" for at in range(30)]})
    frame.loc[7, "price"] = "about 7"
    with pytest.raises(InputError, match="'price' holds 'about 7'"):
        to_panel(frame, Schema(past_cols="price"))
    codes = frame.assign(price=["1", "2", "none"] * 10)
    assert len(to_panel(codes, Schema(past_cols="price")).covariates["price"].categories) == 3


@pytest.mark.parametrize("slip", ["WEST END", "West End.", "West  End", "Ｗest End"])
def test_ids_and_labels_that_are_nearly_alike_are_pointed_out(read_text, slip):
    with pytest.warns(NarrowsWarning, match="spell them alike"):
        read_text(f"unique_id,ds,y\nWest End,0,1\n{slip},1,1\nWest End,2,1\n")
    with pytest.warns(NarrowsWarning, match="spell them alike"):
        read_text(f"id,label\na,West End\nA,{slip}\n", target_col=[], time_col=[], keep="label")
