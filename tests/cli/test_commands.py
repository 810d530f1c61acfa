"""The commands, run as a user runs them."""

import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import narrows
from narrows.cli._terminal import with_flags
from narrows.cli.pipeline._inputs import step_option

IDS = ["007", "07", "7", "NA", "=1+1", "1234567890123456789", "1234567890123456788"]
ANSWERS = ["cluster", "severity", "reason"]

pytestmark = pytest.mark.usefixtures("brief_training")


@pytest.fixture
def shops(command):
    """A dated file with awkward ids, a label and a covariate; and the covariate's future."""
    rng, days = np.random.default_rng(0), pd.date_range("2023-01-01", periods=127)
    parts = []
    for i, name in enumerate([*IDS, *map("shop{}".format, range(13))]):
        promo = rng.random(len(days)) < 0.2
        sales = (
            20 + 5 * (i % 2) * np.sin(days.day_of_week) + 10 * promo + rng.normal(size=len(days))
        )
        columns = {"Store": name, "Date": days, "Value": sales, "promo": promo * 1}
        parts.append(pd.DataFrame(columns).assign(kind=["flat", "weekly"][i % 2]))
    table = pd.concat(parts)
    past = table["Date"] < days[-7]
    table[past].to_csv("shops.csv", index=False)
    table[~past].drop(columns=["Value", "kind"]).to_csv("future.csv", index=False)
    return table


def test_map_writes_every_form_and_a_model_that_repeats_it(command, shops):
    outputs = "-o m.csv -o m.parquet -o m.png -o m.pdf -o m.html"
    said = command(f"map shops.csv --label kind --save m.narrows {outputs}").stderr
    assert "20 series of 120 steps (step 1 day, no gaps)" in said
    assert "id: Store; time: Date; value: Value" in said
    exact, text = pd.read_parquet("m.parquet"), narrows.read("m.csv")
    assert list(exact) == ["unique_id", "z1", "z2", "novelty", "status", *ANSWERS, "kind"]
    assert list(exact["unique_id"][:7]) == list(text["unique_id"][:7]) == IDS
    assert list(exact["kind"]) == ["flat", "weekly"] * 10
    assert "\n=1+1" not in Path("m.csv").read_text().replace('"', "")
    for name, magic in (("m.png", b"\x89PNG"), ("m.pdf", b"%PDF"), ("m.html", b"<!doctype html")):
        assert Path(name).read_bytes().lower().startswith(magic.lower())
    again = pd.read_csv(io.StringIO(command("map shops.csv --model m.narrows").stdout))
    np.testing.assert_allclose(again[["z1", "z2"]], exact[["z1", "z2"]], rtol=1e-6)
    wrong = command("forecast shops.csv --horizon 3 --model m.narrows", status=1)
    assert "holds a SeriesMap" in wrong.stderr


@pytest.mark.parametrize("window", ["", "--window 40"])
def test_a_fresh_map_gives_the_table_that_its_saved_model_gives(command, shops, window):
    first = shops[shops["Store"] == "007"]
    odd = [first.assign(Store="copy"), first.assign(Store="still", Value=1.0), first[:3]]
    pd.concat([*odd[:2], shops, odd[2].assign(Store="brief")]).to_csv("odd.csv", index=False)
    command(f"map odd.csv {window} --save m.narrows -o fresh.parquet")
    command("map odd.csv --model m.narrows -o again.parquet")
    fresh, again = pd.read_parquet("fresh.parquet"), pd.read_parquet("again.parquet")
    assert set(fresh["status"]) == {"ok", "constant", "too short"}
    pd.testing.assert_frame_equal(fresh, again, atol=1e-2)


def test_forecast_uses_the_future_file_and_saves_a_model_that_repeats_it(command, shops):
    start = "forecast shops.csv --horizon 7 --future future.csv --level 90"
    command(f"{start} --future-col promo --save f.narrows -o f.parquet -o f.png -o f.html")
    forecast = pd.read_parquet("f.parquet")
    assert list(forecast) == ["unique_id", "ds", "RIB", "RIB-lo-90", "RIB-hi-90", "RIB-mean"]
    both = forecast.merge(shops, left_on=["unique_id", "ds"], right_on=["Store", "Date"])
    assert len(both) == 140
    assert both.groupby("promo")["RIB"].mean().diff().iloc[1] > 6
    command(f"{start} --model f.narrows -o again.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet("again.parquet"), forecast)


def test_backtest_prints_scores_beside_the_naive_forecast(command, shops):
    result = command("backtest shops.csv --horizon 7 --windows 2 -o b.parquet -o b.html -o b.png")
    header, *rows = result.stdout.splitlines()
    assert header.split() == ["RIB", "SeasonalNaive", "Smoothing"]
    scores = {" ".join(row.split()[:-3]): list(map(float, row.split()[-3:])) for row in rows}
    assert list(scores)[:5] == ["MASE", "quantile loss", "WAPE", "bias", "coverage 80"]
    assert scores["MASE"][0] < scores["MASE"][1]
    assert pd.read_parquet("b.parquet").groupby("cutoff").size().tolist() == [140, 140]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("map absent.csv", "absent.csv"),
        ("map shops.csv -o map.txt", ".csv, .parquet, .xlsx, .html, .png, .pdf"),
        ("map shops.csv -o nowhere/map.csv", "no folder"),
        ("map shops.csv -o ./shops.csv", "is an input"),
        ("map shops.csv -o link.csv", "is an input"),
        ("map . --save future.csv", "is an input"),
        ("map shops.csv -o a.csv --save a.csv", "named twice"),
        ("map shops.csv --label promo", "constant within each series"),
        ("map shops.csv --target-col price", "--target-col"),
        ("map shops.csv --freq h", "--freq 'h' contradicts"),
        ("map shops.csv --resample often", "--resample 'often' is not a step"),
        ("map shops.csv --model future.csv", "not a narrows model file"),
        ("map shops.csv --model m --window 50", "--window applies to a new fit"),
        ("map shops.csv --scheduler local -o a.parquet", "not Parquet"),
        ("forecast shops.csv --horizon 3 --level 0.9", "percentages"),
        ("forecast shops.csv --horizon 99999999", "100,000"),
        ("forecast shops.csv --horizon 3 --future-col promo", "--future FILE"),
        ("forecast shops.csv --horizon 9 --future-col promo --future future.csv", "2023-05-08"),
        (
            "forecast shops.csv --horizon 3 --future-col promo --future future.csv -o future.csv",
            "is an input",
        ),
        ("backtest shops.csv --horizon 60 --windows 2", "fewer windows"),
    ],
)
def test_mistakes_get_one_message_before_any_fit(command, shops, monkeypatch, line, message):
    for estimator in (narrows.SeriesMap, narrows.Forecaster):
        monkeypatch.setattr(estimator, "fit", lambda *a, **k: pytest.fail("fitted first"))
    Path("link.csv").symlink_to("shops.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = command(line, status=1)
    assert result.stderr.count("Error: ") == 1
    assert message in result.stderr.splitlines()[-1]
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_every_option_of_reading_has_a_flag(command):
    hours = pd.date_range("2024-10-20", periods=400, freq="h", tz="Europe/Berlin")
    rows = (
        f"{t:%j of %Y},{t.hour},{-9 if at == 5 else np.sin(at)},x" for at, t in enumerate(hours)
    )
    Path("a.csv").write_text("A title\n\np,u,v,note\n" + "\n".join(rows))
    flags = "--time-col p --time-col u --timezone Europe/Berlin --na-values -9 --horizon 2"
    said = command(f"backtest a.csv {flags} --time-format", "%j of %Y").stderr
    assert "1 series of 400 steps (step 1 h, 1 missing)" in said
    assert "Not used: 'note'" in said
    assert "Skipped above the data: 'A title'" in said
    assert step_option("8.33333e-05") == 8.33333e-05


def test_arguments_in_messages_become_flags():
    message = "Give X_df=, fold=True or dayfirst=False; series 'h=1' is in data/level=2."
    expected = "Give --future, --fold or --monthfirst; series 'h=1' is in data/level=2."
    assert with_flags(message) == expected


def test_users_text_cannot_steer_the_terminal(command):
    Path("a.csv").write_text("date,\x1b[2Jy\n2020-01-01,1\n2020-01-02,2\n")
    assert "\x1b" not in command("map a.csv", status=1).stderr


def test_help_loads_nothing_heavy():
    code = (
        "import sys, narrows, narrows.cli\n"
        "sys.argv = ['narrows', 'map', '--help']\n"
        "try: narrows.cli.main()\n"
        "except SystemExit: print({'jax', 'numba', 'numpy', 'pandas'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "--label" in done.stdout
    assert done.stdout.endswith("set()\n")


def test_demo_ends_by_saying_where_its_pages_are(command):
    pages = [Path(line.removeprefix("file://")) for line in command("demo").stdout.split()]
    assert [page.name for page in pages if page.exists()] == ["map.html", "forecast.html"]
    assert len(list(Path("narrows-demo").iterdir())) == 6
