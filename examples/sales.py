"""Backtest and forecast a dated panel with a covariate that is known in advance.

python examples/sales.py [FILE COVARIATE]      The file's last 14 steps stand in for the future.
"""

import sys

import numpy as np
import pandas as pd

import narrows

H = 14

if len(sys.argv) > 2:
    covariate = sys.argv[2]
    sales = narrows.read(sys.argv[1], keep=covariate)
else:
    covariate = "promotion"
    rng = np.random.default_rng(0)
    rows = [[f"shop {k}" for k in range(12)], pd.date_range("2024-01-01", periods=200)]
    sales = pd.MultiIndex.from_product(rows, names=["unique_id", "ds"]).to_frame(index=False)
    sales[covariate] = rng.random(len(sales)) < 0.15
    sales["y"] = rng.poisson(40 + 15 * (sales["ds"].dt.day_of_week >= 5) + 30 * sales[covariate])

future = sales.sort_values("ds").groupby("unique_id").tail(H).drop(columns="y")
history = sales.drop(future.index)
model = narrows.Forecaster(future_cols=covariate, random_state=0)

past = model.cross_validation(history, h=H, n_windows=2, level=[80])
covered = past["y"].between(past["RIB-lo-80"], past["RIB-hi-80"]).mean()
error = (past["y"] - past["RIB"]).abs().mean()
print(f"Backtest: mean error {error:.2f}; the 80% interval held {covered:.0%} of the values")

paths = model.fit(history, h=H).simulate(H, X_df=future)
totals = paths.groupby(["unique_id", "sample_id"])["RIB"].sum().groupby("unique_id")
print(f"\nTotals over the next {H} steps:")
print(totals.quantile([0.1, 0.5, 0.9]).unstack().head().round())

model.explore(H, X_df=future).save("sales.html")
