"""Clusters: a tree of the map's places, pruned where the full representation supports a split."""

from collections.abc import Callable, Iterable, Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.sparse import csr_array
from scipy.spatial import KDTree
from threadpoolctl import threadpool_limits

from narrows.mapping.analysis._neighbors import Overlap
from narrows.mapping.analysis._separation import are_separate, halves_are_dependent

# The graph links each series to this many neighbours,
_NEIGHBORS = 12
# or among few series to one for every so many.
_SERIES_PER_NEIGHBOR = 4
# The resolution of modularity. Lower gives fewer clusters.
_RESOLUTION = 0.25
# The weight of a link that only one of its ends chose, beside 1 for a mutual one.
_ONE_SIDED = 0.03
# Groups are separate if their means lie this many deviations apart. A Gaussian's halves lie 2.7.
_SEPARATION = 5.5
# Less will do where timing counts, since the test of halves cannot see when something happens.
_TIMED_SEPARATION = 4.0
# A cluster has at least this many series.
_SMALLEST = 3
# k-means keeps the best of this many starts.
_STARTS = 8


class Halves(NamedTuple):
    """The encodings of a piece of each half of some series that do not overlap, and their rows."""

    first: NDArray
    second: NDArray
    rows: NDArray


class _Tree(NamedTuple):
    """Nodes as SciPy numbers them, leaves first. Each is the run ``order[first:stop]`` of rows."""

    children: list[list[int]]
    order: NDArray
    firsts: NDArray
    stops: NDArray

    @classmethod
    def of(cls, z: NDArray) -> "_Tree":
        links = linkage(z, "average")
        order = leaves_list(links)
        joined = links[:, :2].astype(int).tolist()
        firsts = np.argsort(order).tolist()
        for left, _ in joined:
            firsts.append(firsts[left])
        sizes = np.append(np.ones(len(z)), links[:, 3]).astype(int)
        return cls([[]] * len(z) + joined, order, np.array(firsts), firsts + sizes)

    def rows(self, node: int) -> NDArray:
        return self.order[self.firsts[node] : self.stops[node]]

    def pruned(self, node: int, splits: Callable[[int], bool]) -> Iterator[NDArray]:
        """The rows of the highest branches, from `node` down, that do not split."""
        waiting = [node]
        while waiting:
            node = waiting.pop()
            if splits(node):
                waiting += self.children[node]
            else:
                yield self.rows(node)


def cut_into(z: NDArray, count: int) -> NDArray:
    """k-means clusters of the places `z`, numbered from the largest."""
    from sklearn.cluster import KMeans  # Slow to import, and seldom needed.

    with threadpool_limits(1, "openmp"):  # Its threads would hang a process that is forked later.
        return _by_size(KMeans(count, n_init=_STARTS, random_state=0).fit_predict(z))


def find_clusters(
    z: NDArray,
    projected: NDArray,
    encodings: NDArray,
    overlap: Overlap,
    halves: Halves,
    timed: bool,
) -> NDArray:
    """A cluster for each series, numbered from the largest.

    Of all the ways to prune the tree, the one with the highest modularity is taken, on the graph of
    nearest neighbours. That would cut up even pure noise, so a branch stays whole unless its series
    differ by more than the chance in their own values.

    Parameters
    ----------
    z : (series, components)
        The places, from which the tree is grown.
    projected : (series, axes)
        What the encoder reads, in which neighbours are found.
    encodings : (series, features)
        Neighbours are found in these too, and branches are tested.
    timed
        Whether the map compares when things happen.
    """
    tree = _Tree.of(z)
    splits = _worth_splitting(tree, _graph(projected, overlap) + _graph(encodings, overlap))
    disjoint = np.isin(np.arange(len(z)), overlap.disjoint())

    def any_separate(branches: Iterable[NDArray], deviations: float) -> bool:
        """Whether any two of them lie far apart. Of windows, only disjoint ones count."""
        groups = [encodings[rows[disjoint[rows]]] for rows in branches]
        groups = [group for group in groups if len(group) >= _SMALLEST]
        return any(are_separate(a, b, deviations) for a, b in combinations(groups, 2))

    def is_mixed(node: int) -> bool:
        """Whether a branch holds more than one process."""
        here = np.isin(halves.rows, tree.rows(node))
        if halves_are_dependent(halves.first[here], halves.second[here]):
            return True
        deviations = _TIMED_SEPARATION if timed else _SEPARATION
        return any_separate(tree.pruned(node, splits.item), deviations)

    def has_rare_outliers(node: int) -> bool:
        """Modularity misses a kind too rare to be its own neighbours, however far off it lies."""
        sides = [tree.rows(child) for child in tree.children[node]]
        is_rare = any(disjoint[rows].sum() <= _NEIGHBORS for rows in sides)
        return is_rare and any_separate(sides, _SEPARATION)

    def divides(node: int) -> bool:
        return is_mixed(node) if splits[node] else has_rare_outliers(node)

    labels = np.zeros(len(z), int)
    for label, rows in enumerate(tree.pruned(-1, divides)):
        labels[rows] = label
    return _by_size(_absorb_strays(labels, z))


def _graph(x: NDArray, overlap: Overlap) -> csr_array:
    """The weights of links between neighbours, mostly of mutual ones."""
    links = overlap.graph(x, min(_NEIGHBORS, len(x) // _SERIES_PER_NEIGHBOR))
    return links.multiply(links.T).sqrt() + _ONE_SIDED * (links + links.T)


def _worth_splitting(tree: _Tree, graph: csr_array) -> NDArray:
    """For each node, whether some pruning below it has a higher modularity than it has whole."""
    # In the tree's order, the weight within a node is a box of the matrix.
    sums = np.zeros((len(tree.order) + 1,) * 2)
    sums[1:, 1:] = (graph[tree.order][:, tree.order] / graph.sum()).toarray()
    np.cumsum(np.cumsum(sums, axis=1, out=sums), axis=0, out=sums)
    first = tree.firsts
    stop = tree.stops
    inside = sums[stop, stop] - 2 * sums[first, stop] + sums[first, first]
    degree = sums[stop, -1] - sums[first, -1]
    whole = inside - _RESOLUTION * degree**2
    best = whole.copy()
    for node, children in enumerate(tree.children):
        if children:
            best[node] = max(whole[node], best[children].sum())
    return best > whole


def _absorb_strays(labels: NDArray, z: NDArray) -> NDArray:
    """One or two series are no cluster: each joins that of the nearest other."""
    kept = np.bincount(labels)[labels] >= _SMALLEST
    return labels[kept][KDTree(z[kept]).query(z)[1]] if kept.any() else np.zeros_like(labels)


def _by_size(labels: NDArray) -> NDArray:
    _, firsts, labels, sizes = np.unique(
        labels, return_index=True, return_inverse=True, return_counts=True
    )
    return np.argsort(np.lexsort((firsts, -sizes)))[labels]


def typical_members(projected: NDArray, members: NDArray, count: int) -> NDArray:
    """Those of the rows `members` that lie nearest to their mean."""
    x = projected[members]
    return members[np.argsort(np.linalg.norm(x - x.mean(axis=0), axis=1), kind="stable")[:count]]
