"""Which series there are, which of them lie in several batches, and a fair sample of them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from narrows.distributed.batches import BatchReader, Partition

Hashes = NDArray[np.uint64]


class SeriesCounts(NamedTuple):
    """For each series, sorted by its hash: about how many values it has, and in how many batches.

    Two series with one hash would only be read together; they are still told apart by their ids.
    """

    hashes: Hashes
    sizes: NDArray
    visits: NDArray

    @property
    def scattered(self) -> Hashes:
        return self.hashes[self.visits > 1]

    def sample(self, seed: int, most_values: int, most_series: int) -> Hashes:
        """Series drawn evenly from all, whatever their order in the files."""
        order = np.argsort(pd.util.hash_array(self.hashes ^ np.uint64(seed)))[:most_series]
        count = np.searchsorted(np.cumsum(self.sizes[order]), most_values, side="right")
        return np.sort(self.hashes[order[: max(1, count)]])


def count(partition: Partition, reader: BatchReader) -> SeriesCounts:
    """Read the ids alone."""
    values_per_row = sum(part.values for part in partition) / sum(part.rows for part in partition)

    def of_batch(table: pa.Table) -> SeriesCounts:
        hashes, rows = reader.hashes(table)
        distinct, inverse = np.unique(hashes, return_inverse=True)
        sizes = np.bincount(inverse, rows * values_per_row)
        return SeriesCounts(distinct, sizes, visits=np.ones(len(distinct)))

    return merge(map(of_batch, reader.batches(partition, keys_only=True)))


def merge(parts: Iterable[SeriesCounts]) -> SeriesCounts:
    """Add up counts, in memory proportional to the number of series."""
    held: list[SeriesCounts] = []
    size = 0
    for part in parts:
        held.append(part)
        size += len(part.hashes)
        if size > 2 * len(held[0].hashes):
            held = [_summed(held)]
            size = len(held[0].hashes)
    return _summed(held)


def _summed(parts: list[SeriesCounts]) -> SeriesCounts:
    hashes, sizes, visits = map(np.concatenate, zip(*parts, strict=True))
    distinct, inverse = np.unique(hashes, return_inverse=True)
    return SeriesCounts(distinct, np.bincount(inverse, sizes), np.bincount(inverse, visits))


def among(hashes: Hashes, chosen: Hashes) -> NDArray[np.bool_]:
    """Whether each hash is one of the sorted `chosen`."""
    return np.searchsorted(chosen, hashes, side="right") > np.searchsorted(chosen, hashes)


def pull(partition: Partition, reader: BatchReader, chosen: Hashes) -> list[pa.Table]:
    """The rows of the chosen series."""
    tables = []
    for table in reader.batches(partition):
        hashes, rows = reader.hashes(table)
        tables.append(table.filter(np.repeat(among(hashes, chosen), rows)))
    return tables
