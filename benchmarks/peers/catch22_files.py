"""Compute catch22's features of every series in Parquet files of lists, on all cores."""

import sys
from multiprocessing import Pool

import pyarrow.parquet as pq
import pycatch22


def features(path):
    done = 0
    for batch in pq.ParquetFile(path).iter_batches(2_000, columns=["y"], use_threads=False):
        for series in batch["y"].to_numpy(zero_copy_only=False):
            done += len(pycatch22.catch22_all(series.tolist())["values"]) > 0
    return done


if __name__ == "__main__":
    with Pool() as pool:
        print(sum(pool.imap_unordered(features, sys.argv[1:])))
