"""The format 1 features of one panel: running statistics and covariates, read at any origin."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from narrows.data import Panel, spans
from narrows.forecasting._arrays import Floats, Ints, Singles, kernel
from narrows.forecasting.distribution import SCORES, Marginals, widen
from narrows.forecasting.features import Inputs, PanelFeatures, Queries, context
from narrows.forecasting.format1 import _candidates, _encoder
from narrows.forecasting.format1._settings import Format1Settings
from narrows.forecasting.format1._statistics import (
    AGE,
    CENTRE,
    COUNT,
    SCALE,
    VALUE,
    RunningStatistics,
)
from narrows.forecasting.smoothing import smooth

_PAST_LAGS = 4
#: Scaled values are clipped here, far past ordinary data, to keep single precision finite.
LARGEST = 1e6


class Origins(NamedTuple):
    """The queries in a row, each moved back over blanks to the last value seen."""

    series: Ints
    rows: Ints
    leads: Ints


@dataclass(frozen=True)
class Format1Features(PanelFeatures):
    """A panel made ready for reading.

    Covariates lie on the rows of the statistics as first made; their copies share them.
    `moments` holds running sums of each future covariate c, of Δc Δy and of Δc².
    """

    builder: Format1Settings
    panel: Panel
    statistics: RunningStatistics
    future: Floats
    past: Floats
    static: Floats
    moments: Floats
    negatives: Ints

    @classmethod
    def of(cls, builder: Format1Settings, panel: Panel, h: int = 0, ahead: Any = None) -> Self:
        statistics = RunningStatistics.of(panel.values[:, 0], panel.offsets, builder.timescales, h)
        rows = spans(statistics.starts, panel.lengths)
        size = statistics.table.shape[1]
        future, past = (
            np.zeros((size, sum(c.width for c in part))) for part in (builder.future, builder.past)
        )
        future[rows] = context.encode(builder.future, panel.covariates, len(rows))
        past[rows] = context.encode(builder.past, panel.covariates, len(rows))
        if ahead:
            later = spans(statistics.starts + panel.lengths, np.full(len(panel), h))
            columns = {name: np.ravel(values) for name, values in ahead.items()}
            future[later] = context.encode(builder.future, columns, len(later))
        static = context.encode(builder.static, panel.static, len(panel))
        moments = _moments(statistics, future, builder)
        return cls(
            builder, panel, statistics, future, past, static, moments, _first_negative(panel)
        )

    @property
    def starts(self) -> Ints:
        return self.statistics.starts

    @property
    def firsts(self) -> Ints:
        return self.statistics.firsts

    def inputs(self, queries: Queries) -> Inputs:
        origins = self.locate(queries)
        windows = len(queries.groups)
        centre, scale = (part.reshape(windows, -1) for part in self.units(origins))
        side = self.decoder_inputs(origins).reshape(*scale.shape, -1)
        scale = scale * self.usable(origins).reshape(scale.shape)
        rest = np.zeros(windows, bool), np.zeros((*scale.shape, 2))
        return Inputs(*self.encoder_inputs(queries), side, centre, scale, *rest)

    def marginals(
        self,
        queries: Queries,
        inputs: Inputs,
        knots: Floats,
        zero: Floats,
        share: float,
        factors: Floats,
    ) -> Marginals:
        origins = self.locate(queries)
        scale = inputs.scale.reshape(-1, 1)
        # Blanks at the end of a series can put a target beyond the leads that were trained.
        knots = widen(knots, np.sqrt(np.maximum(origins.leads / self.builder.max_lead, 1))[:, None])
        shares = (scale > 0) * share
        knots = shares * (inputs.centre.reshape(-1, 1) + scale * knots)
        if (rest := shares[:, 0] < 1).any():
            knots[rest] += (1 - shares[rest]) * self.fallback(
                Origins(*(part[rest] for part in origins))
            )
        return Marginals.plain(widen(knots, np.where(scale > 0, factors, 1)), self.floors(origins))

    def extend(self, positions: Ints, values: Floats) -> None:
        self.statistics.extend(positions, values, self.builder.timescales)

    def fallback(self, origins: Origins) -> Floats:
        table = self.statistics.table
        means, deviations = smooth(
            table[VALUE],
            table[AGE] == 0,
            self.firsts[origins.series],
            origins.rows,
            origins.leads,
            self.builder.season,
            self.builder.max_lead,
        )
        return means[:, None] + deviations[:, None] * SCORES

    def copies(self, count: int) -> Self:
        return replace(self, statistics=self.statistics.copies(count))

    def locate(self, queries: Queries) -> Origins:
        series = queries.groups[:, None] * self.builder.members + queries.members
        positions = np.maximum(queries.ends[:, None] - queries.backs, -1)
        series, positions, leads = map(
            np.ravel, np.broadcast_arrays(series, positions, queries.leads)
        )
        rows = self.starts[series] + positions
        ages = self.statistics.table[AGE, rows].astype(np.int64)
        return Origins(series, rows - ages, leads + ages)

    def usable(self, origins: Origins) -> NDArray[np.bool_]:
        table = self.statistics.table
        rows = origins.rows
        return (table[SCALE, rows] > 0) & (table[COUNT, rows] >= self.builder.min_history)

    def units(self, origins: Origins) -> tuple[Floats, Floats]:
        return self.statistics.table[CENTRE, origins.rows], self.statistics.table[
            SCALE, origins.rows
        ]

    def floors(self, origins: Origins) -> Floats:
        series = origins.series % len(self.panel)
        positions = origins.rows - self.starts[origins.series]
        return np.where(positions < self.negatives[series], 0, -np.inf)

    def encoder_inputs(self, queries: Queries) -> tuple[Singles, NDArray[np.bool_]]:
        builder = self.builder
        statistics = self.statistics
        series = (queries.groups[:, None] * builder.members + np.arange(builder.members)).ravel()
        firsts = statistics.firsts[series]
        last = statistics.starts[series] + queries.ends.repeat(builder.members)
        # A window that serves one origin of one series ends at its last value, as the origin does.
        if builder.members == 1 and not np.any(queries.backs):
            last = last - statistics.table[AGE, last].astype(np.int64)
        rows = np.maximum(last[:, None] + np.arange(1 - builder.window, 1), firsts[:, None] - 1)
        count = len(_encoder.names(builder.lags, builder.members))
        x = _encoder.encoder_inputs(statistics.table, firsts, rows, builder.timescales, count)
        if builder.future or builder.past:
            shared = rows % len(self.future)
            x = np.concatenate([x, self.future[shared], self.past[shared]], -1, dtype=np.float32)
        seen = (statistics.table[AGE, rows] == 0) & (statistics.table[SCALE, rows] > 0)
        shape = (len(queries.groups), builder.members, builder.window, -1)
        x = x.reshape(shape).transpose(2, 0, 1, 3).reshape(builder.window, shape[0], -1)
        return np.clip(x, -LARGEST, LARGEST), seen.reshape(shape).any(axis=1).swapaxes(0, 1)

    def decoder_inputs(self, origins: Origins) -> Singles:
        """Candidates, effects and context, in that order, ending with the phases."""
        builder = self.builder
        statistics = self.statistics
        (series, rows, leads) = origins
        timescales = builder.timescales
        cut = _candidates.CANDIDATES * builder.lags
        own: NDArray = np.log(np.minimum(leads, timescales.max_lead))[:, None]
        if timescales.lags:
            own = _candidates.decoder_inputs(
                statistics.table, statistics.firsts[series], rows, leads, timescales
            )
        original = series % len(self.panel)
        positions = rows + leads - statistics.starts[series]
        parts: list[NDArray] = [
            own[:, :cut],
            *self._effects(origins),
            own[:, cut:],
            self.future[(rows + leads) % len(self.future)],
            self.static[original],
            context.phases(self.panel, builder.cycles, timescales.season, original, positions),
        ]
        side = np.concatenate(parts, axis=1, dtype=np.float32)
        return np.clip(side, -LARGEST, LARGEST, out=side)

    def _effects(self, origins: Origins) -> list[Floats]:
        """How each covariate differs from its past: as it is, and times the series' own slope."""
        if not (self.builder.future or self.builder.past):
            return []
        series = origins.series % len(self.panel)
        season = self.builder.season
        rows = origins.rows % len(self.future)
        start = self.firsts[series] - 1
        targets = rows + origins.leads
        before = self._before(series, rows)
        known = np.minimum(rows, self.starts[series] + self.panel.lengths[series] - 1)
        sums = self.moments[0, rows] - self.moments[0, before]
        products, squares = self.moments[1:, known] - self.moments[1:, self._before(series, known)]
        scale = self.statistics.table[SCALE, origins.rows, None]
        slope = products / (squares + 0.1) / np.where(scale > 0, scale, np.inf)
        cycle = np.maximum(rows - (-origins.leads) % season, start)
        bases = sums / np.maximum(rows - before, 1)[:, None], self.future[rows], self.future[cycle]
        changes = [self.future[targets] - base for base in bases]
        recent = [self.past[np.maximum(rows - lag, start)] for lag in range(_PAST_LAGS)]
        return [*changes, *(slope * change for change in changes), *recent]

    def _before(self, series: Ints, rows: Ints) -> Ints:
        """The row before the longest average that ends at each of `rows`."""
        return np.maximum(rows - self.builder.memory, self.firsts[series] - 1)


def effect_names(future: list[str], past: list[str]) -> list[str]:
    """The names of the effects, given those of the covariates' columns."""
    changes = [f"{name}.less_{base}" for base in ("mean", "last", "season") for name in future]
    recent = [f"{name}.lag_{lag}" for lag in range(_PAST_LAGS) for name in past]
    return [*changes, *(f"{change}.by_slope" for change in changes), *recent]


def _first_negative(panel: Panel) -> Ints:
    """The position of each series' first negative value; past any horizon, if it has none."""
    never = np.iinfo(np.int64).max
    rows = np.append(np.flatnonzero(panel.values[:, 0] < 0), never)
    first = rows[np.searchsorted(rows, panel.offsets[:-1])]
    return np.where(first < panel.offsets[1:], first - panel.offsets[:-1], never)


def _moments(statistics: RunningStatistics, future: Floats, builder: Format1Settings) -> Floats:
    moments = np.zeros((3, *future.shape))
    lag = builder.season
    if builder.future:
        rows = np.flatnonzero((statistics.table[COUNT] > lag) & (statistics.table[AGE] == 0))
        rows = rows[statistics.table[AGE, rows - lag] == 0]
        change = future[rows] - future[rows - lag]
        moments[0] = future
        moments[2, rows] = change**2
        y = statistics.table[VALUE, :, None]
        moments[1, rows] = change * (y[rows] - y[rows - lag])
        _accumulate(moments, statistics.starts)
    return moments


@kernel
def _accumulate(moments: Floats, starts: Ints) -> None:
    """Running sums that start afresh with each series, whose units may differ from the last's."""
    for i, start in enumerate(starts):
        stop = starts[i + 1] - 1 if i + 1 < len(starts) else moments.shape[1]
        for part in moments:
            for row in range(start, stop):
                for k in range(part.shape[1]):
                    part[row, k] += part[row - 1, k]
