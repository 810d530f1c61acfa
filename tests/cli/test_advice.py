"""A refusal's advice, followed to the letter, leads every command to the data."""

import re
from pathlib import Path

import pandas as pd
import pytest
import typer

from narrows import io
from narrows.cli._app import app
from narrows.cli._terminal import with_flags
from narrows.cli.pipeline import _inputs

COMMANDS = ["map", "segment", "forecast --horizon 2", "backtest --horizon 2", "anomalies"]
DAYS = pd.date_range("2024-01-13", periods=12)
NIGHT = pd.date_range("2024-11-03", periods=12, freq="h", tz="America/New_York").tz_localize(None)
MARCH = pd.date_range("2023-03-26", periods=12, freq="h").insert(2, "2023-03-26 02:00")
# Each file, the flags that its refusals name in turn, and the count of values that it has then.
REFUSED = {
    "two values": (
        {"id": "a", "date": DAYS, "sold": range(12), "lost": 1.5},
        "--target-col sold",
        12,
    ),
    "two times": ({"made": DAYS, "sent": DAYS.shift(2), "v": 1.5}, "--time-col made", 12),
    "open order": ({"date": ["01/02/2024", "02/02/2024", "01/03/2024"], "v": 1}, "--monthfirst", 3),
    "thousands": ({"date": DAYS, "v": "1,234"}, "--decimal .", 12),
    "fill value": ({"date": DAYS, "v": [*range(11), -999]}, "--na-values -999", 11),
    "word": ({"date": DAYS, "v": [*range(11), "shut"]}, "--na-values shut", 11),
    "sales": ({"date": DAYS.repeat(2), "v": range(24)}, "--agg sum", 12),
    "autumn": ({"time": NIGHT, "v": range(12)}, "--timezone America/New_York", 12),
    "march": ({"time": MARCH, "v": range(13)}, "--agg first", 12),
    "remarks": ({"who": list("abcdefghijkl"), "v": 1.5}, "--keep who", 12),
    "stray": ({"date": DAYS.insert(0, "2021-01-01"), "v": 1.5}, "--freq D", 13),
}


@pytest.fixture
def panels(monkeypatch):
    """End each command once it has its series."""
    read = []

    def stop(panel):
        read.append(panel)
        raise typer.Exit

    monkeypatch.setattr(_inputs, "describe", stop)
    return read


@pytest.mark.parametrize("kind", REFUSED)
def test_following_the_advice(command, panels, kind):
    columns, advice, count = REFUSED[kind]
    pd.DataFrame(columns).to_csv("a.csv", index=False)
    for line in COMMANDS:
        said = command(f"{line} a.csv", status=1).stderr
        assert advice.split()[0] in said
        assert ("summer time" in said) == ("America/New_York" in said) == (kind == "autumn")
        command(f"{line} a.csv {advice}")
        assert pd.notna(panels.pop().values).sum() == count


def test_every_command_has_the_flags_that_the_reader_names():
    source = "".join(path.read_text() for path in Path(io.__file__).parent.rglob("*.py"))
    messages = " ".join(re.findall(r'"([^"\n]* \w+=[^"\n]*)"', source))
    named = set(re.findall(r"--[a-z-]+", with_flags(messages)))
    assert {"--keep", "--sheet"} <= named
    for line in COMMANDS:
        flags = typer.main.get_command(app).commands[line.split()[0]].params
        assert named <= {name for flag in flags for name in (*flag.opts, *flag.secondary_opts)}


def test_a_side_file_is_not_told_to_use_a_flag_that_it_does_not_get(command):
    table = pd.DataFrame({"date": DAYS, "sales": range(12), "promo": 0})
    table.to_csv("a.csv", index=False)
    with pd.ExcelWriter("plan.xlsx") as book:
        for sheet in ("old", "new"):
            table.to_excel(book, sheet_name=sheet, index=False)
    said = command(
        "forecast a.csv --horizon 2 --future-col promo --future plan.xlsx", status=1
    ).stderr
    assert "'old', 'new' all hold numbers. Save that table alone" in said
