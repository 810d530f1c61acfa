"""The nightly job: files are read as the history's were, and no night loses anything."""

import resource
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import narrows
from narrows import Forecaster, InputError
from narrows.cli._options import RunFlags
from narrows.cli.pipeline import turn_to_update

# The last is 5 March, which could be read as 3 May.
DAYS = pd.date_range(end="2025-03-05", periods=60)
FIT = "forecast sales.csv --horizon 2 --no-train --season 1 --save m"
NIGHT = "forecast today.csv --horizon 2 --model m --save m"


@pytest.fixture
def sales(command):
    df = pd.MultiIndex.from_product([["N", "S"], DAYS], names=["shop", "date"]).to_frame(
        index=False
    )
    return df.assign(sales=np.random.default_rng(0).poisson(1200, len(df)))


def write(df, tonight=lambda rows: rows, **how):
    df[df.date < DAYS[-1]].to_csv("sales.csv", index=False, **how)
    tonight(df[df.date == DAYS[-1]]).to_csv("today.csv", index=False, **how)


def lengths(model=None):
    history = (model or narrows.load("m")).history_
    return dict(zip(history.ids, history.lengths, strict=True))


def export(df, kind):
    """A table, how it is written, and the lengths after a night with only its first row."""
    shops = {"N": 60, "S": 59}
    if kind == "compound":
        both = pd.concat([df.assign(item="tea"), df.assign(item="jam")])
        return both, {}, {"N/tea": 60, "S/tea": 59, "N/jam": 59, "S/jam": 59}
    if kind == "lone":
        return df[df.shop == "N"].drop(columns="shop"), {}, {"sales": 60}
    if kind == "day first":
        return df, {"date_format": "%d/%m/%Y"}, shops
    if kind == "month first":
        return df, {"date_format": "%m/%d/%Y"}, shops
    if kind == "thousands":  # Alone, 1,200 could have a decimal comma.
        written = df.sales.map("{:,}".format).mask(df.date == DAYS[0], "1,200.5")
        return df.assign(sales=written), {}, shops
    return df, {}, shops


@pytest.mark.parametrize(
    "kind", ["long", "compound", "lone", "day first", "month first", "thousands"]
)
def test_one_row_is_read_as_the_history_was(command, sales, kind):
    df, how, expected = export(sales, kind)
    write(df, lambda rows: rows[:1], **how)
    command(FIT)
    assert lengths(narrows.load("m").update("today.csv")) == expected
    if kind in ("long", "lone"):
        assert lengths(narrows.load("m").update(narrows.read("today.csv"))) == expected
    looked = command("forecast today.csv --horizon 2 --model m").stdout
    assert looked.splitlines()[1].startswith(f"{next(iter(expected))},")
    command("anomalies today.csv --model m")
    command(NIGHT)
    assert lengths() == expected
    assert narrows.load("m").history_.values[59, 0] == sales.sales[59]


def test_a_frame_of_one_shop_gets_its_compound_id_back(command, sales):
    write(export(sales, "compound")[0], lambda rows: rows[rows.shop == "N"])
    command(FIT)
    model = narrows.load("m").update(narrows.read("today.csv"))
    assert lengths(model) == {"N/tea": 60, "S/tea": 59, "N/jam": 60, "S/jam": 59}


def test_a_wide_file_may_lose_and_gain_columns(command, sales):
    wide = sales.pivot(index="date", columns="shop", values="sales").reset_index()
    write(wide, lambda rows: rows[["date", "S"]])
    command(FIT)
    assert lengths(narrows.load("m").update(narrows.read("today.csv"))) == {"N": 59, "S": 60}
    command(NIGHT)
    assert lengths() == {"N": 59, "S": 60}
    write(wide, lambda rows: rows.assign(W=900))
    command(NIGHT)
    assert lengths() == {"N": 60, "S": 60, "W": 1}


def test_dates_may_run_across_a_file_of_one_day(command, sales):
    across = sales.pivot(index="shop", columns="date", values="sales")
    across.columns = across.columns.strftime("%d/%m/%Y")
    across.iloc[:, :-1].to_csv("sales.csv")
    across.iloc[:, -1:].to_csv("today.csv")
    command(FIT)
    command(NIGHT)
    assert lengths() == {"N": 60, "S": 60}


def test_a_model_of_one_shop_takes_no_other_shops_file(command, sales):
    write(sales[sales.shop == "N"], lambda rows: rows.assign(shop="S"))
    command(FIT)
    assert "do not say which" in command(NIGHT, status=1).stderr
    write(sales[sales.shop == "N"])
    command(NIGHT)
    assert lengths() == {"sales": 60}


def test_a_model_that_knows_of_no_files_finds_the_shop_of_one_row(command, sales):
    write(sales, lambda rows: rows[:1])
    past = sales[sales.date < DAYS[-1]].set_axis(["unique_id", "ds", "y"], axis=1)
    Forecaster(max_steps=0, season_length=1).fit(past).save("m")
    command(NIGHT)
    assert lengths() == {"N": 60, "S": 59}


def test_a_new_shop_alone_and_a_file_of_another_form_are_taken(command, sales):
    write(sales, lambda rows: rows[:1].assign(shop="W"), date_format="%d/%m/%Y")
    command(FIT)
    command(NIGHT)
    write(sales, lambda rows: rows.set_axis(["unique_id", "ds", "y"], axis=1))
    command(NIGHT)
    assert lengths() == {"N": 60, "S": 60, "W": 1}


def test_bad_nights_end_in_an_error_and_leave_every_file_as_it_was(command, sales):
    sales["price"] = 2.5
    write(sales)
    command(f"{FIT} --by shop --target-col sales")
    before = Path("m").read_bytes()
    for tonight, message in [
        (lambda rows: rows.assign(date=["2025-03-05", "2052-03-05"]), "2052-03-05 of series 'S'"),
        (lambda rows: rows.assign(date=rows.date + pd.Timedelta("19h")), "between the steps"),
        (lambda rows: rows[:1].assign(shop="total"), "would name both a total"),
        (lambda rows: rows[:1].drop(columns="shop"), "do not say which"),
        (lambda rows: rows.drop(columns="sales"), "took its values from 'sales'"),
        (lambda rows: rows.assign(sales=rows.sales * 1000), "--accept 'scale'"),
    ]:
        write(sales, tonight)
        assert message in command(f"{NIGHT} -o next.csv", status=1).stderr
        assert Path("m").read_bytes() == before
        assert not Path("next.csv").exists()
    command(f"{NIGHT} --accept scale")
    assert lengths() == {"N": 60, "S": 60}


def test_a_file_with_no_times_has_to_hold_its_series_whole(command, sales):
    sales[["sales"]][:100].to_csv("sales.csv", index=False)
    command(FIT)
    sales[["sales"]][100:].to_csv("today.csv", index=False)
    assert "no times" in command(NIGHT, status=1).stderr
    sales[["sales"]].to_csv("today.csv", index=False)
    command(NIGHT)
    assert lengths() == {"sales": 120}


def test_sums_that_only_the_reader_was_told_of_go_on(command, sales):
    late = sales[55:56].assign(sales=1000)
    write(sales, lambda rows: pd.concat([late, rows[:1], rows[:1]]))
    Forecaster(max_steps=0, season_length=1).fit(narrows.read("sales.csv", agg="sum")).save("m")
    pd.concat([sales[54:55], late, sales[58:59]]).to_csv("sparse.csv", index=False)
    with pytest.raises(InputError, match="agg= also puts 0"):
        narrows.load("m").update(narrows.read("sparse.csv", agg="sum", id_col="shop"))
    command(NIGHT)
    north, south = narrows.load("m").history_.values.reshape(2, 60)
    assert north[55:].tolist() == [1000, *sales.sales[56:59], 2 * sales.sales[59]]
    assert south[-1] == 0


def test_a_model_keeps_its_own_names_for_columns(command, sales):
    write(sales)
    names = {"id_col": "shop", "time_col": "date", "target_col": "sales"}
    Forecaster(max_steps=0, season_length=1, **names).fit(sales[sales.date < DAYS[-1]]).save("m")
    command(NIGHT)
    assert list(narrows.load("m").update(sales).predict(1)) == ["shop", "date", "RIB"]


def test_a_job_waits_for_another_and_both_updates_are_kept(command, sales):
    write(sales, lambda rows: rows[:1])
    command(FIT)
    second = threading.Thread(target=command, args=[NIGHT])
    with turn_to_update(RunFlags(model=Path("m"), save=Path("m"))):
        first = narrows.load("m")
        second.start()
        second.join(0.5)
        assert second.is_alive()
        first.update(sales[-1:].set_axis(["unique_id", "ds", "y"], axis=1)).save("m")
    second.join()
    assert lengths() == {"N": 60, "S": 60}


def test_faults_of_a_grouping_are_named(command, sales):
    sales["region"] = sales.shop.map({"N": "up", "S": "down"})
    write(sales)
    assert "names a column twice" in command(f"{FIT} --by shop,shop", status=1).stderr
    for cell, message in [
        (None, "'S' has a blank 'region'"),
        ("up", "'S' goes from 'down' to 'up'"),
    ]:
        write(sales.assign(region=sales.region.mask(sales.index == 70, cell)))
        assert message in command(f"{FIT} --by region", status=1).stderr


def test_too_many_rows_for_a_sheet_are_refused_before_the_fit(command, sales):
    write(pd.concat([sales.assign(shop=sales.shop + str(i)) for i in range(6)]))
    said = command("forecast sales.csv --horizon 90000 --save m -o f.xlsx", status=1).stderr
    assert "A sheet holds 1,048,575 rows, not 1,080,000" in said
    assert not Path("m").exists()


def test_so_are_those_of_a_backtest(command, sales, monkeypatch):
    write(sales)
    monkeypatch.setattr("narrows.io._write._SHEET_ROWS", 23)
    said = command("backtest sales.csv --horizon 4 --windows 3 -o b.xlsx", status=1).stderr
    assert "not 24" in said
    assert "Scored" not in said


@pytest.mark.parametrize("name", ["f.xlsx", "f.pdf", "f.svg", "f.csv", "f.parquet", "m"])
def test_a_full_disk_is_an_error_that_names_the_file_and_loses_nothing(command, sales, name):
    write(sales)
    line = NIGHT if name == "m" else f"{NIGHT} -o {name}"
    command(FIT)
    command(line)
    before = {path: path.read_bytes() for path in Path().glob("[!.]*")}
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        said = command(line, status=1).stderr
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert said.endswith(f"'{name}'\n")
    assert {path: path.read_bytes() for path in Path().glob("[!.]*")} == before
    assert not list(Path().glob(".narrows-*"))


@pytest.mark.parametrize("name", ["stock", "sales (EUR)"])
def test_values_from_another_column_are_refused_unless_vouched_for(command, sales, name):
    sales = sales.rename(columns={"sales": "sales (units)"})
    write(sales, lambda rows: rows.rename(columns={"sales (units)": name}))
    command(FIT)
    for line in (NIGHT, NIGHT.removesuffix(" --save m")):
        assert f"from the column {name!r}" in command(line, status=1).stderr
    command(f"{NIGHT} --accept column")
    command(f"{NIGHT} --target-col", name)
    write(sales, lambda rows: rows.rename(columns={"sales (units)": "Sales"}))
    command(NIGHT)
    assert lengths() == {"N": 60, "S": 60}


@pytest.mark.parametrize("flags", ["", "--agg sum --id-col shop"])
def test_totals_hold_every_series_whether_or_not_the_model_is_saved(command, sales, flags):
    write(sales, lambda rows: rows[:1])
    command(f"{FIT} --by shop {flags}")
    command("forecast today.csv --horizon 2 --model m -o looked.csv")
    command(f"{NIGHT} -o kept.csv")
    pd.testing.assert_frame_equal(pd.read_csv("looked.csv"), pd.read_csv("kept.csv"))


def test_a_doubted_value_can_be_blanked_as_the_warning_says(command, sales):
    write(sales, lambda rows: rows.assign(sales=rows.sales * [20, 1]))
    command(FIT)
    assert "--accept 'blanks'" in command(NIGHT).stderr
    write(sales, lambda rows: rows[:1].assign(sales=None))
    assert "Warning" not in command(f"{NIGHT} --accept blanks").stderr
    assert np.isnan(narrows.load("m").history_.values[:, 0]).nonzero()[0].tolist() == [59]


@pytest.mark.parametrize(
    ("days", "shops", "flags"),
    [(1, "NS", ""), (1, "NS", "--freq D"), (20, "NS", ""), (25, "N", "")],
)
def test_a_night_that_forgets_its_model_does_not_replace_it(command, sales, days, shops, flags):
    write(sales)
    command(FIT)
    saved = Path("m").read_bytes()
    sales[sales.date.isin(DAYS[-days:]) & sales.shop.isin([*shops])].to_csv("new.csv", index=False)
    fresh = f"{FIT.replace('sales', 'new')} {flags}"
    assert "--model m too" in command(fresh, status=1).stderr
    assert Path("m").read_bytes() == saved
    if days == 20:
        command(f"{fresh} --accept loss")
        assert lengths() == {"N": 20, "S": 20}


def test_a_new_fit_on_most_of_the_history_replaces_the_model(command, sales):
    write(sales[sales.shop == "N"].drop(columns="shop"))
    command(FIT)
    sales[10:60].drop(columns="shop").to_csv("new.csv", index=False)
    command(FIT.replace("sales", "new"))
    assert lengths() == {"new": 50}


def test_a_missing_covariate_is_reported_in_the_files_own_words(command, sales):
    write(sales.assign(visits=sales.sales % 7), lambda rows: rows.drop(columns="visits"))
    command(f"{FIT} --past-col visits")
    said = command(NIGHT, status=1).stderr
    assert "no column 'visits'" in said
    assert "unique_id" not in said
