"""CPU time of `anomalies` beside MSTL with intervals, and of `surprise`: warm, on one thread."""

import json
import time

import pandas as pd
from common import OUT, PEERS, ROOT, report, run_process
from everything import collection

import narrows


def seconds(call, data):
    call(data[:6_000])
    start = time.process_time()
    call(data)
    return time.process_time() - start


if __name__ == "__main__":
    data = collection("typical")
    path = OUT / "typical.parquet"
    data.to_parquet(path)
    model = narrows.Forecaster(max_steps=0, n_jobs=1)
    peer = run_process([PEERS, ROOT / "benchmarks" / "peers" / "mstl_bands.py", path])
    times = {
        "MSTL with intervals": json.loads(peer.stdout),
        "fit and anomalies": seconds(lambda df: model.fit(df, h=1).anomalies(df), data),
        "anomalies": seconds(model.anomalies, data),
        "surprise": seconds(model.surprise, data),
    }
    table = pd.Series(times, name="CPU s").rename_axis("call").to_frame()
    report("incident_speed", table.assign(**{"µs a value": 1e6 * table["CPU s"] / len(data)}))
