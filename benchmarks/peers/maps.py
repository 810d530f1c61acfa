"""The map's peers. `maps.py JOB FILE` calls a function on the arguments pickled in FILE, and puts
the result there. `maps.py whole FILE.npy` is the job that is timed as a whole process."""

import pickle
import sys
import time
import warnings
from multiprocessing import Pool
from pathlib import Path

import numpy as np


def stretched(series):
    """Standardised, and stretched to the median length."""
    grid = np.linspace(0, 1, int(np.median([len(y) for y in series])))
    block = np.array([np.interp(grid, np.linspace(0, 1, len(y)), y) for y in series])
    return standardised(block)


def standardised(y):
    y = y - y.mean(axis=-1, keepdims=True)
    return y / np.maximum(y.std(axis=-1, keepdims=True), 1e-300)


def spectrum(y):
    from scipy.signal import welch

    power = welch(standardised(y), nperseg=min(256, y.shape[-1]), nfft=256)[1]
    return np.log(power + 1e-12)


def catch22(y):
    import pycatch22

    return np.nan_to_num(pycatch22.catch22_all(y.tolist())["values"])


def features(kind, series):
    """A function from the fitted half and a seed to the features of every series."""
    if kind == "MiniRocket":
        from aeon.transformations.collection.convolution_based import MiniRocket

        block = stretched(series)[:, None]
        return lambda first, seed: MiniRocket(random_state=seed).fit(block[first]).transform(block)
    each = {"spectrum": spectrum, "catch22": catch22}.get(kind)
    table = stretched(series) if kind == "raw" else np.array([each(y) for y in series])
    return lambda first, seed: table


def maps(kind, collections):
    """For each (series, splits), and each split, the coordinates of both halves."""
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from umap import UMAP

    results = []
    for series, splits in collections:
        describe = features(kind, series)
        places = []
        for seed, (first, second) in enumerate(splits):
            table = describe(first, seed)
            model = make_pipeline(StandardScaler(), UMAP(random_state=seed, n_jobs=1))
            places.append((model.fit_transform(table[first]), model.transform(table[second])))
        results.append(places)
    return results


def clusters(collections, seeds):
    """For each collection and seed, HDBSCAN's clusters after MiniRocket and UMAP."""
    from sklearn.cluster import HDBSCAN
    from sklearn.preprocessing import scale
    from umap import UMAP

    def cluster(series, seed):
        table = scale(features("MiniRocket", series)(slice(None), seed))
        places = UMAP(min_dist=0, random_state=seed, n_jobs=1).fit_transform(table)
        smallest = max(5, round(0.02 * len(series)))
        return HDBSCAN(min_cluster_size=smallest, copy=True).fit_predict(places)

    return [[cluster(series, seed) for seed in seeds] for series in collections]


def catch22_tables(collections):
    return [np.array([catch22(y) for y in series]) for series in collections]


def catch22_seconds(block, cores):
    with Pool(cores) as pool:
        pool.map(catch22, block[: 8 * cores], chunksize=1)
        start = time.perf_counter()
        pool.map(catch22, block)
        return time.perf_counter() - start


def reservoirpy_seconds(block):
    from reservoirpy.nodes import Reservoir, Ridge

    reservoir = Reservoir(200, sr=0.9, seed=0)
    reservoir.run(block[0, :, None])
    start = time.perf_counter()
    for y in block[..., None]:
        reservoir.reset()
        Ridge(ridge=1e-8).fit(reservoir.run(y[:-1]), y[1:], warmup=200)
    return time.perf_counter() - start


def clasp(series):
    """The first step of each segment of each recording, and the seconds after compiling."""
    from claspy.segmentation import BinaryClaSPSegmentation

    BinaryClaSPSegmentation().fit_predict(series[0].astype(float))
    start = time.perf_counter()
    found = [np.append(0, BinaryClaSPSegmentation().fit_predict(y.astype(float))) for y in series]
    return found, time.perf_counter() - start


def kernel_search(series):
    """The same from ruptures' compiled search: an RBF kernel, and a penalty of 10."""
    from ruptures import KernelCPD

    start = time.perf_counter()
    ends = [KernelCPD("rbf").fit(standardised(y)).predict(pen=10) for y in series]
    return [np.append(0, one[:-1]) for one in ends], time.perf_counter() - start


def whole(path):
    from sklearn.preprocessing import StandardScaler
    from umap import UMAP

    table = np.vstack([spectrum(part) for part in np.array_split(np.load(path), 20)])
    UMAP().fit_transform(StandardScaler().fit_transform(table))


if __name__ == "__main__":
    warnings.simplefilter("ignore", FutureWarning)
    job = sys.argv[1]
    path = Path(sys.argv[2])
    if job == "whole":
        whole(path)
    else:
        path.write_bytes(pickle.dumps(globals()[job](*pickle.loads(path.read_bytes()))))
