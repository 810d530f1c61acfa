"""Sort labelled recordings, such as bearing faults, then place new ones with the saved map.

python examples/faults.py [FILE]      FILE needs a column `label`.
"""

import sys

import narrows

recordings = narrows.read(sys.argv[1]) if len(sys.argv) > 1 else narrows.datasets.narma(60)
labels = recordings.groupby("unique_id")["label"].first()
is_new = recordings["unique_id"].isin(labels.sample(frac=0.25, random_state=0).index)

# The map never sees the labels.
narrows.SeriesMap(random_state=0).fit(recordings[~is_new]).save("faults.narrows")

# Later, or elsewhere: each new recording takes the commonest label of its neighbours.
model = narrows.load("faults.narrows")
neighbors = model.neighbors(recordings[is_new], k=5)
votes = neighbors["neighbor_id"].map(labels).groupby(neighbors["unique_id"])
verdicts = votes.agg(lambda names: names.mode()[0])
print(
    f"{(verdicts == labels[verdicts.index]).sum()} of {len(verdicts)} new recordings sorted right"
)

places = model.locate(recordings[is_new])
print(f"{(places['novelty'] > 99).sum()} are unlike nearly all of the fitted ones")

model.explore(recordings, color="label").save("faults.html")
