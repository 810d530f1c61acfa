"""Everything that the reservoir says about a series."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from narrows.compute import chunks, in_threads
from narrows.mapping._batch import Batch, Spans
from narrows.mapping._options import Options
from narrows.mapping._readouts import Basis, cross_validate, find_basis, ridged_moments
from narrows.mapping._reservoir import Reservoir, build
from narrows.mapping._resonators import resonance
from narrows.mapping._views import VIEWS, cross_correlations

T = TypeVar("T")

_CHUNK_VALUES = 2**17
_POOLED_SERIES = 256
_VALIDATED_SERIES, _VALIDATED_STEPS = 16, 5_000
# A delayed input is granted for every so many steps of the median series.
_STEPS_PER_LAG = 8
# Past this many channels they share the delayed inputs, whose cost in memory is a square.
_FULL_CHANNELS = 8


class Target(NamedTuple):
    """What the decoder is judged on.

    Attributes
    ----------
    forms : (series, channels, directions + 1, directions + 1)
        Equation 6, as `Basis.forms` gives it.
    own : (series, channels, directions)
        Each series' own readout.
    rows : (series, channels)
        The rows behind each form.
    """

    forms: NDArray
    own: NDArray
    rows: NDArray


@dataclass(frozen=True)
class Describer:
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
    """

    options: Options
    reservoir: Reservoir
    decoded: Basis
    bases: list[Basis]
    units: NDArray

    @classmethod
    def fit(cls, sample: Spans, options: Options, seed: int, n_jobs: int | None) -> "Describer":
        """Choose the reservoir, and pool the moments of the first series of a shuffled sample."""
        reservoir = _choose_reservoir(sample, options, seed, n_jobs)
        self = cls(options, reservoir, Basis(*np.empty((4, 0))), [], np.empty(0))
        sample = sample.take(slice(_POOLED_SERIES))

        def pool(batch: Batch) -> tuple[list[NDArray], NDArray]:
            every = [self._moments(self.reservoir, batch, [1])[0], *self._view_moments(batch)]
            return [products.sum(axis=1) / len(sample.starts) for products in every], batch.spread

        totals, spreads = [np.zeros(())] * (2 + len(options.views)), []
        for shares, spread in self.each(pool, sample, n_jobs, "Pooling"):
            totals = [total + share for total, share in zip(totals, shares, strict=True)]
            spreads.append(spread)
        pooled, *others = totals
        whitened, units = options.metric != "raw", np.median(np.hstack(spreads), axis=1)
        return replace(
            self,
            decoded=find_basis(pooled, reservoir.width, whitened),
            bases=[find_basis(mean, options.n_units + 1, whitened) for mean in others],
            units=np.where(units > 0, units, 1),
        )

    def each(
        self,
        work: Callable[[Batch], T],
        spans: Spans,
        n_jobs: int | None,
        title: str,
        meanwhile: Callable[[], object] | None = None,
    ) -> Iterator[T]:
        """Do `work` on usable spans, in order, in batches small enough to stay in cache."""
        costs = (spans.lengths + self.options.n_units**2 // 8 + 64) * spans.values.shape[1]
        standardize = self.options.scale != "raw"
        return in_threads(
            lambda part: work(spans.take(part).batch(standardize)),
            chunks(costs, _CHUNK_VALUES) if len(costs) else [],
            n_jobs,
            title,
            meanwhile,
        )

    def readouts(self, batch: Batch) -> Iterator[NDArray]:
        """For each view, equation 4: (channels, series, horizons, width)."""
        for basis, products in zip(self.bases, self._view_moments(batch), strict=True):
            yield basis.readouts(products, self.options.shrinkage)

    def blocks(self, batch: Batch) -> list[NDArray]:
        """Groups of features, each (series, features). The first `n_whitened` are readouts."""
        blocks: list[NDArray] = []
        for basis, readouts in zip(self.bases, self.readouts(batch), strict=True):
            blocks += list(basis.coordinates(readouts))
        if self.options.resonators:
            for y, trust in zip(batch.y, batch.trust, strict=True):
                blocks += resonance(y, trust, batch.offsets)
        if len(batch.y) > 1 and self.options.metric == "balanced":
            blocks += cross_correlations(batch)
        if self.options.scale == "compare":
            level, spread = np.array([batch.level, batch.spread]) / self.units[:, None]
            blocks += [row[:, None] for row in (*level, *np.log(spread + 1e-12))]
        return blocks

    @property
    def n_whitened(self) -> int:
        return len(self.bases) * len(self.units)

    def target(self, batch: Batch) -> Target:
        products, rows = self._moments(self.reservoir, batch, [1])
        own = self.decoded.coordinates(self.decoded.readouts(products, self.options.shrinkage))
        # Only the whitened basis is tame enough for single precision.
        precision = np.float64 if self.options.metric == "raw" else np.float32
        forms = self.decoded.forms(products).astype(precision)
        return Target(forms.swapaxes(0, 1), own.swapaxes(0, 1), rows.T)

    def _view_moments(self, batch: Batch) -> list[NDArray]:
        views = [VIEWS[name] for name in ("values", *self.options.views)]
        lanes = batch._replace(
            y=np.stack([view(y, batch.offsets) for view in views for y in batch.y])
        )
        products, _ = self._moments(self.reservoir._replace(lags=0), lanes, self.options.horizons)
        return np.split(products, len(views))

    def _moments(
        self, net: Reservoir, batch: Batch, horizons: Sequence[int]
    ) -> tuple[NDArray, NDArray]:
        return ridged_moments(net, batch, horizons, self.options.washout, self.options.ridge)


def granted_lags(spans: Spans, options: Options) -> int:
    """How many of the delayed inputs asked for these series can support."""
    shared = options.n_lags * _FULL_CHANNELS // spans.values.shape[1]
    return min(options.n_lags, shared, int(np.median(spans.lengths)) // _STEPS_PER_LAG)


def _choose_reservoir(sample: Spans, options: Options, seed: int, n_jobs: int | None) -> Reservoir:
    lags = granted_lags(sample, options)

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
