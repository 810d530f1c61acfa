"""The map's alerts: on real meters and planted pumps with faults, and on healthy series.

    python benchmarks/map_alerts.py

Each figure is the share of series with a severity above 1.
"""

import warnings
from itertools import product

import numpy as np
import pandas as pd
from common import DATA, report
from planted_hosts import HOSTS, hosts, hourly
from planted_kinds import frame, pumps

from narrows import NarrowsWarning, SeriesMap

# Alerts are judged before the autoencoder, so training it would change nothing.
UNTRAINED = {"n_steps": 0, "n_lags": 0, "n_clusters": 1, "random_state": 0}
# Collections whose last steps are placed on a map of as many steps before them.
PERIODS = {"electricity_35d": 336, "m4_hourly": 336, "los_loop_speed": 576}
PERIODS |= {"pems_sf_daily": 180, "hospital": 36, "tourism_monthly": 36, "carparts": 25}

# Hosts are fitted on two weeks of hours, and placed for so many, from so long after.
FITTED_HOURS = 336
LENGTHS = (18, 24, 47, 72, 168, 240, 1008)
STARTS = (0, 114, 129)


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


def lengths() -> dict[str, dict[str, float]]:
    """Healthy series of other lengths than the fitted ones, from a Monday, Friday and Saturday."""
    collections = {kind: hosts(kind, 100, 1_500, 0) for kind in HOSTS}
    collections |= {name: np.hstack(periods(name)) for name in ("electricity_35d", "m4_hourly")}
    rows = {}
    for name, values in collections.items():
        model = SeriesMap(**UNTRAINED).fit(hourly(values, 0, FITTED_HOURS))
        for ids, prefix in [("own ids", ""), ("other ids", "new ")]:
            shares: dict[str, list[float]] = {}
            for length, start in product(LENGTHS, FITTED_HOURS + np.array(STARTS)):
                if start + length <= values.shape[1]:
                    new = hourly(values, start, length)
                    new["unique_id"] = prefix + new["unique_id"]
                    shares.setdefault(f"{length} h", []).append(alerts(model, new))
            rows[f"{name}, {ids}"] = {hours: np.mean(some) for hours, some in shares.items()}
    return rows


def changed_hosts() -> dict[str, dict[str, float]]:
    """A tenth of the hosts change, under their own ids, for a Monday or for a week."""
    rows: dict[str, dict[str, float]] = {}
    for kind in HOSTS:
        values = hosts(kind, 100, 504, 0)
        model = SeriesMap(**UNTRAINED).fit(hourly(values, 0, FITTED_HOURS))
        for span, length in [("day", 24), ("week", 168)]:
            hours = np.arange(504) - FITTED_HOURS
            blank = np.where((hours > length / 4) & (hours <= 0.61 * length), np.nan, 1)
            faults = {"tripled": 3, "a third": 1 / 3} | (
                {"36% blank": blank} if span == "week" else {}
            )
            for fault, factor in faults.items():
                faulty = np.vstack([values[:10] * factor, values[10:]])
                found = model.locate(hourly(faulty, FITTED_HOURS, length))["severity"][:10] > 1
                rows.setdefault(kind, {})[f"{span}, {fault}"] = found.mean()
    return rows


def main() -> None:
    warnings.simplefilter("ignore", NarrowsWarning)
    tables = {"meters": meters(), "pumps": machines(), "healthy": {n: healthy(n) for n in PERIODS}}
    tables |= {"lengths": lengths(), "hosts": changed_hosts()}
    for name, rows in tables.items():
        report(f"map_alerts_{name}", pd.DataFrame(rows).T.rename_axis("case").round(3))


if __name__ == "__main__":
    main()
