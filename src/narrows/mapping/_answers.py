"""What a fit learns beyond the map itself: its clusters, and the allowance for short series."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from narrows.mapping._model import MapModel
from narrows.mapping.analysis import (
    GAPS,
    KEPT_SHARES,
    Allowance,
    Halves,
    Isolation,
    Overlap,
    Wording,
    contrast,
    cut_into,
    find_clusters,
    rise,
    typical_members,
)
from narrows.mapping.features import MIN_TIMED_PAIRS, OK, SeriesBatch, Spans, Summary, summarize
from narrows.mapping.options import MapOptions

# Fitted series are tried short and gappy up to this many, or about this many values.
_TRIED_SERIES, _TRIED_VALUES, _LEAST_TRIED = 150, 200_000, 20
# Clusters are sought among this many training series, since that takes memory as their square.
_CLUSTERED = 2_000
# The share of a short series that a piece of either half takes.
_PIECE = 0.35
_TYPICAL, _PHRASES = 3, 3
# This share of the fitted series is shorter, or gappier, than what counts as usual.
_UNUSUAL = 0.1
NO_STRUCTURE = "no structure found: these series could all come from one process"


class Clusters(NamedTuple):
    """The clusters of the fitted points.

    Attributes
    ----------
    labels : (points,)
        -1 for a point that could not be placed.
    typical : (clusters, 3)
        The rows of each one's most typical members, or -1.
    descriptions
        What sets each apart.
    """

    labels: NDArray
    typical: NDArray
    descriptions: list[str]

    def spread(self, rows: NDArray, z: NDArray) -> "Clusters":
        """From the first of some `rows` to all the points at `z`: each joins its nearest."""
        rows = rows[: len(self.labels)]
        labels, placed = np.full(len(z), -1), np.isfinite(z[:, 0])
        labels[placed] = self.labels[KDTree(z[rows]).query(z[placed])[1]]
        labels[rows] = self.labels
        return self._replace(
            labels=labels, typical=np.where(self.typical < 0, -1, rows[self.typical])
        )


@dataclass(frozen=True)
class TrainingSample:
    """The points that a map was trained on, shuffled, while their values are still at hand."""

    model: MapModel
    spans: Spans
    overlap: Overlap
    encodings: NDArray

    @property
    def options(self) -> MapOptions:
        return self.model.extractor.options

    def allowance(self, summary: Summary) -> Allowance:
        """Cut some of the series short and make gaps in them, and see how their scores rise."""
        order, extractor = np.argsort(self.overlap.positions), self.model.extractor
        isolation = Isolation.of(self.encodings[order], self.overlap.take(order))
        room = _TRIED_VALUES // int(self.spans.lengths.mean() * self.spans.values.shape[1])
        few = slice(int(np.clip(room, _LEAST_TRIED, _TRIED_SERIES)))
        spans, own = self.spans.take(few), self.overlap.positions[few]
        before = isolation(self.encodings[few], own)[0]

        def tried(kept: float, lost: float = 0, outages: int = 0) -> tuple[float, ...]:
            """The rise, and what was added to each measure of gaps."""
            short = spans._replace(lengths=np.ceil(kept * spans.lengths).astype(np.int64))
            short, status, _ = short.screen(extractor.options.washout, extractor.min_pairs)
            if not len(rows := np.flatnonzero(status == OK)):
                return 0.0, 0.0, 0.0
            encodings, table = self._encode(short.take(rows), lost, outages)
            added = np.mean(Summary.of(table).gaps - summary.gaps[rows], axis=0)
            return rise(before[rows], isolation(encodings, own[rows])[0]), *added

        gappy = np.maximum.accumulate([[tried(1, *one) for one in kind] for kind in GAPS], axis=1)
        return Allowance(
            np.maximum.accumulate([tried(kept)[0] for kept in KEPT_SHARES]),
            gappy[..., 0],
            np.maximum([gappy[0, :, 1], gappy[1, :, 2]], 1e-9),
            float(np.quantile(summary.present, _UNUSUAL)),
            np.quantile(summary.gaps, 1 - _UNUSUAL, axis=0),
        )

    def halves(self) -> Halves:
        """None are needed if the number of clusters is given."""
        options = self.options
        apart = self.overlap.take(slice(_CLUSTERED)).disjoint()[: 0 if options.n_clusters else None]
        # With one length and no fixed start, the pieces share neither a length nor a phase.
        most = max(int(_PIECE * np.quantile(self.spans.lengths, _UNUSUAL)), MIN_TIMED_PAIRS + 1)
        first, second, rows = self.spans.take(apart).halves(options.washout, MIN_TIMED_PAIRS, most)
        # Both halves would get the same traits of a folded curve, so those say nothing here.
        width = len(self.model.extractor.columns)
        early, late = (self._encode(half)[0][:, :width] for half in (first, second))
        return Halves(early, late, apart[rows])

    def clusters(self, z: NDArray, halves: Halves, wording: Wording) -> Clusters:
        """Of the first few thousand, given the sample's places."""
        some, count = slice(_CLUSTERED), self.options.n_clusters
        z, encodings = z[some], self.encodings[some]
        projected = self.model.project(encodings).astype(np.float32)
        if count is None:
            found = find_clusters(z, projected, encodings, self.overlap.take(some), halves)
        else:
            # Copies of one series differ only by rounding, and cannot be parted.
            found = cut_into(z, min(count, len(np.unique(encodings.round(3), axis=0))))
        typical, descriptions = np.full((found.max() + 1, _TYPICAL), -1), []
        for cluster, best in enumerate(typical):
            inside = found == cluster
            members = typical_members(projected, np.flatnonzero(inside), _TYPICAL)
            best[: len(members)] = members
            if not inside.all():
                descriptions.append(wording.contrast(contrast(encodings, inside), _PHRASES))
        return Clusters(found, typical, descriptions or ["all series" if count else NO_STRUCTURE])

    def _encode(self, spans: Spans, lost: float = 0, outages: int = 0) -> tuple[NDArray, NDArray]:
        """Encodings and summaries."""

        def work(batch: SeriesBatch) -> tuple[NDArray, NDArray]:
            batch = batch.with_gaps(lost, outages, self.options.scale != "raw") if lost else batch
            return self.model.encode(batch), summarize(batch)

        found = list(self.model.extractor.each(work, spans, 1, "Calibrating"))
        encodings, tables = zip(*found, strict=True) if found else [[self.encodings[:0]]] * 2
        return np.vstack(encodings), np.vstack(tables)
