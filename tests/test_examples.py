"""The examples run on their built-in data, and find what is there."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import poisson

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
    assert names["segments"]["regime"].tolist() == [
        0,
        1,
        2,
        1,
        0,
        3,
    ]  # Regime 2 is the stuck sensor.


def test_faults_on_real_bearings(run, data_dir):
    names = run("faults", data_dir / "maps" / "cwru_bearing.parquet")
    assert (names["verdicts"] == names["labels"][names["verdicts"].index]).mean() > 0.95


def test_faults(run):
    names = run("faults")
    assert names["alerts"].nlargest(1, "severity")["unique_id"].item() == names["verdicts"].index[0]
    assert (names["verdicts"] == names["labels"][names["verdicts"].index]).mean() > 0.95


def test_planning(run):
    needed = run("planning")["stock"]["needed"]
    # The weekend's rates make a week as good as eight days.
    means = np.array([40 * 8, 12 * 8, 3 * 16, 0.3 * 32])
    assert (abs(needed - poisson.ppf(0.95, means)) <= 1.5 * np.sqrt(means)).all()
    assert pd.read_csv("orders.csv")["item"].tolist() == ["tea", "jam", "saffron"]


def test_sales(run):
    past = run("sales")["past"]
    # Poisson noise alone gives an error near 5.6; ignoring the promotions, near 9.
    assert (past["y"] - past["RIB"]).abs().mean() < 7
