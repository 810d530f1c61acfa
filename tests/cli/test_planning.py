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
    head, *rows = openpyxl.load_workbook("f.xlsx").worksheets[0].iter_rows()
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


def plan_sheet(path):
    """The sheet that a workbook opens on, as a frame, and the kinds of its keys' cells."""
    book = openpyxl.load_workbook(path)
    assert book.sheetnames == ["narrows", book.active.title]
    head, *rows = book.active.iter_rows(min_row=4)
    plan = pd.DataFrame([[c.value for c in row] for row in rows], columns=[c.value for c in head])
    kinds = {cell.data_type for row in rows for cell in row[:3] if cell.value}
    return plan.set_index("Series").iloc[:, 2:].astype(float), kinds


@pytest.mark.parametrize("by", [[], ["--by", "store", "--by", "item"]])
def test_a_workbook_opens_on_a_plan_whose_totals_add_up(sales, by):
    flags = ["--horizon", 45, "--per", "month", "--no-train", "--explain", *by]
    said = run("forecast", "sales.csv", *flags, "-o", "f.xlsx", "-o", "f.html")
    assert "--horizon 73" in said
    plan, kinds = plan_sheet("f.xlsx")
    assert kinds == {"s"}
    months = pd.date_range("2024-01-01", periods=6, freq="MS")
    assert plan.columns.tolist() == [*months, "Total", "So far"]
    series = plan.iloc[-4:]
    np.testing.assert_allclose(plan.iloc[0], series.sum())
    np.testing.assert_allclose(plan["Total"], plan[months[4:]].sum(axis=1))
    actual = sales.resample("MS", on="date").sales.sum()
    assert plan.iloc[0][[*months[:4], "So far"]].tolist() == actual.tolist()
    table = pd.read_excel("f.xlsx", engine="openpyxl")
    np.testing.assert_allclose(
        plan.loc[table.unique_id[::2], months[4:]].stack(), table["RIB-mean"]
    )
    parts = table[["actual", "baseline", "season 7"]].sum(axis=1)
    np.testing.assert_allclose(parts, table["RIB-mean"])
    assert len(narrows.read("f.xlsx")) == len(table)


@pytest.mark.parametrize("flags", [[3], [14, "--per", 7], [43, "--per", "month"]])
@pytest.mark.parametrize(("late", "gone"), [(1, 30), (4, 70)])
def test_a_plan_of_series_that_end_apart_is_that_of_a_hierarchy(sales, flags, late, gone):
    missed = (sales.store == "North") * np.where(sales.item == "007", late, gone)
    sales[sales.date <= DAYS[-1 - missed]].to_csv("late.csv", index=False)
    line = ["forecast", "late.csv", "--no-train", "--horizon", *flags]
    said = run(*line, "-o", "own.xlsx")
    assert "Ended, and so 0: 'North/{=A1}'." in said
    assert "as the rest: 'North/007'." in said
    assert ("1 series ended long before" in said) == ("--per" in flags)
    run(*line, "--by", "store", "-o", "tiered.xlsx")
    own, tiered = (plan_sheet(f"{name}.xlsx")[0] for name in ("own", "tiered"))
    pd.testing.assert_frame_equal(own[-4:], tiered[-4:], rtol=0.03)
    np.testing.assert_allclose(own.iloc[0], own[1:].sum())


def test_totals_per_period_are_the_same_in_batches(sales):
    sales.to_parquet("sales.parquet")
    flags = ["sales.parquet", "--horizon", 14, "--per", 7, "--no-train"]
    run("forecast", *flags, "-o", "memory.csv")
    run("forecast", *flags, "--stream", "-o", "batches.csv")
    memory, batches = (
        pd.read_csv(f"{n}.csv").sort_values(["unique_id", "ds"]) for n in ("memory", "batches")
    )
    assert len(memory) == 8
    np.testing.assert_allclose(batches.filter(like="RIB"), memory.filter(like="RIB"))
    assert "Scored 8 totals per 7 steps" in run("backtest", *flags)


def test_a_horizon_that_covers_no_period_is_refused_before_the_fit(sales):
    said = run("forecast", "sales.csv", "--horizon", 3, "--per", "quarter", status=1)
    assert "Give --horizon 42 or more" in said
    assert "Fitted" not in said


@pytest.fixture
def log(tmp_path, monkeypatch):
    """A load every five minutes, with one spike."""
    monkeypatch.chdir(tmp_path)
    load = 50 + np.random.default_rng(0).standard_normal(600)
    load[400] += 30
    return pd.DataFrame(
        {"time": pd.date_range("2025-05-05", periods=600, freq="5min"), "load": load}
    )


@pytest.mark.parametrize(
    ("flags", "status"),
    [("", 3), ("--direction down", 0), ("--since 2h", 0), ("--sensitivity 0.1", 0)],
)
def test_the_exit_status_says_if_incidents_were_listed(log, flags, status):
    log.to_csv("log.csv", index=False)
    words = f"anomalies log.csv --fail-on-incident -o found.csv {flags}".split()
    assert CliRunner().invoke(app, words).exit_code == status
    assert pd.read_csv("found.csv").kind.tolist() == ["spike"] * bool(status)


@pytest.mark.parametrize("flaw", ["repeats", "a few late", "all jittered"])
def test_a_logs_uneven_times_do_not_stop_incidents(log, flaw):
    spike = log.time[400]
    if flaw == "repeats":
        log.loc[100:110, "time"] = log.time[100]
    else:
        seconds = np.random.default_rng(1).integers(0, 100, len(log))
        log["time"] += pd.to_timedelta(seconds * (flaw == "all jittered" or seconds > 85), "s")
    log.to_csv("log.csv", index=False)
    run("anomalies", "log.csv", "-o", "found.parquet")
    assert pd.read_parquet("found.parquet").query("kind != 'missing'").start.tolist() == [spike]


def test_two_series_with_no_id_are_not_averaged(log):
    pd.concat([log, log.assign(load=log.load + 9)]).to_csv("log.csv", index=False)
    assert CliRunner().invoke(app, ["anomalies", "log.csv"]).exit_code == 1
