"""Time one peer on M4 Hourly: `forecast_m4.py nhits|chronos|bolt HISTORY.parquet`. Prints JSON."""

import json
import logging
import sys
import time

import pandas as pd

H = 48
DECILES = [k / 10 for k in range(1, 10)]


def nhits(history):
    from neuralforecast import NeuralForecast
    from neuralforecast.losses.pytorch import MQLoss
    from neuralforecast.models import NHITS

    logging.disable(logging.WARNING)
    start = time.perf_counter()
    model = NHITS(
        h=H,
        input_size=192,
        loss=MQLoss(quantiles=DECILES),
        scaler_type="robust",
        max_steps=1000,
        windows_batch_size=256,
        logger=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
    peer = NeuralForecast([model], freq=1)
    peer.fit(history)
    fitted = time.perf_counter()
    peer.predict()
    return {"fit": fitted - start, "forecast": time.perf_counter() - fitted}


def chronos(history):
    from chronos import Chronos2Pipeline

    peer = Chronos2Pipeline.from_pretrained("amazon/chronos-2", device_map="cpu")
    series = [y.to_numpy("float32")[-2048:] for _, y in history.groupby("unique_id").y]
    start = time.perf_counter()
    peer.predict_quantiles(series, prediction_length=H, quantile_levels=DECILES, batch_size=64)
    return {"fit": 0.0, "forecast": time.perf_counter() - start}


def bolt(history):
    import torch
    from chronos import BaseChronosPipeline

    peer = BaseChronosPipeline.from_pretrained("amazon/chronos-bolt-small", device_map="cpu")
    series = [
        torch.tensor(y.to_numpy("float32")[-2048:]) for _, y in history.groupby("unique_id").y
    ]
    start = time.perf_counter()
    for at in range(0, len(series), 64):
        peer.predict_quantiles(series[at : at + 64], prediction_length=H, quantile_levels=DECILES)
    return {"fit": 0.0, "forecast": time.perf_counter() - start}


if __name__ == "__main__":
    peer = {"nhits": nhits, "chronos": chronos, "bolt": bolt}[sys.argv[1]]
    print(json.dumps(peer(pd.read_parquet(sys.argv[2]))))
