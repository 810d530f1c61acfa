"""The features of a series, by name.

A feature is named ``kind/channel/column``, and those of one kind and channel form a block. A name
keeps its meaning for ever, since saved models look their features up by it: a feature that is to
give other values takes a new name.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import product
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from narrows.compute import chunks, in_background
from narrows.mapping.features._patterns import PATTERN_LAGS, PATTERNS, ordinal_patterns
from narrows.mapping.features._resonators import RESONATORS, resonance
from narrows.mapping.features._timing import CYCLES, TIMING_BINS, profiles, shapes
from narrows.mapping.features._timing_choice import choose_timing
from narrows.mapping.features._views import CROSS_LAGS, VIEWS, cross_correlations
from narrows.mapping.options import MapOptions
from narrows.mapping.reservoir import (
    ReadoutBasis,
    Reservoir,
    choose_reservoir,
    find_basis,
    ridged_moments,
)
from narrows.mapping.series import MIN_PAIRS, MIN_TIMED_PAIRS, SeriesBatch, Spans

T = TypeVar("T")

# A batch holds about this many values, so that it stays in cache.
_BATCH_VALUES = 2**17
# Beside its values, a series counts for this many, and for an eighth of the cells of its moments.
_SERIES_OVERHEAD = 64
# The moments of this many series are pooled.
_POOLED_SERIES = 256
# Keeps the log of a flat channel's spread finite.
_LEAST_SPREAD = 1e-12


class Column(NamedTuple):
    """A feature's kind and channel, and its place among those of the same kind and channel."""

    kind: str
    channel: int
    place: int


class _Family(NamedTuple):
    """Kinds of feature that one pass computes, each as (channels, series, places)."""

    kinds: Sequence[str]
    compute: Callable[[SeriesBatch], Iterable]


class Block(NamedTuple):
    """Features that are scaled together.

    Attributes
    ----------
    one_unit
        Whether they can be compared as they are, without standardising each.
    timed
        Whether they say when things happen, and not how the series moves.
    """

    size: int
    one_unit: bool
    timed: bool


class DecoderTarget(NamedTuple):
    """What the decoder is judged on.

    Attributes
    ----------
    forms : (series, channels, directions + 1, directions + 1)
        Equation 6, as `ReadoutBasis.forms` gives it.
    own : (series, channels, directions)
        Each series' own readout.
    rows : (series, channels)
        The rows behind each form.
    """

    forms: NDArray
    own: NDArray
    rows: NDArray


@dataclass(frozen=True)
class FeatureExtractor:
    """A reservoir, and the bases of the readouts fitted on it.

    Attributes
    ----------
    reservoir
        Its delayed inputs serve only the decoded readout, which alone has to run freely.
    decoded
        The basis of that readout.
    bases
        Those of the readouts that describe a series: of its values, then of each other view.
    units : (channels,)
        A typical standard deviation, against which levels are measured.
    columns
        The names of the features to give, block after block. A model saved before some feature
        existed does not list it, which gives that feature no weight.
    """

    options: MapOptions
    reservoir: Reservoir
    decoded: ReadoutBasis
    bases: list[ReadoutBasis]
    units: NDArray
    columns: tuple[str, ...] = ()

    @classmethod
    def fit(
        cls, sample: Spans, options: MapOptions, seed: int, dynamics: bool, n_jobs: int | None
    ) -> "FeatureExtractor":
        """Choose the features and the reservoir, and pool the moments of a shuffled sample.

        Without `dynamics`, the series are compared on their timing alone.
        """
        reservoir = choose_reservoir(sample, options, seed, n_jobs)
        timing = choose_timing(sample, options, always=not dynamics)
        no_basis = ReadoutBasis(*np.empty((len(ReadoutBasis._fields), 0)))
        unpooled = cls(options, reservoir, no_basis, bases=[], units=np.empty(0))
        self = unpooled._pooled(sample.take(slice(_POOLED_SERIES)), n_jobs)
        columns = (
            name
            for name, column in self.known_columns.items()
            if (column.kind in timing if column.kind in TIMING_BINS else dynamics)
        )
        return replace(self, columns=tuple(columns))

    def _pooled(self, sample: Spans, n_jobs: int | None) -> "FeatureExtractor":
        """With the bases of the sample's mean moments, and its typical units."""

        def pool(batch: SeriesBatch) -> tuple[list[NDArray], NDArray]:
            every = [self._moments(self.reservoir, batch, [1])[0], *self._view_moments(batch)]
            return [products.sum(axis=1) / len(sample.starts) for products in every], batch.spread

        means = [np.zeros(())] * (1 + len(self.views))
        spreads = []
        for shares, spread in self.each(pool, sample, n_jobs, "Pooling"):
            means = [mean + share for mean, share in zip(means, shares, strict=True)]
            spreads.append(spread)
        of_decoded, *of_views = means
        whitened = self.options.metric != "raw"
        units = np.median(np.hstack(spreads), axis=1)
        return replace(
            self,
            decoded=find_basis(of_decoded, self.reservoir.width, whitened),
            bases=[find_basis(mean, self.options.n_units + 1, whitened) for mean in of_views],
            units=np.where(units > 0, units, 1),
        )

    def each(
        self, work: Callable[[SeriesBatch], T], spans: Spans, n_jobs: int | None, title: str
    ) -> Iterator[T]:
        """Do `work` on usable spans, in order, in batches small enough to stay in cache."""
        with self.each_in_background(work, spans, n_jobs, title) as results:
            yield from results

    def each_in_background(
        self, work: Callable[[SeriesBatch], T], spans: Spans, n_jobs: int | None, title: str
    ) -> AbstractContextManager[Iterator[T]]:
        """Like `each`, while the caller does something else: see `in_background`."""
        overhead = self.options.n_units**2 // 8 + _SERIES_OVERHEAD
        costs = (spans.lengths + overhead) * spans.n_channels
        cycle = max((CYCLES[name].days for name in self.cycles), default=0)
        spans = spans if cycle else spans._replace(clock=None)
        return in_background(
            lambda part: work(spans.take(part).batch(self.options.standardize, cycle)),
            chunks(costs, _BATCH_VALUES) if len(costs) else [],
            n_jobs,
            title,
        )

    @property
    def n_channels(self) -> int:
        return len(self.units)

    @property
    def views(self) -> tuple[str, ...]:
        """The views that have readouts, in the order of `bases`."""
        return ("values", *self.options.views)

    @property
    def cycles(self) -> list[str]:
        """The cycles of the clock on whose profiles series are compared."""
        return [name for name in CYCLES if name in self._picks]

    @property
    def timing(self) -> tuple[str, ...]:
        """What series are compared on beside their dynamics: their "shape", or some `cycles`."""
        return tuple(name for name in TIMING_BINS if name in self._picks)

    @property
    def min_pairs(self) -> int:
        return MIN_TIMED_PAIRS if self._picks.keys() <= TIMING_BINS.keys() else MIN_PAIRS

    def features(self, batch: SeriesBatch) -> NDArray:
        """The values of `columns`, (series, features)."""
        found = {
            kind: np.asarray(channels)
            for kinds, compute in self._families
            if not self._picks.keys().isdisjoint(kinds)
            for kind, channels in zip(kinds, compute(batch), strict=True)
        }
        features = np.empty((len(batch.offsets) - 1, len(self.columns)))
        for kind, (columns, channels, places) in self._picks.items():
            features[:, columns] = found[kind][channels, :, places].T
        return features

    @cached_property
    def known_columns(self) -> dict[str, Column]:
        """Every feature that these options allow, by name."""
        return {
            f"{kind}/{channel}/{label}": Column(kind, channel, place)
            for kinds, _ in self._families
            for kind, channel in product(kinds, range(self.n_channels))
            for place, label in enumerate(self._labels(kind, channel))
        }

    @property
    def blocks(self) -> list[Block]:
        columns = (self.known_columns[name] for name in self.columns)
        sizes = Counter((column.kind, column.channel) for column in columns)
        one_unit = {*VIEWS, *TIMING_BINS, "patterns"}
        return [Block(n, kind in one_unit, kind in TIMING_BINS) for (kind, _), n in sizes.items()]

    @cached_property
    def _picks(self) -> dict[str, NDArray]:
        """For each kind: where its features are in `columns`, their channels and their places."""
        picks = defaultdict(list)
        for position, name in enumerate(self.columns):
            kind, channel, place = self.known_columns[name]
            picks[kind].append((position, channel, place))
        return {kind: np.transpose(rows) for kind, rows in picks.items()}

    @property
    def _families(self) -> list[_Family]:
        """Those that the options allow, in the order of their columns."""
        options = self.options
        families = []
        if options.readouts:
            families.append(_Family(self.views, self._whitened_readouts))
        if options.resonators:
            families.append(_Family(["loudness", "burstiness"], _resonances))
        if self.n_channels > 1 and options.metric == "balanced":
            families.append(_Family(["correlation"], lambda batch: [cross_correlations(batch)]))
        if options.scale == "compare":
            families.append(_Family(["level", "spread"], self._levels))
        if options.patterns:
            families.append(_Family(["patterns"], _patterns))
        families.append(_Family(["shape"], lambda batch: [shapes(batch)]))
        return families + [_Family([name], partial(_profiles, name)) for name in CYCLES]

    def _labels(self, kind: str, channel: int) -> Iterable[object]:
        if kind in VIEWS:
            directions = range(self.bases[0].whiten.shape[-1])
            return (f"ahead{h}.{i}" for h, i in product(self.options.horizons, directions))
        if kind == "correlation":
            others = np.delete(np.arange(self.n_channels), channel)
            return (f"lag{lag}.{other}" for lag, other in product(CROSS_LAGS, others))
        if kind == "patterns":
            return (f"lag{lag}.{a}{b}{c}" for lag, (a, b, c) in product(PATTERN_LAGS, PATTERNS))
        if kind in TIMING_BINS:
            return range(TIMING_BINS[kind])
        return range(RESONATORS if kind in ("loudness", "burstiness") else 1)

    def readouts(self, batch: SeriesBatch) -> Iterator[NDArray]:
        """For each view, equation 4: (channels, series, horizons, width)."""
        for basis, products in zip(self.bases, self._view_moments(batch), strict=True):
            yield basis.readouts(products, self.options.shrinkage)

    def _whitened_readouts(self, batch: SeriesBatch) -> Iterator[NDArray]:
        return map(ReadoutBasis.coordinates, self.bases, self.readouts(batch))

    def _levels(self, batch: SeriesBatch) -> list[NDArray]:
        level = batch.level / self.units[:, None]
        log_spread = np.log(batch.spread / self.units[:, None] + _LEAST_SPREAD)
        return [level[..., None], log_spread[..., None]]

    def target(self, batch: SeriesBatch) -> DecoderTarget:
        """All that training needs in order to judge a decoded readout on these series."""
        products, rows = self._moments(self.reservoir, batch, [1])
        own = self.decoded.coordinates(self.decoded.readouts(products, self.options.shrinkage))
        # Only the whitened basis is tame enough for single precision.
        precision = np.float64 if self.options.metric == "raw" else np.float32
        forms = self.decoded.forms(products).astype(precision)
        return DecoderTarget(forms.swapaxes(0, 1), own.swapaxes(0, 1), rows.T)

    def _view_moments(self, batch: SeriesBatch) -> list[NDArray]:
        """For each view, (channels, series, size, size)."""
        views = [VIEWS[name] for name in self.views]
        lanes = batch._replace(
            y=np.stack([view(y, batch.offsets) for view in views for y in batch.y])
        )
        products, _ = self._moments(self.reservoir._replace(lags=0), lanes, self.options.horizons)
        return np.split(products, len(views))

    def _moments(
        self, net: Reservoir, batch: SeriesBatch, horizons: Sequence[int]
    ) -> tuple[NDArray, NDArray]:
        return ridged_moments(net, batch, horizons, self.options.washout, self.options.ridge)


def _resonances(batch: SeriesBatch) -> Iterable:
    channels = zip(batch.y, batch.weights, strict=True)
    return zip(*(resonance(y, weights, batch.offsets) for y, weights in channels), strict=True)


def _patterns(batch: SeriesBatch) -> Iterable:
    channels = zip(batch.y, batch.weights, strict=True)
    return [[ordinal_patterns(y, weights, batch.offsets) for y, weights in channels]]


def _profiles(name: str, batch: SeriesBatch) -> Iterable:
    return [profiles(batch, name)]
