"""Find the regimes and the oddities in long recordings, such as X-ray light curves.

python examples/regimes.py [FILE]
"""

import sys

from sklearn.cluster import HDBSCAN

import narrows

if len(sys.argv) > 1:
    recordings = narrows.read(sys.argv[1])
else:
    recordings = narrows.datasets.cauchy(n_per_class=1, length=12_000)
    recordings.loc[5_200:5_260, "y"] = 0.0  # a stuck sensor, for novelty to find

model = narrows.SeriesMap(window=1_000, random_state=0).fit(recordings)
windows = model.locate(recordings).dropna()
windows["regime"] = HDBSCAN(min_cluster_size=15, copy=True).fit_predict(windows[["z1", "z2"]])

print("Windows of each recording in each regime (-1 is none):")
print(windows.groupby(["unique_id", "regime"]).size().unstack(fill_value=0).to_string())
print("\nThe oddest windows:")
print(
    windows.nlargest(5, "novelty")[["unique_id", "start", "end", "novelty"]].to_string(index=False)
)

model.explore(recordings, color="unique_id").save("regimes.html")
