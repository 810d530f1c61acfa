"""The planner's and the operator's jobs, from the command."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from typer.testing import CliRunner

import narrows
from narrows.cli._app import app

DAYS = pd.date_range("2024-01-01", periods=140)


def run(*args, status=0):
    result = CliRunner().invoke(app, list(map(str, args)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


@pytest.fixture
def sales(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    keys = [["North", "=1+1"], ["007", "{=A1}"], DAYS]
    df = pd.MultiIndex.from_product(keys, names=["store", "item", "date"]).to_frame(index=False)
    df["sales"] = np.random.default_rng(0).poisson(100 + 150 * (df.date.dt.day_of_week == 0))
    df.to_csv("sales.csv", index=False)
    return df


def test_a_workbook_has_totals_id_parts_and_the_mean_and_its_text_stays_text(sales):
    run(
        "forecast",
        "sales.csv",
        "--horizon",
        2,
        "--no-train",
        "--by",
        "store",
        "--explain",
        "-o",
        "f.xlsx",
    )
    head, *rows = openpyxl.load_workbook("f.xlsx").active.iter_rows()
    names = [cell.value for cell in head]
    assert names[:5] == ["unique_id", "store", "item", "ds", "RIB"]
    assert {"RIB-mean", "baseline", "season 7"} <= set(names)
    assert {cell.data_type for row in rows for cell in row[:3] if cell.value} == {"s"}
    table = pd.DataFrame([[cell.value for cell in row] for row in rows], columns=names)
    means = table.groupby("unique_id")["RIB-mean"].sum()
    assert means["store==1+1"] == pytest.approx(means["=1+1/007"] + means["=1+1/{=A1}"])
    assert table.store[table.unique_id == "store=North"].tolist() == ["North"] * 2


def test_a_nightly_file_goes_on_from_the_stored_history(sales):
    sales[sales.date < DAYS[-1]].to_csv("old.csv", index=False)
    sales[sales.date == DAYS[-1]].to_csv("today.csv", index=False)
    run("forecast", "old.csv", "--horizon", 7, "--no-train", "--save", "m")
    run("forecast", "sales.csv", "--horizon", 7, "--model", "m", "-o", "whole.parquet")
    run("forecast", "today.csv", "--horizon", 7, "--model", "m", "-o", "looked.parquet")
    run(
        "forecast", "today.csv", "--horizon", 7, "--model", "m", "--save", "m", "-o", "kept.parquet"
    )
    for name in ("looked", "kept"):
        pd.testing.assert_frame_equal(
            pd.read_parquet(f"{name}.parquet"), pd.read_parquet("whole.parquet")
        )
    assert narrows.load("m").predict(1).ds.tolist() == [DAYS[-1] + pd.Timedelta("1D")] * 4


def test_a_failed_night_leaves_the_model_as_it_was(sales, tmp_path):
    run("forecast", "sales.csv", "--horizon", 7, "--no-train", "--save", "m")
    before = (tmp_path / "m").read_bytes()
    sales.tail(1).assign(date="2024-05-20 00:00+02:00").to_csv("today.csv", index=False)
    assert "zone" in run(
        "forecast", "today.csv", "--horizon", 7, "--model", "m", "--save", "m", status=1
    )
    assert (tmp_path / "m").read_bytes() == before


def test_anomalies_and_a_backtest_by_tier(sales):
    sales.loc[100:103, "sales"] = 0
    sales.to_csv("faulty.csv", index=False)
    run("anomalies", "faulty.csv", "--no-train", "-o", "found.parquet")
    found = pd.read_parquet("found.parquet")
    assert found[["store", "item", "start", "end"]].values.tolist() == [
        ["North", "007", DAYS[100], DAYS[103]]
    ]
    printed = run(
        "backtest", "sales.csv", "--horizon", 7, "--no-train", "--by", "store", "--holidays", "DE"
    )
    assert all(word in printed for word in ("Smoothing", "WAPE", "bias", "total", "store"))
