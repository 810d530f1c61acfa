"""Find the regimes and the oddities in long recordings, such as X-ray light curves.

python examples/regimes.py [FILE]
"""

import sys

import matplotlib.pyplot as plt
import numpy as np

import narrows

if len(sys.argv) > 1:
    recordings = narrows.read(sys.argv[1])
else:
    kinds = narrows.datasets.narma(n_per_class=2, length=3_000)["y"].to_numpy().reshape(3, 2, -1)
    recordings = np.hstack([kinds[0, 0], kinds[1, 0], kinds[0, 1], kinds[2, 0]])
    recordings[4_200:4_260] = recordings[4_200]  # a stuck sensor

figure, ax = plt.subplots(figsize=(10, 4), layout="constrained")
segments = narrows.segment(recordings, ax=ax)
figure.savefig("regimes.png")
plt.close(figure)
print(segments.to_string(index=False))

model = narrows.SeriesMap(window=500, random_state=0).fit(recordings)
windows = model.locate(recordings)
print("\nThe oddest windows:")
columns = ["unique_id", "start", "end", "severity", "reason"]
print(windows.nlargest(5, "severity")[columns].to_string(index=False))

model.explore(recordings).save("regimes.html")
