"""How the files in `options/` were made, by the release that wrote format 1. They are frozen.

They cover the options that those of `make.py` lack, and every method that reads a fitted model.
"""

from pathlib import Path

import numpy as np
import pandas as pd

import narrows
from narrows import Forecaster, SeriesMap
from tests.saved_answers import as_arrays

HERE, H = Path(__file__).parent, 6
PLACES = [[0.0, 0.0], [0.5, -1.0]]

_MAP = {"hidden": (8,), "n_units": 6, "n_lags": 4, "horizons": (1, 2), "n_steps": 150}
_NETWORK = {"decoder_size": 8, "hidden_size": 8, "max_steps": 200}
MODELS = {
    "map-default": lambda: SeriesMap(),
    "map-windows": lambda: SeriesMap(window=100, stride=80, **_MAP),
    "map-channels": lambda: SeriesMap(target_col=["y", "lagged"], **_MAP),
    "map-compare": lambda: SeriesMap(scale="compare", **_MAP),
    "map-fold": lambda: SeriesMap(fold=True, **_MAP),
    "map-whitened": lambda: SeriesMap(metric="whitened", reservoir="random", **_MAP),
    "map-bare": lambda: SeriesMap(**_MAP),
    "forecaster-default": lambda: Forecaster(),
    "forecaster-past": lambda: Forecaster(past_cols="lagged", future_cols="day", **_NETWORK),
    "forecaster-simple": lambda: Forecaster(),
    "forecaster-bare": lambda: Forecaster(season_length=(7, 28), **_NETWORK),
}
EARLIER = ["map", "map-paper", "forecaster", "forecaster-joint", "forecaster-paper"]


def path_of(name):
    return HERE / f"{name}.narrows" if name in EARLIER else HERE / "options" / f"{name}.narrows"


def data_of(name):
    """The rows that the model `name` was fitted on, and those of the next `H` steps."""
    if name == "map-fold":
        return pd.read_parquet(HERE / "options" / "stars.parquet"), None
    data = pd.read_parquet(HERE / "data.parquet")
    data["lagged"] = data.groupby("unique_id")["y"].shift(2).fillna(30.0)
    data["day"] = np.where(data["ds"].dt.day_of_week < 5, "work", "rest")
    past, future = data.dropna(subset="y"), data[data["y"].isna()]
    if name == "forecaster-simple":
        past = past.groupby("unique_id").tail(20).head(40)
    return past, future


def answers(name, model):
    """Every method's answer, as arrays named `method` or `method.column`."""
    ask = _map_answers if isinstance(model, SeriesMap) else _forecaster_answers
    return as_arrays(ask, model, *data_of(name), bare=name.endswith("bare"))


def _map_answers(model, past, future, bare):
    new = past.groupby("unique_id").tail(270)
    few = new[new["unique_id"].isin(new["unique_id"].unique()[:3])]
    found = {
        "locate": model.locate(new),
        "encode": model.encode(few),
        "neighbors": model.neighbors(few, k=2, among=past if bare else None),
        "inverse_transform": model.inverse_transform(PLACES, length=20, random_state=0),
        "magnification": model.magnification(PLACES),
    }
    return found if bare else found | {"embedding": model.embedding_, "novelty": model.novelty_}


def _forecaster_answers(model, past, future, bare):
    given = {"df": past if bare else None, "X_df": None}
    if model.future_cols:
        later = [future.assign(ds=future["ds"] + pd.DateOffset(days=H * k)) for k in range(5)]
        given["X_df"] = pd.concat(later)
    gappy = past.groupby("unique_id").tail(24)
    gappy = gappy.assign(y=gappy["y"].mask(np.arange(len(gappy)) % 11 == 5))
    found = {
        "predict": model.predict(H, level=[80], **given),
        "mean": model.predict(H, point="mean", **given),
        "beyond": model.predict(5 * H, level=[80], **given),
        "simulate": model.simulate(3 * H, n_paths=2, **given),
        "surprise": model.surprise(gappy),
    }
    return {key: frame.drop(columns=["unique_id", "ds"]) for key, frame in found.items()}


def _stars():
    rng, parts = np.random.default_rng(0), []
    for i in range(12):
        times = np.sort(rng.uniform(0, 60, 80))
        turn = times / (0.5 + 0.07 * i) % 1
        y = 15 + (turn if i % 2 else np.sin(2 * np.pi * turn)) + 0.03 * rng.normal(size=80)
        parts.append(pd.DataFrame({"unique_id": i, "ds": times.round(4), "y": y.round(3)}))
    return pd.concat(parts, ignore_index=True)


def main():
    (HERE / "options").mkdir()
    _stars().to_parquet(HERE / "options" / "stars.parquet")
    for name, build in MODELS.items():
        model = build().set_params(random_state=0).fit(data_of(name)[0])
        model.save(path_of(name), with_data=not name.endswith("bare"))
    for name in [*MODELS, *EARLIER]:
        found = answers(name, narrows.load(path_of(name)))
        np.savez_compressed(HERE / "options" / f"{name}.npz", **found)


if __name__ == "__main__":
    main()
