"""How far the spectrum simulated at a held-out series' place is from that series' own.

    python benchmarks/map_decoding.py

The distance is the root mean square difference, in decibels, between Welch spectra (segments of
256, without the constant term) of standardised series. Simulations are as long as the series.
"""

import numpy as np
import pandas as pd
from common import OUT, report
from map_protocol import SEEDS, load
from matplotlib.figure import Figure
from scipy.signal import welch
from scipy.stats import zscore

from narrows import SeriesMap
from narrows.mapping.decoding._simulation import simulate

SETS = ["bonn_eeg", "cwru_bearing", "cauchy"]
VARIANTS = {"narrows": {}, "no delay line": {"n_lags": 0}}


def decibels(series: np.ndarray) -> np.ndarray:
    return 10 * np.log10(welch(zscore(series, axis=1), nperseg=256)[1][:, 1:])


def pooled_series(fitted: SeriesMap, shape: tuple[int, int], seed: int) -> np.ndarray:
    """Simulate the one readout that best serves all the fitted series, with its own noise."""
    model = fitted.map_.model
    readout = model.extractor.decoded.centre[0, 0]
    pooled = model.extractor.decoded.pooled[0]
    error = np.append(readout, -1) @ pooled @ np.append(readout, -1)
    readouts = np.tile(readout, (shape[0], 1))
    deviations = np.full(shape[0], error**0.5)
    net = model.extractor.reservoir
    rng = np.random.default_rng(seed)
    return simulate(net, readouts, deviations, model.decoder.limits[:, 0], shape[1], rng)


def simulations(name: str, seed: int) -> dict[str, np.ndarray]:
    data = load(name)
    first, second = data.halves(seed)
    real = np.array(data.arrays())[second]
    series = {"real": real}
    for variant, options in VARIANTS.items():
        model = SeriesMap(random_state=seed, **options).fit(data.panel.take(first))
        series[variant] = model.inverse_transform(model.transform(real), real.shape[1], seed)
        if not options:
            series["pooled model"] = pooled_series(model, real.shape, seed)
    return series


def draw(axes: np.ndarray, name: str, series: dict[str, np.ndarray]) -> None:
    """The first held-out series, whatever it looks like."""
    for i, key in enumerate(["real", "narrows", "pooled model"]):
        color = ["black", "#0072b2", "#e69f00"][i]
        axes[0].plot(zscore(series[key][0])[:400] - 7 * i, color=color, lw=0.7)
        axes[1].plot(np.arange(1, 129) / 256, decibels(series[key][:1])[0], color=color, label=key)
    axes[0].set(title=name, xlabel="step", yticks=[])
    axes[1].set(xlabel="cycles per step", ylabel="power (dB)")


def main() -> None:
    figure = Figure(figsize=(11, 5.5), layout="constrained")
    rows = {}
    for name, axes in zip(SETS, figure.subplots(2, 3).T, strict=True):
        runs = []
        for seed in SEEDS:
            series = simulations(name, seed)
            if not seed:
                draw(axes, name, series)
            real = decibels(series.pop("real"))
            errors = {key: (decibels(y) - real) ** 2 for key, y in series.items()}
            runs.append({key: np.sqrt(e.mean(axis=1)).mean() for key, e in errors.items()})
        rows[name] = pd.DataFrame(runs).mean()
    figure.axes[-1].legend(frameon=False)
    figure.savefig(OUT / "map-decoding.png", dpi=100)
    table = pd.DataFrame(rows).T
    table.loc["**mean**"] = table.mean()
    table["narrows / pooled"] = table["narrows"] / table["pooled model"]
    report("map_decoding", table.round(2).rename_axis("set"))


if __name__ == "__main__":
    main()
