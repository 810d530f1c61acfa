"""Time MSTL's fit and fitted intervals on a long Parquet file of hourly series. Prints JSON."""

import json
import sys
import time

import pandas as pd
from statsforecast import StatsForecast
from statsforecast.models import MSTL


def fitted_bands(frame, n_jobs):
    smoother = StatsForecast([MSTL(24)], "h", n_jobs=n_jobs)
    smoother.forecast(24, frame, fitted=True, level=[99])
    return smoother.forecast_fitted_values()


if __name__ == "__main__":
    frame = pd.read_parquet(sys.argv[1])
    fitted_bands(frame[frame.unique_id == frame.unique_id[0]], 1)
    start = time.process_time()
    fitted_bands(frame, 1)
    print(json.dumps(time.process_time() - start))
