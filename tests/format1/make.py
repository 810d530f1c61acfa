"""How the files in this folder were made. They are frozen: a new format gets a new folder."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from narrows import Forecaster, SeriesMap

HERE, H = Path(__file__).parent, 6


def results(model, data):
    """What every later release must reproduce from a model file."""
    past = data.dropna(subset="y")
    if isinstance(model, SeriesMap):
        return model.locate(past.groupby("unique_id").tail(270)).drop(columns="status")
    future = data[data["y"].isna()] if model.future_cols else None
    return model.predict(H, X_df=future, level=[50, 90])


def main():
    rng, days = np.random.default_rng(0), pd.date_range("2024", periods=306, tz="Europe/Berlin")
    parts = []
    for i in range(12):
        offer = rng.random(len(days)) < 0.2
        y = 30 + lfilter([1], [1, 0.7 * (-1) ** i], rng.normal(size=len(days)))
        y += i % 3 * np.sin(days.day_of_week) + 5 * offer
        y[-H:] = np.nan
        columns = {"unique_id": f"{i:03d}", "ds": days, "y": y.round(2), "offer": offer}
        parts.append(pd.DataFrame(columns).assign(kind="ab"[i % 2]))
    data = pd.concat(parts, ignore_index=True)
    data.to_parquet(HERE / "data.parquet")
    small = {"decoder_size": 16, "hidden_size": 8, "max_steps": 400}
    models = {
        "map": SeriesMap(hidden=(16, 16)),
        "map-paper": SeriesMap.paper(n_units=20, washout=20),
        "forecaster": Forecaster(future_cols="offer", static_cols="kind", **small),
        "forecaster-joint": Forecaster(joint=True, **small),
        "forecaster-paper": Forecaster.paper(**small),
    }
    for name, model in models.items():
        model.set_params(random_state=0).fit(data.dropna(subset="y"))
        model.save(HERE / f"{name}.narrows")
        results(model, data).to_parquet(HERE / f"{name}.parquet")


if __name__ == "__main__":
    main()
