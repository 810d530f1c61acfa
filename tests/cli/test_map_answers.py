"""Clusters, labels, alerts and regimes on the command line."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

KINDS = ["smooth", "rough"] * 15

pytestmark = pytest.mark.usefixtures("brief_training")


@pytest.fixture
def pumps(command):
    """Two kinds of series, of which the first four are labelled."""
    noise = np.random.default_rng(0).standard_normal((30, 300))
    y = np.ravel([lfilter([1], [1, -0.7 * (-1) ** i], e) for i, e in enumerate(noise)])
    ids, kind = np.arange(30).repeat(300), np.repeat([*KINDS[:4], *[None] * 26], 300)
    table = pd.DataFrame({"unique_id": ids, "ds": np.arange(9_000) % 300, "y": y, "kind": kind})
    table.to_csv("pumps.csv", index=False)
    table.to_parquet("pumps.parquet")
    return table


@pytest.mark.parametrize("source", ["pumps.csv", "pumps.parquet --stream"])
def test_clusters_are_listed_and_blank_labels_filled(command, pumps, source):
    said = command(f"map {source} --label kind -o out.csv").stderr
    table = pd.read_csv("out.csv").sort_values("unique_id")
    assert "2 clusters" in said
    assert "Timing does not count" in said
    assert table["kind"].tolist() == KINDS
    assert (table["confidence"] == 1).tolist() == [True] * 4 + [False] * 26
    assert table.groupby("kind")["cluster"].nunique().tolist() == [1, 1]


def test_labels_that_a_page_exported_are_joined_by_id_and_spread(command, pumps):
    Path("labels.csv").write_text('unique_id,label\r\n3,"\'=b"\r\n0,"a"\r\n1,"\'=b"\r\n2,a\r\n03,a')
    said = command("map pumps.parquet --labels labels.csv -o out.parquet").stderr
    assert "Skipped 1 ids" in said
    assert pd.read_parquet("out.parquet")["label"].tolist() == ["a", "=b"] * 15
    for text, cause in (("id,label\n1,a\n1,b", "two different"), ("id,kind\n1,a", "'label'")):
        Path("labels.csv").write_text(text)
        assert cause in command("map pumps.csv --labels labels.csv", status=1).stderr


@pytest.mark.parametrize("new", ["new.parquet", "new.parquet --stream"])
def test_a_saved_map_predicts_the_labels_that_it_was_given(command, pumps, new):
    command("map pumps.csv --label kind --save m")
    tone = np.where(pumps["unique_id"] == 29, np.sin(pumps["ds"]), pumps["y"][::-1])
    pumps.drop(columns="kind").assign(y=tone).to_parquet("new.parquet")
    command(f"map {new} --model m -o out.csv")
    table = pd.read_csv("out.csv").sort_values("unique_id")
    assert table["kind"].fillna("").tolist() == [*KINDS[:0:-1], ""]
    assert table["confidence"].max() < 1


def test_suggested_labels_are_added_to_a_saved_map(command, pumps):
    said = command("map pumps.csv --suggest 2 --save m -o out.csv").stderr
    first = pd.read_csv("out.csv").dropna(subset="suggested").sort_values("suggested")["unique_id"]
    assert f"Label these next: '{first.iloc[0]}', '{first.iloc[1]}'" in said
    assert sorted(first % 2) == [0, 1]

    for ids in (first, [min({0, 2} - set(first))]):
        Path("labels.csv").write_text("id,label\n" + "".join(f"{i},{KINDS[i]}\n" for i in ids))
        command("map pumps.csv --model m --labels labels.csv --save m --suggest 30 -o out.csv")
    table = pd.read_csv("out.csv")
    assert table["label"].tolist() == KINDS
    assert table["suggested"].isna().tolist() == (table["confidence"] == 1).tolist()
    assert table["suggested"].isna().sum() == 3

    pumps.assign(y=pumps["y"][::-1].to_numpy()).to_csv("new.csv", index=False)
    refused = command("map new.csv --model m --labels labels.csv --save m", status=1)
    assert "only for the series that it was fitted on" in refused.stderr


def test_labels_are_read_in_the_given_encoding(command, pumps):
    Path("labels.csv").write_text("id,label\n0,исправен\n1,износ", "cp1251")
    command("map pumps.csv --labels labels.csv --encoding cp1251 -o out.csv")
    assert set(pd.read_csv("out.csv")["label"].dropna()) == {"исправен", "износ"}


def test_pictures_show_filled_labels(command, pumps):
    command("map pumps.csv --label kind -o out.svg")
    assert "no value" not in Path("out.svg").read_text()
    assert "smooth" in Path("out.svg").read_text()


def test_blanks_that_cannot_be_filled_are_explained(command, pumps):
    pumps.assign(kind=pumps["kind"].replace("rough", "smooth")).to_csv("one.csv", index=False)
    assert "Left the blanks of 'kind'" in command("map one.csv --label kind").stderr
    Path("labels.csv").write_text("id,label\n1,a\n2,a")
    assert "names 1" in command("map pumps.csv --labels labels.csv", status=1).stderr


def test_the_chosen_timing_is_said(command):
    steps = np.arange(100)
    peaks = 5 * np.exp(-(((steps - np.tile([20, 50, 80], 15)[:, None]) / 5) ** 2))
    y = peaks + np.random.default_rng(0).standard_normal(peaks.shape)
    table = {"unique_id": np.arange(45).repeat(100), "ds": np.tile(steps, 45), "y": y.ravel()}
    pd.DataFrame(table).to_csv("peaks.csv", index=False)
    assert "compared on their shape" in command("map peaks.csv").stderr


def test_flags_shape_the_fit_and_a_saved_map_raises_alerts(command, pumps):
    said = command("map pumps.csv --clusters 3 --scale compare --timing ignore --save m").stderr
    assert "3 clusters" in said
    pumps.assign(y=pumps["y"] * np.where(pumps["unique_id"] == 5, 10, 1)).to_parquet("new.parquet")
    command("map new.parquet --model m -o out.csv")
    worst = pd.read_csv("out.csv").nlargest(1, "severity").iloc[0]
    assert (worst["unique_id"], "amplitude" in worst["reason"]) == (5, True)
    assert "--clusters applies" in command("map pumps.csv --model m --clusters 2", status=1).stderr


def test_a_label_named_like_an_answer_is_kept(command, pumps):
    pumps.assign(severity=pumps["unique_id"] % 3).to_parquet("named.parquet")
    command("map named.parquet --label severity -o out.csv")
    table = pd.read_csv("out.csv")
    assert table["severity"].tolist() == [0, 1, 2] * 10
    assert table["severity_found"].median() < 1


def test_one_process_is_said_to_have_no_structure(command):
    np.save("noise.npy", np.random.default_rng(0).standard_normal((40, 200)))
    assert "no structure found" in command("map noise.npy").stderr


def test_segment(command):
    y = np.random.default_rng(0).standard_normal(1_800) * np.repeat([1, 4, 1], 600)
    times = pd.date_range("2024", periods=1_800, freq="min")
    pd.DataFrame({"time": times, "flow": y}).to_csv("flow.csv", index=False)
    assert "Found 2 change(s)" in command("segment flow.csv -o r.csv -o r.png").stderr
    table = pd.read_csv("r.csv", parse_dates=["start", "end"])
    assert table["regime"].tolist() == [0, 1, 0]
    assert abs(table["start"][1] - times[600]) < pd.Timedelta(minutes=20)
    assert Path("r.png").read_bytes().startswith(b"\x89PNG")
    assert command("segment flow.csv").stdout.startswith("unique_id,start,end,regime")
    assert "Found 1 change(s)" in command("segment flow.csv --n-changes 1 -o r.html").stderr
    assert Path("r.html").read_text().count("Export changes") == 1
    assert "Found no change" in command("segment flow.csv --n-changes 0").stderr
    assert "0.01 to 100" in command("segment flow.csv --sensitivity 0", status=1).stderr


def test_profiles_draws_the_clusters(command, pumps):
    command("map pumps.csv --clusters 2 --profiles clusters.svg -o out.csv")
    assert "the median and the middle 80%" in Path("clusters.svg").read_text()
    assert ".png" in command("map pumps.csv --profiles clusters.csv", status=1).stderr
