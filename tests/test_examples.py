"""The examples run on their built-in data, and find what is there."""

import runpy
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def run(tmp_path, monkeypatch, brief_training):
    monkeypatch.chdir(tmp_path)

    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        names = runpy.run_path(str(EXAMPLES / f"{name}.py"))
        assert name == "planning" or Path(f"{name}.html").exists()
        return names

    return run


def test_regimes(run):
    names = run("regimes")
    alerts = names["windows"].query("severity > 1")
    assert ((alerts["start"] <= 4_200) & (alerts["end"] >= 4_200)).any()
    assert len(alerts) <= 6  # The others straddle a change.
    assert names["segments"]["regime"].tolist() == [0, 1, 0, 2]


def test_faults_on_real_bearings(run, data_dir):
    names = run("faults", data_dir / "maps" / "cwru_bearing.parquet")
    assert (names["verdicts"] == names["labels"][names["verdicts"].index]).mean() > 0.95


def test_faults(run):
    names = run("faults")
    assert names["alerts"].nlargest(1, "severity")["unique_id"].item() == names["verdicts"].index[0]
    assert (names["verdicts"] == names["labels"][names["verdicts"].index]).mean() > 0.95


def test_planning(run):
    names = run("planning")
    assert names["model"].anomalies()["unique_id"].tolist() == ["South/jam"]
    assert names["why"]["promotion"].min() > 30


def test_sales(run):
    past = run("sales")["past"]
    # Poisson noise alone gives an error near 5.6; ignoring the promotions, near 9.
    assert (past["y"] - past["RIB"]).abs().mean() < 7
