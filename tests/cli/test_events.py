"""Events, and the notices that a planner gets, from the command."""

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import narrows
from narrows.cli._app import app

DAYS = pd.date_range("2024-01-01", periods=100)
HEAD = "Event;Start;End;Shop\n"
PAST = "Fair;01/02/2024;03/02/2024;\nFair;05/03/2024;07/03/2024;\nOut;05/04/2024;;north\n"


def run(line, status=0):
    result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


@pytest.fixture
def sales(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    keys = [["North", "South"], ["tea", "jam"], DAYS]
    df = pd.MultiIndex.from_product(keys, names=["shop", "item", "date"]).to_frame(index=False)
    is_fair = df.date.between("2024-02-01", "2024-02-03") | df.date.between(*DAYS[[64, 66]])
    is_out = (df.shop == "North") & (df.date >= "2024-04-05")
    df["sales"] = np.random.default_rng(0).poisson(200 * (1 + is_fair) * ~is_out)
    df.to_csv("sales.csv", index=False)
    (tmp_path / "events.csv").write_text(HEAD + PAST)
    return df


def forecasts(path="f.csv"):
    return pd.read_csv(path).pivot(index="unique_id", columns="ds", values="RIB")


def test_a_saved_model_keeps_its_events_and_takes_new_ones(sales, tmp_path):
    fit = "forecast sales.csv --horizon 3 --no-train --events events.csv -o f.csv --save m"
    assert "--dayfirst" in run(fit, status=1)
    run(f"{fit} --dayfirst")
    np.testing.assert_allclose(forecasts(), 200, rtol=0.1)
    sales[sales.date == DAYS[-1]].to_csv("today.csv", index=False)
    (tmp_path / "events.csv").write_text(HEAD + PAST + "Fair;11/04/2024;13/04/2024;\n")
    run("forecast today.csv --horizon 3 --model m --save m --events events.csv --explain -o f.csv")
    np.testing.assert_allclose(forecasts(), [[200, 400, 400]] * 4, rtol=0.12)
    assert "Fair" in pd.read_csv("f.csv")
    np.testing.assert_allclose(narrows.load("m").predict()["RIB"], pd.read_csv("f.csv")["RIB"])
    assert "is an input" in run("forecast sales.csv --horizon 3 --events f.csv -o f.csv", status=1)


def test_one_workbook_may_hold_the_series_and_the_events(sales):
    events = pd.DataFrame({"event": ["Out", "Fair", "Fair"], "start": DAYS[[95, 31, 64]]})
    events = events.assign(end=DAYS[[99, 33, 66]], shop=["North", None, None])
    with pd.ExcelWriter("book.xlsx") as book:
        sales.to_excel(book, sheet_name="Sales", index=False)
        events.to_excel(book, sheet_name="Events", index=False)
    assert "Found 0 incident" in run("anomalies book.xlsx --no-train --events book.xlsx")


def test_means_of_counts_are_pointed_out(sales):
    line = "forecast sales.csv --horizon 1 --no-train --resample W"
    assert "--agg sum" in run(line)
    assert "--agg sum" not in run(f"{line} --agg sum")
    sales.assign(sales=sales.sales / 7).to_csv("sales.csv", index=False)
    assert "--agg sum" not in run(line)


def test_a_series_that_ended_long_ago_is_named_and_comes_last(sales):
    old = sales[:100].assign(shop="Closed", date=DAYS - pd.Timedelta(days=1000))
    pd.concat([old, sales]).to_csv("sales.csv", index=False)
    assert "'Closed/tea'" in run("forecast sales.csv --horizon 1 --no-train -o f.csv")
    assert pd.read_csv("f.csv")["unique_id"].iloc[-1] == "Closed/tea"
