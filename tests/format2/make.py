"""How the files here were made, by the release that first wrote format 2. They are frozen.

Between them, the models set every option of both estimators, and are asked every method.
"""

from pathlib import Path

import numpy as np
import pandas as pd

import narrows
from narrows import Forecaster, SeriesMap
from tests.saved_answers import as_arrays

HERE, H = Path(__file__).parent, 6
PLACES = 0.5 * np.array([[0.0, 0.0, 0.0], [1.0, -2.0, 1.0]])

_MAP = {"hidden": (8,), "n_units": 6, "n_lags": 4, "horizons": (1, 2), "n_steps": 150}
_NETWORK = {"hidden_size": 8, "latent_size": 4, "decoder_size": 8, "max_steps": 100}
_NAMES = {"id_col": "meter", "time_col": "at", "target_col": "kWh"}
_BINS = {"resample": "2h", "agg": "sum", "timezone": "Europe/Berlin", "n_jobs": 1}
_STARS = {"fold": True, "error_col": "sigma", "band_col": "colour", "magnitudes": True}
_RESERVOIR = {"reservoir": "random", "coupling": 0.6, "input_scale": 0.3, "bias": 0.2, "washout": 5}
_READOUTS = {"ridge": 0.1, "shrinkage": 0.1, "views": ("ranks",), "metric": "whitened"}
_TRAINING = {"objective": "detached", "neighbor_weight": 1.0, "jitter": 0.5, "max_train": 10}
_COVARIATES = {"future_cols": ["promo", "price"], "past_cols": "visits", "static_cols": "shop"}

# The data of each, and the estimator.
MODELS = {
    "map-default": ("shops", SeriesMap()),
    "map-paper": ("signals", SeriesMap.paper(n_units=8, washout=20, n_steps=150)),
    "map-windows": ("signals", SeriesMap(3, window=100, stride=80, n_clusters=3, **_MAP)),
    "map-channels": ("shops", SeriesMap(target_col=["y", "visits"], scale="compare", **_MAP)),
    "map-aligned": ("array", SeriesMap(timing="aligned", step=0.5, readouts=False, **_MAP)),
    "map-method": ("signals", SeriesMap(**_RESERVOIR, **_READOUTS, **_TRAINING, **_MAP)),
    "map-bins": ("meters", SeriesMap(**_NAMES, **_BINS, **_MAP)),
    "map-rates": ("rates", SeriesMap(**_MAP)),
    "map-year": ("months", SeriesMap(freq="MS", **_MAP)),
    "map-fold": ("stars", SeriesMap(period_col="known", **_STARS, **_MAP)),
    "map-bare": ("signals", SeriesMap(**_MAP)),
    "forecaster-default": ("shops", Forecaster()),
    "forecaster-effects": ("shops", Forecaster(holidays="DE-BY", max_steps=0, **_COVARIATES)),
    "forecaster-totals": ("shops", Forecaster(hierarchy=[["shop"]], joint=True, max_steps=100)),
    "forecaster-bins": ("meters", Forecaster(12, calibrate=False, **_NAMES, **_BINS, **_NETWORK)),
    "forecaster-hours": ("offices", Forecaster(freq="bh", max_lead=3, beta=0.01, **_NETWORK)),
    "forecaster-paper": ("array", Forecaster.paper(step=0.5, window=16, **_NETWORK)),
    "forecaster-vector": ("signals", Forecaster.paper(joint=True, **_NETWORK)),
    "forecaster-bare": ("shops", Forecaster((7, 28), latent_noise=False, **_NETWORK)),
}


def data_of(name):
    """What the model `name` was fitted on, and the rows of the next `H` steps if there are any."""
    kind = MODELS[name][0]
    table = pd.read_parquet(HERE / "data" / f"{kind.replace('array', 'signals')}.parquet")
    if kind == "array":
        return table["y"].to_numpy().reshape(table["unique_id"].nunique(), -1), None
    if kind != "shops":
        return table, None
    ahead = table["ds"] > table["ds"].max() - pd.DateOffset(days=H)
    return table[~ahead], table[ahead]


def answers(name, model):
    """Every method's answer, as arrays named `method` or `method.column`."""
    ask = _map_answers if isinstance(model, SeriesMap) else _forecaster_answers
    return as_arrays(ask, model, *data_of(name), bare=name.endswith("bare"))


def _disturbed(model, data):
    """The same series, with one value in 37 far too high."""
    if isinstance(data, np.ndarray):
        return data + 9 * (np.arange(data.shape[1]) % 37 == 36)
    values = np.ravel(model.target_col)[0]
    jumps = np.round(9 * data[values].std()) * (np.arange(len(data)) % 37 == 36)
    return data.assign(**{values: data[values] + jumps})


def _map_answers(model, past, future, bare):
    new, places = _disturbed(model, past), PLACES[:, : model.n_components]
    ids = model.locate(past)[model.id_col].unique()
    found = {
        "locate": model.locate(new),
        "encode": model.encode(new)[:2],
        "classify": model.classify(past, dict(zip(ids, "abab", strict=False))),
        "neighbors": model.neighbors(new, k=1, among=past if bare else None),
        "inverse_transform": model.inverse_transform(places, length=20, random_state=0),
        "magnification": model.magnification(places),
    }
    if not bare:
        found |= {"embedding": model.embedding_, "novelty": model.novelty_}
        found |= {"labels": model.labels_, "clusters": model.clusters_}
    return found


def _forecaster_answers(model, past, future, bare):
    given = {"df": past if bare else None, "X_df": future if model.future_cols else None}
    found = {
        "predict": model.predict(H, level=[80], point="both", **given),
        "simulate": model.simulate(H, n_paths=2, **given),
        "surprise": model.surprise(past)[::40],
    }
    if model.lags:
        found["explain"] = model.explain(H, **given)
    if not model.future_cols:
        found["beyond"] = model.predict(5 * H, level=[80], **given)[::7]
    if future is not None and not bare and not model.future_cols:
        found["update"] = model.update(future).predict(H)
    return found


def _long(times, values):
    frame = pd.MultiIndex.from_product([range(len(values)), times], names=["unique_id", "ds"])
    return frame.to_frame(index=False).assign(y=values.ravel().round(2))


def _waves(rng, count, steps, period):
    """Series of two kinds, whose cycles differ in shape."""
    turn, kind = 2 * np.pi * np.arange(steps) / period, np.arange(count)[:, None] % 2
    return (
        10
        + 2 * np.sin(turn + 2 * kind)
        + kind * np.sin(3 * turn)
        + rng.normal(0, 0.4, (count, steps))
    )


def _shops(rng):
    """Daily sales, the last of them slow."""
    table = _long(pd.date_range("2025-03-01", periods=140), _waves(rng, 12, 140, 7))
    table["promo"], table["price"] = rng.random(len(table)) < 0.15, rng.integers(8, 12, len(table))
    rates = table["y"] * (8 + 3 * table["promo"] - 0.3 * table["price"])
    table["y"] = rng.poisson(rates * np.where(table["unique_id"] == 11, 0.01, 1))
    table["visits"], table["shop"] = (
        rng.poisson(3 * rates),
        "s" + (table["unique_id"] % 3).astype(str),
    )
    return table.assign(unique_id="item " + table["unique_id"].astype(str))


def _stars(rng):
    parts = []
    for i in range(12):
        times, period, band = np.sort(rng.uniform(0, 60, 80)), 0.5 + 0.07 * i, np.arange(80) % 2
        turn = times / period % 1
        y = 15 + 0.1 * i * band + (turn if i % 2 else np.sin(2 * np.pi * turn)) * (i < 11)
        star = {"unique_id": i, "ds": times.round(4), "y": (y + rng.normal(0, 0.03, 80)).round(3)}
        star |= {"sigma": 0.03, "colour": np.array(["g", "r"])[band]}
        parts.append(pd.DataFrame(star | {"known": period if i < 3 else np.nan}))
    return pd.concat(parts, ignore_index=True)


def _tables():
    rng = np.random.default_rng(0)
    meters = _long(pd.date_range("2025-06-02", periods=240, freq="h"), _waves(rng, 8, 240, 24))
    rates = [_long(np.arange(200 * k) / (100 * k), _waves(rng, 4, 200 * k, 20 * k)) for k in (1, 2)]
    return {
        "shops": _shops(rng),
        "signals": _long(np.arange(260), _waves(rng, 12, 260, 13)),
        "meters": meters.set_axis(list(_NAMES.values()), axis=1),
        "rates": pd.concat([rates[0], rates[1].assign(unique_id=rates[1]["unique_id"] + 4)]),
        "months": _long(pd.date_range("2025-01", periods=12, freq="MS"), _waves(rng, 12, 12, 12)),
        "offices": _long(
            pd.date_range("2025-06-02", periods=160, freq="bh"), _waves(rng, 4, 160, 8)
        ),
        "stars": _stars(rng),
    }


def main():
    (HERE / "data").mkdir()
    for kind, table in _tables().items():
        table.to_parquet(HERE / "data" / f"{kind}.parquet", index=False, compression="zstd")
    for name, (_, model) in MODELS.items():
        model.set_params(random_state=0).fit(data_of(name)[0])
        model.save(path := HERE / f"{name}.narrows", with_data=not name.endswith("bare"))
        np.savez_compressed(HERE / f"{name}.npz", **answers(name, narrows.load(path)))


if __name__ == "__main__":
    main()
