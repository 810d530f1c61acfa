"""Chronos-2's quantiles: `chronos_windows.py HISTORIES.parquet H LEVEL...`. Prints JSON.

There is a list for each window, of the median and then the lower and upper bound of each level.
"""

import json
import sys

import pandas as pd
import torch
from chronos import Chronos2Pipeline

path, h, *levels = sys.argv[1:]
wanted = [0.5, *(0.5 + side * int(level) / 200 for level in levels for side in (-1, 1))]
peer = Chronos2Pipeline.from_pretrained("amazon/chronos-2", device_map="cpu")
found = []
for _, history in pd.read_parquet(path).groupby("window"):
    series = [y.to_numpy("float32")[-2048:] for _, y in history.groupby("unique_id").y]
    quantiles, _ = peer.predict_quantiles(
        series, prediction_length=int(h), quantile_levels=wanted, batch_size=64
    )
    found.append(torch.cat(quantiles).reshape(-1, len(wanted)).tolist())
print(json.dumps(found))
