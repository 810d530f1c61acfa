"""A planner's night: update the model, list incidents, forecast totals, and say why.

python examples/planning.py
"""

import numpy as np
import pandas as pd

import narrows

rng, days = np.random.default_rng(0), pd.date_range("2025-01-01", periods=214)
keys = pd.MultiIndex.from_product([["North", "South"], ["tea", "jam", "oats"], days])
sales = keys.to_frame(index=False, name=["shop", "item", "ds"])
sales["unique_id"] = sales["shop"] + "/" + sales["item"]
sales["promotion"] = rng.random(len(sales)) < 0.15
sales["y"] = rng.poisson(100 + 25 * (sales["ds"].dt.day_of_week >= 5) + 40 * sales["promotion"])
sales.loc[(sales["unique_id"] == "South/jam") & sales["ds"].between(*days[[180, 184]]), "y"] = 0
history, today = sales[sales["ds"] < days[200]], sales[sales["ds"] == days[200]]
coming = sales[sales["ds"] > days[200]].drop(columns="y")

model = narrows.Forecaster(hierarchy=[["shop"]], future_cols="promotion", random_state=0)
model.fit(history, h=7).update(today)

print("Incidents:", model.anomalies().to_string(index=False, float_format="%.0f"), sep="\n")
means = model.predict(7, X_df=coming, point="mean")
print("\nThe coming week:", means.groupby("unique_id")["RIB"].sum().round().to_string(), sep="\n")
why = model.explain(7, X_df=coming).nlargest(3, "promotion")
print("\nThe largest promotions:", why.to_string(index=False, float_format="%.0f"), sep="\n")
