"""Whether the map's words are true, name what was planted, and claim nothing of noise.

python benchmarks/map_words.py [planted] [noise] [shared]
"""

import re
import sys
import warnings

import numpy as np
import pandas as pd
from common import DATA, report
from map_protocol import ALIGNED, REAL, UNTUNED
from planted_kinds import KINDS, Draw, frame
from statements import faults

from narrows import NarrowsWarning, SeriesMap

# The words do not depend on how well the map is laid out, so it is trained briefly.
BRIEF = {"n_steps": 100, "n_lags": 0, "random_state": 0}
# The words were tuned on draws from seeds below these.
SEEDS = range(100, 110)
SALES_AND_LOADS = ["electricity_35d", "m4_hourly", "los_loop_speed", "pems_sf_daily", "hospital"]
SALES_AND_LOADS += ["tourism_monthly", "carparts", "aus_retail", "aus_trips", "world_gdp"]
# So many series of each collection are fitted, and so many others placed.
FITTED, PLACED = 120, 60
# They are cut into this many clusters, so that each collection has descriptions to check.
CLUSTERS = 6


def planted() -> pd.DataFrame:
    """Of the draws in which a cluster is the planted kind, those whose first clause names it."""
    rows = []
    for kind in KINDS:
        for seed in SEEDS:
            draw = Draw(seed, 40)
            data, pattern = getattr(draw, kind)()
            scale = "compare" if kind in ("level", "amplitude") else "ignore"
            channels = list(data.columns[2:])
            model = SeriesMap(n_clusters=2, scale=scale, target_col=channels, **BRIEF).fit(data)
            cluster = np.bincount(model.labels_[:20]).argmax()
            found = np.mean((model.labels_ == cluster) == draw.planted[:, 0]) >= 0.9
            first = model.clusters_["description"][cluster].split("; ")[0]
            named = found and bool(re.search(pattern, first))
            rows.append({"kind": kind, "draws": 1, "found": found, "named": named})
    table = pd.DataFrame(rows).groupby("kind", sort=False).sum()
    return pd.concat([table, table.sum().to_frame("**all**").T]).rename_axis("kind")


def noise() -> pd.DataFrame:
    """White noise is forced into clusters."""
    rows = []
    for count, steps in [(30, 100), (60, 300), (200, 100), (200, 1_000)]:
        texts = []
        for seed in range(4):
            values = np.random.default_rng(seed).standard_normal((count, steps))
            model = SeriesMap(n_clusters=2 + seed % 2, **BRIEF).fit(frame(values))
            texts += model.clusters_["description"].tolist()
        claims = sum(not text.startswith("no ") for text in texts)
        rows.append({"series": count, "steps": steps, "clusters": len(texts), "claims": claims})
    return pd.DataFrame(rows)


def shared() -> pd.DataFrame:
    paths = [DATA / "maps" / f"{name}.parquet" for name in REAL + ALIGNED + UNTUNED]
    paths += [DATA / "forecast" / f"{name}.parquet" for name in SALES_AND_LOADS]
    rows = {}
    for path in paths:
        data = pd.read_parquet(path).filter(regex=r"^(unique_id|ds|y\d*)$").dropna()
        ids = np.random.default_rng(0).permutation(data["unique_id"].unique().tolist())
        fitted = data[data["unique_id"].isin(ids[PLACED // 2 :][:FITTED])]
        new = data[data["unique_id"].isin(ids[:PLACED])]
        channels = list(data.columns[2:])
        model = SeriesMap(n_clusters=CLUSTERS, target_col=channels, **BRIEF).fit(fitted)
        checked = list(faults(model, fitted, new))
        wrong = [(clause, fault) for clause, fault in checked if fault]
        for clause, fault in wrong:
            print(f"{path.stem}: {clause}: {fault}")
        imprecise = sum(fault.startswith("imprecise") for _, fault in wrong)
        rows[path.stem] = [len(checked), len(wrong) - imprecise, imprecise]
    table = pd.DataFrame(rows, ["statements", "false", "imprecise"]).T
    return pd.concat([table, table.sum().to_frame("**all**").T]).rename_axis("set")


if __name__ == "__main__":
    warnings.simplefilter("ignore", NarrowsWarning)
    for part in (planted, noise, shared):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            report(f"map_words_{part.__name__}", part())
