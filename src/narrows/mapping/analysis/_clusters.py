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

from narrows.mapping.analysis._neighbors import Overlap, unit_rows

_NEIGHBORS = 12
# The resolution of modularity. Lower gives fewer clusters.
_RESOLUTION = 0.17
# The weight of a link that only one of its ends chose, beside 1 for a mutual one.
_ONE_SIDED = 0.03
# Series differ if their halves correlate this much, and this many deviations beyond chance.
_LEAST_DEPENDENCE, _SIGNIFICANCE = 0.1, 5.0
# Or if their means are this many standard deviations apart. Halves of a Gaussian are 2.7 apart.
_SEPARATION = 5.5
# With n series the gap must be wider by this much over n. Encodings are about 1 apart, and a gap
# near the second figure is rounding.
_DOUBT, _LEAST_GAP = 12, 0.01
_SMALLEST = 3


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
        order, joined = leaves_list(links), links[:, :2].astype(int).tolist()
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
            if splits(node := waiting.pop()):
                waiting += self.children[node]
            else:
                yield self.rows(node)


def cut_into(z: NDArray, count: int) -> NDArray:
    """k-means clusters of the places `z`, numbered from the largest."""
    from sklearn.cluster import KMeans  # Slow to import, and seldom needed.

    with threadpool_limits(1, "openmp"):  # Its threads would hang a process that is forked later.
        return _by_size(KMeans(count, n_init=8, random_state=0).fit_predict(z))


def find_clusters(
    z: NDArray, projected: NDArray, encodings: NDArray, overlap: Overlap, halves: Halves
) -> NDArray:
    """A cluster for each series, numbered from the largest.

    Of all the ways to prune the tree, the one with the highest modularity is taken, on the graph of
    nearest neighbours. That would cut up even pure noise, so a branch stays whole unless its series
    differ by more than the chance in their own values.
    """
    tree, links = _Tree.of(z), overlap.graph(projected, min(_NEIGHBORS, len(z) // 4))
    splits = _worth_splitting(tree, links.multiply(links.T).sqrt() + _ONE_SIDED * (links + links.T))
    apart, labels = np.isin(np.arange(len(z)), overlap.disjoint()), np.zeros(len(z), int)

    def are_separate(branches: Iterable[NDArray]) -> bool:
        """Whether any two of them lie far apart. Of windows, only those `apart` count."""
        groups = [encodings[rows[apart[rows]]] for rows in branches]
        groups = [group for group in groups if len(group) >= _SMALLEST]
        return any(_separation(a, b) > _SEPARATION for a, b in combinations(groups, 2))

    def is_mixed(node: int) -> bool:
        """Whether a branch holds more than one process."""
        here = np.isin(halves.rows, tree.rows(node))
        if _dependent(halves.first[here], halves.second[here]):
            return True
        return are_separate(tree.pruned(node, splits.item))

    def sheds_rare_kind(node: int) -> bool:
        """Modularity misses a kind too rare to be its own neighbours, however far off it lies."""
        sides = [tree.rows(child) for child in tree.children[node]]
        return any(apart[rows].sum() <= _NEIGHBORS for rows in sides) and are_separate(sides)

    def parts(node: int) -> bool:
        return is_mixed(node) if splits[node] else sheds_rare_kind(node)

    for label, rows in enumerate(tree.pruned(-1, parts)):
        labels[rows] = label
    return _by_size(_absorb_strays(labels, z))


def _worth_splitting(tree: _Tree, graph: csr_array) -> NDArray:
    """For each node, whether some pruning below it has a higher modularity than it has whole."""
    # In the tree's order, the weight within a node is a box of the matrix.
    sums = np.zeros((len(tree.order) + 1,) * 2)
    sums[1:, 1:] = (graph[tree.order][:, tree.order] / graph.sum()).toarray()
    np.cumsum(np.cumsum(sums, axis=1, out=sums), axis=0, out=sums)
    a, b = tree.firsts, tree.stops
    inside, degree = sums[b, b] - 2 * sums[a, b] + sums[a, a], sums[b, -1] - sums[a, -1]
    whole = inside - _RESOLUTION * degree**2
    best = whole.copy()
    for node, children in enumerate(tree.children):
        if children:
            best[node] = max(whole[node], best[children].sum())
    return best > whole


def _dependent(first: NDArray, second: NDArray) -> bool:
    """Whether series with like first halves have like second halves, which one process rules out.

    This is the bias-corrected correlation of Székely and Rizzo (2013), on cosines.
    """
    count = len(first)
    if count < 2 * _SMALLEST:
        return False
    one, other = map(_centred_cosines, (first, second))
    correlation = np.vdot(one, other) / np.sqrt(np.vdot(one, one) * np.vdot(other, other) + 1e-20)
    return correlation > max(_LEAST_DEPENDENCE, _SIGNIFICANCE / np.sqrt(count * (count - 3) / 2))


def _centred_cosines(x: NDArray) -> NDArray:
    x = unit_rows(x - x.mean(axis=0))
    cosines = x @ x.T
    np.fill_diagonal(cosines, 0)
    means = cosines.sum(axis=1) / (len(x) - 2)
    cosines += means.sum() / (len(x) - 1) - means - means[:, None]
    np.fill_diagonal(cosines, 0)
    return cosines


def _separation(one: NDArray, other: NDArray) -> float:
    """The gap between two groups along the line through their means, in standard deviations.

    Each series is left out of the line that it is measured on, or any small groups would be apart.
    """
    places = []
    for own, far, sign in [(one, other, 1), (other, one, -1)]:
        rest = (own.sum(axis=0) - own) / (len(own) - 1)
        line = unit_rows(rest - far.mean(axis=0))
        places.append(sign * np.sum((own - (rest + far.mean(axis=0)) / 2) * line, axis=1))
    deviation = np.sqrt((places[0].var(ddof=1) + places[1].var(ddof=1)) / 2 + _LEAST_GAP**2)
    doubt = 1 + _DOUBT / (len(one) + len(other))
    return float((places[0].mean() - places[1].mean()) / (deviation * doubt))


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


def contrast(encodings: NDArray, inside: NDArray) -> NDArray:
    """How each feature of the series `inside` departs from the others', in standard deviations."""
    ours, theirs = encodings[inside], encodings[~inside]
    deviation = np.sqrt((ours.var(axis=0) + theirs.var(axis=0)) / 2)
    return (ours.mean(axis=0) - theirs.mean(axis=0)) / (deviation + deviation.mean() + 1e-6)
