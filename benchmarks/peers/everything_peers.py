"""Time the fastest peer of each job on long Parquet files of equal lengths. Prints JSON."""

import json
import sys
import time
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from chronos import BaseChronosPipeline
from maps import spectrum
from mstl_bands import fitted_bands
from sklearn.neighbors import NearestNeighbors
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.semi_supervised import LabelSpreading
from torch import as_tensor
from umap import UMAP

H = 24


def calls(path, bolt):
    frame = pq.read_table(path).to_pandas()
    block = frame["y"].to_numpy().reshape(frame["unique_id"].nunique(), -1).copy()
    model = make_pipeline(StandardScaler(), UMAP())

    def forecast(rows, h=H):
        for batch in as_tensor(rows).float().split(64):
            bolt.predict_quantiles(batch, prediction_length=h)

    labels = np.r_[np.arange(6) % 2, np.full(len(block) - 6, -1)]
    return {
        ("read", "PyArrow"): lambda: pq.read_table(path).to_pandas(),
        ("map fit", "spectrum + UMAP"): lambda: model.fit(spectrum(block)),
        # UMAP returns its stored embedding for the very data that it was fitted on.
        ("transform", "spectrum + UMAP"): lambda: model.transform(spectrum(block[:, 1:])),
        ("locate, one series", "spectrum + UMAP"): lambda: model.transform(spectrum(block[:1])),
        ("encode", "spectrum"): lambda: spectrum(block),
        ("neighbors", "spectrum + scikit-learn"): lambda: (
            NearestNeighbors(n_neighbors=10).fit(spectrum(block)).kneighbors()
        ),
        ("classify", "spectrum + scikit-learn"): lambda: LabelSpreading("knn").fit(
            spectrum(block), labels
        ),
        ("anomalies", "StatsForecast MSTL"): lambda: fitted_bands(frame, n_jobs=-1),
        ("predict", "Chronos-Bolt small"): lambda: forecast(block),
        ("predict, 3 × fitted h", "Chronos-Bolt small"): lambda: forecast(block, 3 * H),
        ("predict, one series", "Chronos-Bolt small"): lambda: forecast(block[:1]),
    }


def main(paths):
    bolt = BaseChronosPipeline.from_pretrained("amazon/chronos-bolt-small", device_map="cpu")
    rows = []
    for path in paths:
        for (job, peer), call in calls(path, bolt).items():
            if ("3 ×" in job or job == "anomalies") and path != paths[0]:
                continue  # These would take many minutes.
            row = {"data": Path(path).stem, "call": job, "peer": peer}
            for label in ("cold s", "warm s"):
                start = time.perf_counter()
                call()
                row[label] = time.perf_counter() - start
                if row[label] > 4 and job.startswith(("predict", "anomalies")):
                    break
            rows.append(row)
    print(json.dumps(rows))


if __name__ == "__main__":
    main(sys.argv[1:])
