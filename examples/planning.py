"""From a workbook of sales and stock to an order list.

python examples/planning.py [WORKBOOK]

The sheet "sales" has the columns item, date and units. The sheet "stock" has item, on_hand and
lead_days: the days until the delivery after this one. Without a workbook, one is made up.
"""

import sys

import numpy as np
import pandas as pd

import narrows


def make_up(path):
    rng = np.random.default_rng(0)
    rates = pd.Series({"tea": 40, "oats": 12, "jam": 3, "saffron": 0.3})
    keys = [rates.index, pd.date_range("2025-01-01", "2025-09-10")]
    sales = pd.MultiIndex.from_product(keys, names=["item", "date"]).to_frame(index=False)
    is_weekend = sales["date"].dt.day_of_week >= 5
    sales["units"] = rng.poisson(sales["item"].map(rates) * np.where(is_weekend, 1.5, 1))
    stock = {"item": rates.index, "on_hand": [150, 400, 10, 2], "lead_days": [7, 7, 14, 28]}
    with pd.ExcelWriter(path) as book:
        sales.to_excel(book, sheet_name="sales", index=False)
        pd.DataFrame(stock).to_excel(book, sheet_name="stock", index=False)
    return path


workbook = sys.argv[1] if len(sys.argv) > 1 else make_up("shop.xlsx")
sales = narrows.read(workbook, sheet="sales", id_col="item", agg="sum")
stock = pd.read_excel(workbook, "stock", engine="openpyxl", dtype={"item": str}).set_index("item")
model = narrows.Forecaster(agg="sum", random_state=0).fit(sales, h=int(stock["lead_days"].max()))

# Demand stays under the upper bound of a 90% interval 95% of the time.
for days, items in stock.groupby("lead_days").groups.items():
    demand = model.predict(days, per=days, level=[90], point="mean")
    demand = demand.set_index(demand["unique_id"].astype(str)).reindex(items)
    stock.loc[items, "expected"] = demand["RIB"].round(1)
    stock.loc[items, "needed"] = np.ceil(demand["RIB-hi-90"])
stock["order"] = (stock["needed"] - stock["on_hand"]).clip(lower=0)

orders = stock[stock["order"] != 0]  # An item that has never sold stays, with a blank order.
orders.to_csv("orders.csv")
print(orders.to_string())
