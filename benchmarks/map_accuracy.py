"""Held-out neighbour accuracy of maps, for every collection.

python benchmarks/map_accuracy.py                 # narrows and its peers
python benchmarks/map_accuracy.py --ablation      # the default, less one ingredient at a time
python benchmarks/map_accuracy.py default paper   # only these columns
"""

import argparse

import numpy as np
import pandas as pd
from common import report
from map_protocol import ALIGNED, REAL, SEEDS, SYNTHETIC, UNTUNED, ask_peer, load, with_mean

from narrows import SeriesMap

PEERS = ["raw", "catch22", "spectrum", "MiniRocket"]
PRESETS = {
    "default": {},
    # PLAID has series shorter than the paper's washout, and every series has to be placed.
    "paper": SeriesMap.paper(washout=50).get_params(),
}
ABLATIONS = {
    "no-equation-6": {"objective": "detached"},
    "no-readouts": {"readouts": False},
    "no-resonators": {"resonators": False},
    "no-patterns": {"patterns": False},
    "no-changes": {"views": ()},
    "one-horizon": {"horizons": (1,)},
    "no-shrinkage": {"shrinkage": 0.0},
    "no-bias": {"bias": 0.0},
    "no-balance": {"metric": "whitened"},
    "no-neighbor-term": {"neighbor_weight": 0.0},
    "no-jitter": {"jitter": 0.0},
    "no-log": {"objective": "coupled"},
}


def ours(name: str, options: dict) -> float:
    data = load(name)
    scores = []
    for seed in SEEDS:
        first, second = map(data.panel.take, data.halves(seed))
        model = SeriesMap(**options | {"random_state": seed}).fit(first)
        scores.append(data.accuracy(seed, model.embedding_, model.transform(second)))
    return np.mean(scores)


def theirs(kind: str, names: list[str]) -> dict[str, float]:
    sets = {name: load(name) for name in names if load(name).panel.values.shape[1] == 1}
    jobs = [(data.arrays(), [data.halves(seed) for seed in SEEDS]) for data in sets.values()]
    return {
        name: np.mean([sets[name].accuracy(seed, *places[seed]) for seed in SEEDS])
        for name, places in zip(sets, ask_peer("maps", kind, jobs), strict=True)
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("columns", nargs="*", help=", ".join([*PRESETS, *PEERS, *ABLATIONS]))
    parser.add_argument("--ablation", action="store_true")
    args = parser.parse_args()
    usual = ["default", *ABLATIONS] if args.ablation else [*PRESETS, *PEERS]
    names = REAL if args.ablation else REAL + ALIGNED + SYNTHETIC + UNTUNED
    table = {}
    for column in args.columns or usual:
        if column in PEERS:
            table[f"{column}+UMAP"] = theirs(column, names)
        else:
            # The aligned sets are shorter than even that washout.
            own = REAL if column == "paper" else names
            table[column] = {name: ours(name, (PRESETS | ABLATIONS)[column]) for name in own}
    title = "_".join(["map_ablation" if args.ablation else "map_accuracy", *args.columns])
    report(title, with_mean(pd.DataFrame(table)).rename_axis("set"))


if __name__ == "__main__":
    main()
