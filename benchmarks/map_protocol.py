"""The collections, the splits and the score that the map's benchmarks share."""

import pickle
import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from common import DATA, PEERS, run_process
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier

from narrows import datasets
from narrows.data import Panel, Schema, to_panel

REAL = [
    "grs1915",
    "bonn_eeg",
    "cwru_bearing",
    "FordA",
    "ACSF1",
    "PLAID",
    "OSULeaf",
    "Worms",
    "SmallKitchenAppliances",
    "Computers",
    "InsectEPGRegularTrain",
    "spoken_digits",
]
ALIGNED = [
    "MelbournePedestrian",
    "ItalyPowerDemand",
    "PowerCons",
    "DodgerLoopDay",
    "ECGFiveDays",
    "SwedishLeaf",
    "MedicalImages",
    "UMD",
]
SYNTHETIC = ["narma", "cauchy"]
# No default was chosen with these in view.
UNTUNED = ["GunPoint", "BasicMotions"]
SEEDS = (0, 1, 2)
PEER_SCRIPT = Path(__file__).parent / "peers" / "maps.py"


class Collection(NamedTuple):
    """Series sorted by id. The panel holds no labels."""

    panel: Panel
    labels: np.ndarray

    def halves(self, seed: int) -> list[np.ndarray]:
        every = np.arange(len(self.labels))
        return train_test_split(every, test_size=0.5, stratify=self.labels, random_state=seed)

    def arrays(self) -> list[np.ndarray]:
        """The first channel of each series."""
        return np.split(self.panel.values[:, 0].copy(), self.panel.offsets[1:-1])

    def accuracy(self, seed: int, fitted: np.ndarray, placed: np.ndarray) -> float:
        """How often the five nearest of the first half name the label of one of the second."""
        first, second = self.halves(seed)
        vote = KNeighborsClassifier(5).fit(fitted, self.labels[first])
        return vote.score(placed, self.labels[second])


@cache
def load(name: str) -> Collection:
    if name in SYNTHETIC:
        frame = getattr(datasets, name)()
    else:
        frame = pd.read_parquet(DATA / "maps" / f"{name}.parquet")
    frame = frame.sort_values(["unique_id", "ds"])
    channels = [column for column in frame if column.startswith("y")]
    panel = to_panel(frame[["unique_id", "ds", *channels]], Schema(target_col=channels))
    return Collection(panel, frame.drop_duplicates("unique_id")["label"].to_numpy(str))


def ask_peer(job: str, *arguments):
    """Call a function of peers/maps.py in the peers' interpreter."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "exchange"
        path.write_bytes(pickle.dumps(arguments))
        run_process([PEERS, PEER_SCRIPT, job, path])
        return pickle.loads(path.read_bytes())


def with_mean(table: pd.DataFrame) -> pd.DataFrame:
    """Add the mean over the twelve real collections, and over the aligned ones, below them."""
    real = table.loc[REAL]
    parts = [real, real.mean().to_frame("**mean**").T]
    if len(aligned := table[table.index.isin(ALIGNED)]):
        parts += [aligned, aligned.mean().to_frame("**mean of aligned**").T]
    return pd.concat([*parts, table.drop(REAL + ALIGNED, errors="ignore")]).round(3)
