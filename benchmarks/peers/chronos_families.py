"""Chronos-2's forecasts: `chronos_families.py REQUEST.json FORECASTS.jsonl`, on one thread.

It adds a line to the second file for each draw of the first. Chronos-2 gives only quantiles, so the
mean is their integral, with the outermost taken to hold for the last percent on each side.
"""

import json
import sys
from pathlib import Path

import numpy as np
import torch
from chronos import Chronos2Pipeline

QUANTILES = {"median": 0.5, "low80": 0.1, "high80": 0.9, "low95": 0.025, "high95": 0.975}

torch.set_num_threads(1)
request, forecasts = map(Path, sys.argv[1:])
peer = Chronos2Pipeline.from_pretrained("amazon/chronos-2", device_map="cpu")
levels = sorted({*peer.quantiles, *QUANTILES.values()})
with forecasts.open("a") as file:
    for key, draw in json.loads(request.read_text()).items():
        series = [np.array(y, "float32") for y in draw["series"]]
        found, _ = peer.predict_quantiles(
            series, prediction_length=draw["h"], quantile_levels=levels
        )
        quantiles = torch.cat(found).double().numpy()  # (series, h, levels)
        record = {name: quantiles[..., levels.index(p)].tolist() for name, p in QUANTILES.items()}
        extended = np.pad(quantiles, [(0, 0), (0, 0), (1, 1)], mode="edge")
        record["mean"] = np.trapezoid(extended, [0, *levels, 1]).tolist()
        print(json.dumps({"key": key, **record}), file=file, flush=True)
