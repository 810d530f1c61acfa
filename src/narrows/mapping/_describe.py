"""Everything that one pass through the reservoir says about a series."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from narrows.mapping._batch import VIEWS, Batch, Spans, cross_correlations
from narrows.mapping._compute import chunks, in_threads
from narrows.mapping._options import Options
from narrows.mapping._readouts import (
    Basis,
    add_ridge,
    cross_validate,
    error_forms,
    find_basis,
    solve,
)
from narrows.mapping._reservoir import Reservoir, build, moments
from narrows.mapping._resonators import resonance

T = TypeVar("T")

_CHUNK_VALUES = 2**16
_POOLED_SERIES = 512
_VALIDATED_SERIES, _VALIDATED_STEPS = 16, 5_000


@dataclass(frozen=True)
class Description:
    """A batch of series, described.

    Attributes
    ----------
    blocks
        Groups of features, each (series, features).
    common
        For each block, whether its features already share one unit.
    readouts : (series, channels, horizons, width)
        Those of the values.
    forms : (series, channels, directions + 1, directions + 1)
        Equation 6, as `error_forms` gives it; empty unless asked for.
    rows : (series, channels)
        The rows behind each form.
    """

    blocks: list[NDArray]
    common: list[bool]
    readouts: NDArray
    forms: NDArray
    rows: NDArray


@dataclass(frozen=True)
class Describer:
    """A reservoir, and for each view of the series the basis of its readouts.

    Attributes
    ----------
    units : (channels,)
        A typical standard deviation, against which levels are measured.
    """

    options: Options
    reservoir: Reservoir
    bases: list[Basis]
    units: NDArray

    @classmethod
    def fit(cls, sample: Spans, options: Options, seed: int, n_jobs: int | None) -> "Describer":
        """Choose the reservoir, and pool the moments of the first series of a shuffled sample."""
        reservoir = _choose_reservoir(sample, options, seed, n_jobs)
        self = cls(options, reservoir, [], np.ones(sample.values.shape[1]))
        sample = sample.take(slice(_POOLED_SERIES))

        def pool(batch: Batch) -> tuple[list[NDArray], NDArray]:
            return [products.sum(axis=1) for products, _ in self._moments(batch)], batch.spread

        sums, spreads = zip(*self.each(pool, sample, n_jobs, "Pooling"), strict=True)
        bases = [
            find_basis(sum(parts) / len(sample.starts), net.width, options.metric != "raw")
            for net, parts in zip(self.reservoirs, zip(*sums, strict=True), strict=True)
        ]
        units = np.median(np.hstack(spreads), axis=1)
        return replace(self, bases=bases, units=np.where(units > 0, units, 1))

    @cached_property
    def reservoirs(self) -> list[Reservoir]:
        """One for each view. Only the values, which get simulated, need the delayed inputs."""
        return [self.reservoir] + [self.reservoir._replace(lags=0)] * len(self.options.views)

    def each(
        self, work: Callable[[Batch], T], spans: Spans, n_jobs: int | None, title: str
    ) -> Iterator[T]:
        """Do `work` on usable spans, in order, in batches small enough to stay in cache."""
        costs = (spans.lengths + self.reservoir.width**2 // 8) * spans.values.shape[1]
        standardize = self.options.scale != "raw"
        return in_threads(
            lambda part: work(spans.take(part).batch(standardize)),
            chunks(costs, _CHUNK_VALUES),
            n_jobs,
            title,
        )

    def describe(self, batch: Batch, with_forms: bool = False) -> Description:
        blocks, readouts, forms = [], [], np.empty(0)
        for basis, (products, rows) in zip(self.bases, self._moments(batch), strict=True):
            priors, width = self.options.shrinkage * basis.pooled, basis.centre.shape[-1]
            w = np.stack([solve(p, width, q) for p, q in zip(products, priors, strict=True)])
            u = (w - basis.centre[:, None]).reshape(len(w), -1, width) @ basis.whiten
            blocks += list(u.reshape(*w.shape[:2], -1))
            readouts.append(w.swapaxes(0, 1))
            if with_forms and not forms.size:
                forms = np.stack(list(map(error_forms, products, basis.centre, basis.colour)), 1)
        others = self._other_blocks(batch)
        common = [True] * len(blocks) + [False] * len(others)
        return Description(blocks + others, common, readouts[0], forms, rows.T)

    def _moments(self, batch: Batch) -> Iterator[tuple[NDArray, NDArray]]:
        """For each view, moments (channels, series, size, size) and rows (channels, series)."""
        options, offsets = self.options, batch.offsets
        horizons = np.array(options.horizons, dtype=np.int64)
        for view, net in zip(("values", *options.views), self.reservoirs, strict=True):
            parts = []
            for y, trust in zip(batch.y, batch.trust, strict=True):
                y = VIEWS[view](y, offsets)
                parts.append(moments(net, y, trust, offsets, horizons, options.washout))
                add_ridge(*parts[-1], net.width, options.ridge)
            yield np.stack([part[0] for part in parts]), np.stack([part[1] for part in parts])

    def _other_blocks(self, batch: Batch) -> list[NDArray]:
        blocks: list[NDArray] = []
        if self.options.resonators:
            for y, trust in zip(batch.y, batch.trust, strict=True):
                blocks += resonance(y, trust, batch.offsets)
        if len(batch.y) > 1 and self.options.metric == "balanced":
            blocks.append(cross_correlations(batch))
        if self.options.scale == "compare":
            blocks += [batch.level.T / self.units, np.log(batch.spread.T / self.units + 1e-12)]
        return blocks


def _choose_reservoir(sample: Spans, options: Options, seed: int, n_jobs: int | None) -> Reservoir:
    def make(coupling: float, gain: float) -> Reservoir:
        wiring = seed if options.reservoir == "random" else None
        return build(options.n_units, coupling, gain, options.bias, options.n_lags, wiring)

    given = options.coupling, options.input_scale
    if None not in given:
        return make(*given)
    few = sample.take(slice(_VALIDATED_SERIES))
    few = few._replace(lengths=np.minimum(few.lengths, options.washout + _VALIDATED_STEPS))
    batch = few.batch(options.scale != "raw")
    return make(*cross_validate(batch, make, given, options.washout, options.ridge, n_jobs))
