"""What a fit learns beyond the map itself: its clusters, and the bias of short series' scores."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.mapping.analysis import (
    KEPT_SHARES,
    OUTAGES,
    SCATTERED_GAPS,
    Gaps,
    Halves,
    Isolation,
    Overlap,
    ScoreBias,
    cut_into,
    find_clusters,
    rise,
    typical_members,
)
from narrows.mapping.fitted import Clusters
from narrows.mapping.model import MapModel
from narrows.mapping.options import MapOptions
from narrows.mapping.series import (
    MIN_TIMED_PAIRS,
    OK,
    SeriesBatch,
    Spans,
    Summary,
    summarize,
    with_gaps,
)

# Fitted series are tried short and gappy, to about this many values in all,
_TRIED_VALUES = 200_000
# but no fewer or more series than this.
_TRIED_SERIES = (20, 150)
# This share of the fitted series is shorter, or gappier, than what counts as usual.
_UNUSUAL = 0.1
# Keeps the rate of gaps that a trial added above 0, from where the bias is interpolated.
_LEAST_RATE = 1e-9
# Clusters are sought among this many training series, since that takes memory as their square.
_CLUSTERED = 2_000
# The share of a short series that a piece of either half takes.
_PIECE = 0.35
# A cluster names this many typical members.
_TYPICAL = 3
# Encodings that agree to this many decimals are copies of one series, and cannot be parted.
_DECIMALS = 3


class _Trial(NamedTuple):
    """How far scores rose, and how much was added to either column of `Summary.gaps`."""

    rise: float = 0.0
    added_gaps: float = 0.0
    added_outages: float = 0.0


@dataclass(frozen=True)
class TrainingSample:
    """The points that a map is trained on, shuffled, while their values are still at hand.

    Attributes
    ----------
    model
        All but the autoencoder.
    encodings : (series, features)
    """

    model: MapModel
    spans: Spans
    overlap: Overlap
    encodings: NDArray
    summary: Summary

    @property
    def options(self) -> MapOptions:
        return self.model.options

    def score_bias(self) -> ScoreBias:
        """Cut some of the series short and make gaps in them, and see how their scores rise."""
        order = np.argsort(self.overlap.positions)
        isolation = Isolation.of(self.encodings[order], self.overlap.take(order))
        room = _TRIED_VALUES // int(self.spans.lengths.mean() * self.spans.n_channels)
        few = slice(int(np.clip(room, *_TRIED_SERIES)))
        spans = self.spans.take(few)
        own = self.overlap.positions[few]
        before, _ = isolation(self.encodings[few], own)

        def trial(kept: float = 1, gaps: Gaps | None = None) -> _Trial:
            short = spans._replace(lengths=np.ceil(kept * spans.lengths).astype(np.int64))
            short, status, _ = short.screen(self.options.washout, self.model.extractor.min_pairs)
            rows = np.flatnonzero(status == OK)
            if not len(rows):
                return _Trial()
            encodings, table = self._encode(short.take(rows), gaps)
            after, _ = isolation(encodings, own[rows])
            added = np.mean(Summary.of(table).gaps - self.summary.gaps[rows], axis=0)
            return _Trial(rise(before[rows], after), *added)

        def ever_worse(trials: list[_Trial]) -> _Trial:
            """Each field, as an array that never falls from one trial to the next."""
            return _Trial(*np.maximum.accumulate(trials).T)

        shortened = ever_worse([trial(kept) for kept in KEPT_SHARES])
        scattered = ever_worse([trial(gaps=gaps) for gaps in SCATTERED_GAPS])
        outages = ever_worse([trial(gaps=gaps) for gaps in OUTAGES])
        return ScoreBias(
            short=np.array(shortened.rise),
            gappy=np.array([scattered.rise, outages.rise]),
            tried=np.maximum([scattered.added_gaps, outages.added_outages], _LEAST_RATE),
            present=float(np.quantile(self.summary.present, _UNUSUAL)),
            gaps=np.quantile(self.summary.gaps, 1 - _UNUSUAL, axis=0),
        )

    def halves(self) -> Halves:
        """None are needed if the number of clusters is given."""
        disjoint = self.overlap.take(slice(_CLUSTERED)).disjoint()
        if self.options.n_clusters:
            disjoint = disjoint[:0]
        # With one length and no fixed start, the pieces share neither a length nor a phase.
        piece = max(int(_PIECE * np.quantile(self.spans.lengths, _UNUSUAL)), MIN_TIMED_PAIRS + 1)
        spans = self.spans.take(disjoint)
        first, second, rows = spans.halves(self.options.washout, MIN_TIMED_PAIRS, piece)
        # Both halves would get the same traits of a folded curve, so those say nothing here.
        width = len(self.model.extractor.columns)
        early, _ = self._encode(first)
        late, _ = self._encode(second)
        return Halves(early[:, :width], late[:, :width], disjoint[rows])

    def clusters(self, z: NDArray, halves: Halves) -> Clusters:
        """Of the first few thousand, given the sample's places."""
        some = slice(_CLUSTERED)
        encodings = self.encodings[some]
        projected = self.model.project(encodings).astype(np.float32)
        wanted = self.options.n_clusters
        if wanted is None:
            overlap = self.overlap.take(some)
            timed = bool(self.model.extractor.timing)
            labels = find_clusters(z[some], projected, encodings, overlap, halves, timed)
        else:
            distinct = len(np.unique(encodings.round(_DECIMALS), axis=0))
            labels = cut_into(z[some], min(wanted, distinct))

        typical = np.full((labels.max() + 1, _TYPICAL), -1)
        for cluster in range(len(typical)):
            members = typical_members(projected, np.flatnonzero(labels == cluster), _TYPICAL)
            typical[cluster, : len(members)] = members
        return Clusters(labels, typical)

    def _encode(self, spans: Spans, gaps: Gaps | None = None) -> tuple[NDArray, NDArray]:
        """Encodings and summaries, after making any `gaps`."""
        if not len(spans.starts):
            return self.encodings[:0], np.empty((0, Summary.width(spans.n_channels)))

        def work(batch: SeriesBatch) -> tuple[NDArray, NDArray]:
            if gaps is not None:
                batch = with_gaps(batch, gaps.share, gaps.outages, self.options.standardize)
            return self.model.encode(batch), summarize(batch)

        batches = self.model.extractor.each(work, spans, 1, "Calibrating")
        encodings, tables = zip(*batches, strict=True)
        return np.vstack(encodings), np.vstack(tables)
