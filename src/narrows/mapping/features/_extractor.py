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
from narrows.mapping.features._batch import MIN_PAIRS, MIN_TIMED_PAIRS, SeriesBatch, Spans
from narrows.mapping.features._patterns import PATTERN_LAGS, PATTERNS, ordinal_patterns
from narrows.mapping.features._readouts import (
    ReadoutBasis,
    cross_validate,
    find_basis,
    ridged_moments,
)
from narrows.mapping.features._reservoir import Reservoir, build
from narrows.mapping.features._resonators import RESONATORS, resonance
from narrows.mapping.features._timing import CYCLES, TIMING_BINS, find_timing, profiles, shapes
from narrows.mapping.features._views import CROSS_LAGS, VIEWS, cross_correlations
from narrows.mapping.options import MapOptions

T = TypeVar("T")

_CHUNK_VALUES = 2**17
_POOLED_SERIES = 256
# Timing is sought in about this many values, but in no fewer series.
_TIMED_VALUES, _TIMED_SERIES = 500_000, 16
_VALIDATED_SERIES, _VALIDATED_STEPS = 16, 5_000
# A delayed input is granted for every so many steps of the median series.
_STEPS_PER_LAG = 8
# Past this many channels they share the delayed inputs, whose cost in memory is a square.
_FULL_CHANNELS = 8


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
        reservoir = _choose_reservoir(sample, options, seed, n_jobs)
        self = cls(options, reservoir, ReadoutBasis(*np.empty((4, 0))), [], np.empty(0))
        timing = _choose_timing(sample, options, always=not dynamics)
        sample = sample.take(slice(_POOLED_SERIES))._replace(clock=None)

        def pool(batch: SeriesBatch) -> tuple[list[NDArray], NDArray]:
            every = [self._moments(self.reservoir, batch, [1])[0], *self._view_moments(batch)]
            return [products.sum(axis=1) / len(sample.starts) for products in every], batch.spread

        totals, spreads = [np.zeros(())] * (2 + len(options.views)), []
        for shares, spread in self.each(pool, sample, n_jobs, "Pooling"):
            totals = [total + share for total, share in zip(totals, shares, strict=True)]
            spreads.append(spread)
        pooled, *others = totals
        whitened, units = options.metric != "raw", np.median(np.hstack(spreads), axis=1)
        self = replace(
            self,
            decoded=find_basis(pooled, reservoir.width, whitened),
            bases=[find_basis(mean, options.n_units + 1, whitened) for mean in others],
            units=np.where(units > 0, units, 1),
        )
        columns = (
            name
            for name, (kind, _, _) in self.known_columns.items()
            if (kind in timing if kind in TIMING_BINS else dynamics)
        )
        return replace(self, columns=tuple(columns))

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
        costs = (spans.lengths + self.options.n_units**2 // 8 + 64) * spans.values.shape[1]
        standardize = self.options.scale != "raw"
        cycle = max((CYCLES[name].days for name in self.cycles), default=0)
        spans = spans if cycle else spans._replace(clock=None)
        return in_background(
            lambda part: work(spans.take(part).batch(standardize, cycle)),
            chunks(costs, _CHUNK_VALUES) if len(costs) else [],
            n_jobs,
            title,
        )

    @property
    def views(self) -> tuple[str, ...]:
        """The views that have readouts, in the order of `bases`."""
        return ("values", *self.options.views)

    @property
    def cycles(self) -> list[str]:
        """The cycles of the clock on whose profiles series are compared."""
        return [name for name in CYCLES if name in self._picks]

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
        for kind, (places, channels, columns) in self._picks.items():
            features[:, places] = found[kind][channels, :, columns].T
        return features

    @cached_property
    def known_columns(self) -> dict[str, tuple[str, int, int]]:
        """Every feature that these options allow, with its kind, channel and column."""
        return {
            f"{kind}/{channel}/{label}": (kind, channel, column)
            for kinds, _ in self._families
            for kind, channel in product(kinds, range(len(self.units)))
            for column, label in enumerate(self._labels(kind, channel))
        }

    @property
    def blocks(self) -> list[Block]:
        sizes = Counter(self.known_columns[name][:2] for name in self.columns)
        one_unit = {*VIEWS, *TIMING_BINS, "patterns"}
        return [Block(n, kind in one_unit, kind in TIMING_BINS) for (kind, _), n in sizes.items()]

    @cached_property
    def _picks(self) -> dict[str, NDArray]:
        """For each kind: the places of its features in `columns`, their channels and columns."""
        picks = defaultdict(list)
        for place, name in enumerate(self.columns):
            kind, channel, column = self.known_columns[name]
            picks[kind].append((place, channel, column))
        return {kind: np.transpose(rows) for kind, rows in picks.items()}

    @property
    def _families(self) -> list[tuple[Sequence[str], Callable[[SeriesBatch], Iterable]]]:
        """Kinds that one pass computes, each as (channels, series, columns)."""
        options, several = self.options, len(self.units) > 1
        families: list[tuple[bool, Sequence[str], Callable[[SeriesBatch], Iterable]]] = [
            (options.readouts, self.views, self._whitened_readouts),
            (options.resonators, ["loudness", "burstiness"], _resonances),
            (several and options.metric == "balanced", ["correlation"], _correlations),
            (options.scale == "compare", ["level", "spread"], self._levels),
            (options.patterns, ["patterns"], _patterns),
            (True, ["shape"], lambda batch: [shapes(batch)]),
            *((True, [name], partial(_profiles, name)) for name in CYCLES),
        ]
        return [(kinds, compute) for allowed, kinds, compute in families if allowed]

    def _labels(self, kind: str, channel: int) -> Iterable[object]:
        if kind in VIEWS:
            directions = range(self.bases[0].whiten.shape[-1])
            return (f"ahead{h}.{i}" for h, i in product(self.options.horizons, directions))
        if kind == "correlation":
            others = np.delete(np.arange(len(self.units)), channel)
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
        level, spread = np.array([batch.level, batch.spread])[..., None] / self.units[:, None, None]
        return [level, np.log(spread + 1e-12)]

    def target(self, batch: SeriesBatch) -> DecoderTarget:
        products, rows = self._moments(self.reservoir, batch, [1])
        own = self.decoded.coordinates(self.decoded.readouts(products, self.options.shrinkage))
        # Only the whitened basis is tame enough for single precision.
        precision = np.float64 if self.options.metric == "raw" else np.float32
        forms = self.decoded.forms(products).astype(precision)
        return DecoderTarget(forms.swapaxes(0, 1), own.swapaxes(0, 1), rows.T)

    def _view_moments(self, batch: SeriesBatch) -> list[NDArray]:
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


def _correlations(batch: SeriesBatch) -> Iterable:
    return [cross_correlations(batch)]


def _patterns(batch: SeriesBatch) -> Iterable:
    channels = zip(batch.y, batch.weights, strict=True)
    return [[ordinal_patterns(y, weights, batch.offsets) for y, weights in channels]]


def _profiles(name: str, batch: SeriesBatch) -> Iterable:
    return [profiles(batch, name)]


def _choose_timing(sample: Spans, options: MapOptions, always: bool) -> list[str]:
    if options.timing != "auto" or options.fold:
        return ["shape"] if options.timing == "aligned" else []
    within = np.cumsum(sample.lengths) * sample.values.shape[1] <= _TIMED_VALUES
    return find_timing(sample.take(slice(max(within.sum(), _TIMED_SERIES))), always)


def supported_lags(spans: Spans, options: MapOptions) -> int:
    """How many of the delayed inputs asked for these series can support."""
    shared = options.n_lags * _FULL_CHANNELS // spans.values.shape[1]
    return min(options.n_lags, shared, int(np.median(spans.lengths)) // _STEPS_PER_LAG)


def _choose_reservoir(
    sample: Spans, options: MapOptions, seed: int, n_jobs: int | None
) -> Reservoir:
    lags = supported_lags(sample, options)

    def make(coupling: float, gain: float) -> Reservoir:
        wiring = seed if options.reservoir == "random" else None
        return build(options.n_units, coupling, gain, options.bias, lags, wiring)

    given = options.coupling, options.input_scale
    if None not in given:
        return make(*given)
    few = sample.take(slice(_VALIDATED_SERIES))
    few = few._replace(lengths=np.minimum(few.lengths, options.washout + _VALIDATED_STEPS))
    batch = few.batch(options.scale != "raw")
    return make(*cross_validate(batch, make, given, options.washout, options.ridge, n_jobs))
