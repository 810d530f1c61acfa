"""HierarchicalForecast on four windows: `hierarchical.py DATA.parquet SETTINGS`.

It replaces the file with its forecasts, under narrows' names, and prints its seconds. MinTrace
needs series of one length, so all start when the last to begin does.
"""

import json
import sys
import time

import pandas as pd
from hierarchicalforecast.core import HierarchicalReconciliation
from hierarchicalforecast.methods import MinTrace
from hierarchicalforecast.utils import aggregate
from statsforecast import StatsForecast
from statsforecast.models import AutoETS


def main():
    path = sys.argv[1]
    (groupings, h, season, levels) = json.loads(sys.argv[2])
    df = pd.read_parquet(path).rename(columns={"unique_id": "series"}).assign(all="total")
    df = df[df.ds >= df.groupby("series").ds.min().max()]
    columns = list(dict.fromkeys(name for grouping in groupings for name in grouping))
    df = df.assign(**{k: k + "=" + df[k].astype(str).str.replace("/", "|") for k in columns})
    spec = [["all"], *(["all", *grouping] for grouping in groupings), ["all", *columns, "series"]]
    names = {
        "/".join(row[:-1]) + "/" + row[-1]: row[-1]
        for row in df[spec[-1]].drop_duplicates().to_numpy()
    }
    start = time.perf_counter()
    found = []
    whole, sums, tags = aggregate(df[[*spec[-1], "ds", "y"]], spec)
    dates = sorted(whole.ds.unique())
    for window in range(4):
        past = whole[whole.ds < dates[(window - 4) * h]]
        peer = StatsForecast([AutoETS(season_length=season)], pd.infer_freq(dates), n_jobs=-1)
        base = peer.forecast(df=past, h=h, fitted=True, level=levels)
        reconciler = HierarchicalReconciliation([MinTrace("mint_shrink")])
        fitted = peer.forecast_fitted_values()[["unique_id", "ds", "y", "AutoETS"]]
        both = reconciler.reconcile(base, S_df=sums, tags=tags, Y_df=fitted, level=levels)
        own = both.filter(like="MinTrace")
        own.columns = own.columns.str.replace("AutoETS/MinTrace_method-mint_shrink", "RIB")
        ids = both.unique_id.map(lambda k: names.get(k, k.removeprefix("total/").replace("|", "/")))
        found.append(own.assign(unique_id=ids, ds=both.ds, window=window))
    seconds = time.perf_counter() - start
    pd.concat(found).to_parquet(path)
    print(seconds)


if __name__ == "__main__":
    main()
