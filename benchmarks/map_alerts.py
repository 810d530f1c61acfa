"""The map's alerts: on real meters and planted pumps with faults, and on healthy series.

    python benchmarks/map_alerts.py

Each figure is the share of series with a severity above 1.
"""

import warnings

import numpy as np
import pandas as pd
from common import DATA, report
from planted_kinds import frame, pumps

from narrows import NarrowsWarning, SeriesMap

# Alerts are judged before the autoencoder, so training it would change nothing.
UNTRAINED = {"n_steps": 0, "n_lags": 0, "n_clusters": 1, "random_state": 0}
# Collections whose last steps are placed on a map of as many steps before them.
PERIODS = {"electricity_35d": 336, "m4_hourly": 336, "los_loop_speed": 576}
PERIODS |= {"pems_sf_daily": 180, "hospital": 36, "tourism_monthly": 36, "carparts": 25}


def alerts(model: SeriesMap, data: pd.DataFrame) -> float:
    """Series that are constant or too short have no place, and are left out."""
    table = model.locate(data).dropna(subset="z1")
    return float(np.mean(table["severity"] > 1))


def periods(name: str) -> tuple[np.ndarray, np.ndarray]:
    steps = PERIODS[name]
    series = pd.read_parquet(DATA / "forecast" / f"{name}.parquet").groupby("unique_id")["y"]
    kept = slice(2 * steps) if name == "electricity_35d" else slice(-2 * steps, None)
    values = np.array([y.to_numpy()[kept] for _, y in series if len(y) >= 2 * steps])
    return values[:, :steps], values[:, steps:]


def healthy(name: str) -> dict[str, float]:
    past, later = periods(name)
    model = SeriesMap(**UNTRAINED).fit(frame(past))
    return {
        "own ids": alerts(model, frame(later)),
        "other ids": alerts(model, later),
        "ids reused": alerts(model, frame(np.random.default_rng(0).permutation(later))),
    }


def meters() -> dict[str, dict[str, float]]:
    past, later = periods("electricity_35d")
    model = SeriesMap(**UNTRAINED).fit(frame(past))
    sound = (past > 0).all(axis=1) & (later > 0).all(axis=1)
    hours = np.arange(later.shape[1])
    faults = {
        "none": later,
        "last five days zero": later * (hours < 216),
        "one reading 50 times": later * np.where(hours == 100, 50, 1),
        "last day zero": later * (hours < 312),
        "a tenth": later / 10,
        "last five days at a tenth": later * np.where(hours < 216, 1, 0.1),
        "stuck for three days": np.where(hours >= 264, later[:, [264]], later),
        "60% missing": np.where((hours > 50) & (hours <= 252), np.nan, later),
    }
    rows = {}
    for name, values in faults.items():
        own = frame(values)[sound.repeat(len(hours))]
        rows[name] = {"own ids": alerts(model, own), "other ids": alerts(model, values[sound])}
    return rows


def machines() -> dict[str, dict[str, float]]:
    faults = {"none": {}, "25 degrees hotter": {"heat": 25}, "vibration tripled": {"shake": 3}}
    rows: dict[str, dict[str, float]] = {name: {} for name in faults}
    for channels in (["load", "temperature", "vibration"], ["temperature", "vibration"]):
        model = SeriesMap(target_col=channels, **UNTRAINED).fit(pumps(100, 0))
        for name, fault in faults.items():
            rows[name][f"{len(channels)} channels"] = alerts(model, pumps(300, 1, **fault))
    return rows


def main() -> None:
    warnings.simplefilter("ignore", NarrowsWarning)
    tables = {"meters": meters(), "pumps": machines(), "healthy": {n: healthy(n) for n in PERIODS}}
    for name, rows in tables.items():
        report(f"map_alerts_{name}", pd.DataFrame(rows).T.rename_axis("case").round(3))


if __name__ == "__main__":
    main()
