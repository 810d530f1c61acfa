"""Sort recordings, such as bearing faults, from a few labels, and watch new ones for alerts.

python examples/faults.py [FILE]      FILE needs a column `label`.
"""

import sys

import narrows

recordings = narrows.read(sys.argv[1]) if len(sys.argv) > 1 else narrows.datasets.narma(60)
labels = recordings.groupby("unique_id")["label"].first()
is_new = recordings["unique_id"].isin(labels.sample(frac=0.25, random_state=0).index)

# The map never sees the labels.
model = narrows.SeriesMap(random_state=0).fit(recordings[~is_new])
model.save("faults.narrows")
print(model.clusters_[["size", "description"]].to_string())

# Later, or elsewhere: somebody has named five fitted recordings of each kind.
model, new = narrows.load("faults.narrows"), recordings[is_new]
known = labels[model.ids_].groupby(labels).sample(5, random_state=0)
verdicts = model.classify(new, known).set_index("unique_id")["label"]
print(f"{(verdicts == labels[verdicts.index]).sum()} of {len(verdicts)} new ones sorted right")

# One sensor sticks halfway through its recording.
stuck = (new["unique_id"] == verdicts.index[0]) & (new["ds"] > new["ds"].median())
alerts = model.locate(new.assign(y=new["y"].mask(stuck, 0.0))).query("severity > 1")
print(alerts[["unique_id", "severity", "reason"]].to_string(index=False))

model.explore(recordings, color="label").save("faults.html")
