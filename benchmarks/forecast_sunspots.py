"""The poster's first experiment: its table, with baselines, and its interval figure.

Fit on the first 1,000 months. Forecast each later month by the mean, from its true past.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from common import OUT, report

import narrows
from narrows.data import to_panel

TRAINED = 1000
ORDER = 24
POSTER = {
    "RIB": (0.0453, 0.0612),
    "LSTM": (0.0524, 0.0739),
    "RBM": (0.0911, 0.132),
    "SAE": (0.116, 0.150),
}


def autoregression(y):
    lags = np.lib.stride_tricks.sliding_window_view(y[:-1], ORDER)
    lags = np.column_stack([lags, np.ones(len(lags))])
    cut = TRAINED - ORDER
    return lags[cut:] @ np.linalg.lstsq(lags[:cut], y[ORDER:TRAINED])[0]


def one_step(model, df):
    """Each month's forecast, from a copy of the series that ends the month before."""
    stops = np.arange(TRAINED, len(df))
    pasts = to_panel(df).cut(np.zeros_like(stops), 0, stops)
    return model.fit(df[:TRAINED], 1).predict(1, df=pasts, level=[95], point="mean")


def errors(forecast, y):
    scaled = (np.asarray(forecast) - y[TRAINED:]) / y.max()
    return np.abs(scaled).mean(), np.sqrt((scaled**2).mean())


def draw(forecast, truth):
    low = forecast["RIB-lo-95"]
    high = forecast["RIB-hi-95"]
    covered = ((low <= truth) & (truth <= high)).mean()
    figure, axes = plt.subplots(2, 1, figsize=(10, 5.5), layout="constrained")
    for ax, part in zip(axes, (slice(None), slice(-360, None)), strict=True):
        dates = forecast.ds[part]
        ax.fill_between(
            dates, low[part], high[part], color="#56B4E9", alpha=0.45, lw=0, label="95% interval"
        )
        ax.plot(dates, truth[part], ".", color="black", ms=2.5, label="observed")
        ax.plot(dates, forecast.RIB[part], color="#0072B2", lw=0.8, label="mean forecast")
        ax.set(ylabel="sunspot number", xmargin=0)
    axes[0].set_title(
        f"Forecaster.paper(), one month ahead: the interval holds {covered:.1%} of months"
    )
    axes[0].legend(loc="upper left", ncols=3, frameon=False)
    axes[1].set(title="The last 30 years", xlabel="year")
    figure.savefig(OUT / "sunspots.png", dpi=110)


def main():
    df = narrows.datasets.sunspots()
    y = df.y.to_numpy()
    rows = {f"The poster's {name}": scores for name, scores in POSTER.items()}
    rows |= {"Last value": errors(y[TRAINED - 1 : -1], y), "AR(24)": errors(autoregression(y), y)}
    makers = {"Forecaster.paper()": narrows.Forecaster.paper, "Forecaster()": narrows.Forecaster}
    for name, make in makers.items():
        forecasts = [one_step(make(random_state=seed), df) for seed in range(3)]
        rows[name] = np.mean([errors(forecast.RIB, y) for forecast in forecasts], axis=0)
        if "paper" in name:
            draw(forecasts[0], y[TRAINED:])
    report("forecast_sunspots", pd.DataFrame(rows, ["MAE", "RMSE"]).T.rename_axis("model"))


if __name__ == "__main__":
    main()
