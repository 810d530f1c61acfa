"""Windows of x_t and their targets y_t, and the way back from the decoder to the data's units."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from narrows.data import Panel
from narrows.forecasting._arrays import Floats, Ints, Singles
from narrows.forecasting.distribution import MEDIAN, SCORES, Marginals, widen
from narrows.forecasting.features import Inputs, PanelFeatures, Queries, context
from narrows.forecasting.paper._covariates import Covariates
from narrows.forecasting.paper._drift import gained_variance
from narrows.forecasting.paper._settings import PaperSettings
from narrows.forecasting.paper._track import Track
from narrows.forecasting.smoothing import smooth

# Inputs are clipped here, far past ordinary data, to keep single precision finite.
_LARGEST_INPUT = 1e6


class _Origins(NamedTuple):
    """For each of (windows, queries): its series, the row of its last value, and the lead."""

    series: Ints
    rows: Ints
    leads: Ints

    def take(self, chosen: NDArray[np.bool_]) -> Self:
        return type(self)(*(part[chosen] for part in self))


@dataclass(frozen=True)
class PaperFeatures(PanelFeatures):
    """A panel made ready for reading.

    Attributes
    ----------
    static : (series, columns)
    """

    builder: PaperSettings
    panel: Panel
    track: Track
    future: Covariates
    past: Covariates
    static: Floats

    @classmethod
    def of(cls, builder: PaperSettings, panel: Panel, h: int, ahead: Any) -> Self:
        track = Track.of(builder, panel, h)
        future = Covariates.of(builder, builder.future, panel, track, h, ahead)
        past = Covariates.of(builder, builder.past, panel, track, h, None)
        static = context.encode(builder.static, panel.static, len(panel))
        return cls(builder, panel, track, future, past, static)

    def inputs(self, queries: Queries) -> Inputs:
        origins = self._origins(queries)
        x, seen = self._windows(queries)
        long_enough = self.track.counts[origins.rows] >= self.builder.min_history
        return Inputs(
            x=x,
            seen=seen,
            side=self._side(origins),
            centre=self.track.centre[origins.rows],
            scale=np.where(long_enough, self.track.scale[origins.rows], 0),
            hurdle=np.zeros(len(queries.groups), bool),
            seasons=np.zeros((*origins.rows.shape, 2)),
        )

    def truth(self, queries: Queries) -> Floats:
        origins = self._origins(queries)
        rows = origins.rows + origins.leads
        return np.where(self.track.seen[rows], self.track.y[rows], np.nan)

    def marginals(
        self,
        queries: Queries,
        inputs: Inputs,
        knots: Floats,
        zero: Floats,
        share: float,
        factors: Floats,
    ) -> Marginals:
        origins = _Origins(*(part.ravel() for part in self._origins(queries)))
        knots = inputs.scale.reshape(-1, 1) * widen(knots, factors)
        if self.builder.has_covariates:
            # An effect is learned in units of the scale, which few values give only roughly.
            counts = np.maximum(self.track.counts[origins.rows], 1)
            knots = _with_error(knots, abs(knots[:, MEDIAN]) / np.sqrt(2 * counts))
        knots = knots + inputs.centre.reshape(-1, 1)
        simple = (inputs.scale.ravel() == 0) | (share == 0)
        beyond = (origins.leads > self.builder.max_lead) & ~simple
        if beyond.any():
            knots[beyond] = _with_error(knots[beyond], self._drift(origins.take(beyond)))
        if simple.any():
            knots[simple] = self._simple_knots(origins.take(simple))
        return Marginals.plain(knots, np.where(self.track.negative[origins.rows], -np.inf, 0))

    def copies(self, count: int) -> Self:
        return replace(self, track=self.track.copies(count))

    def extend(self, positions: Ints, values: Floats) -> None:
        for step, column in enumerate(values.T):
            self.track.append(positions + step, column, self.builder.gain)

    def _origins(self, queries: Queries) -> _Origins:
        """Where each forecast starts, which is moved back over blanks to the last value."""
        series = queries.groups[:, None] * self.builder.members + queries.members
        positions = np.maximum(queries.ends[:, None] - queries.backs, -1)
        rows = self.track.starts[series] + positions
        ages = self.track.ages[rows]
        return _Origins(*np.broadcast_arrays(series, rows - ages, queries.leads + ages))

    def _windows(self, queries: Queries) -> tuple[Singles, NDArray[np.bool_]]:
        """x_t (steps, windows, members × inputs), and whether each step has a value to read."""
        builder = self.builder
        series = queries.groups[:, None] * builder.members + np.arange(builder.members)
        starts = self.track.starts[series]
        ends = starts + queries.ends[:, None]
        # A window that serves one origin ends at its last value, as the origin does.
        if not np.any(queries.backs):
            ends = ends - self.track.ages[ends].min(axis=1, keepdims=True)
        # These have the shape (steps, windows, members). Before a series, they are its blank row.
        rows = np.maximum(ends + np.arange(1 - builder.window, 1)[:, None, None], starts - 1)
        x = self.track.x[rows][..., None]
        if builder.has_covariates:
            shared = rows % len(self.future.values)
            tables = (self.future.values, self.future.errors, self.past.values, self.past.errors)
            x = np.concatenate([x, *(table[shared] for table in tables)], axis=-1)
        seen = (self.track.scale[rows] > 0).any(axis=-1, keepdims=True)
        return _singles(x).reshape(*rows.shape[:2], -1), seen

    def _side(self, origins: _Origins) -> Singles:
        """What the decoder knows (windows, queries, columns) of each target."""
        log_leads = np.log(np.minimum(origins.leads, self.builder.max_lead))[..., None]
        shared = origins.rows % len(self.future.values)
        future = self.future.values[(shared + origins.leads) % len(self.future.values)]
        static = self.static[origins.series % len(self.panel)]
        seasonal = [self._season_ago(origins)[..., None]] if self.builder.season > 1 else []
        blocks = [*seasonal, log_leads, future, future - self.future.levels[shared], static]
        return _singles(np.concatenate(blocks, axis=-1))

    def _season_ago(self, origins: _Origins) -> Floats:
        """The latest value at each target's phase of the season, in the network's units."""
        track = self.track
        rows = origins.rows - (-origins.leads % self.builder.season)
        rows = np.minimum(np.maximum(rows, track.firsts[origins.series]), origins.rows)
        scale = track.scale[origins.rows]
        return (track.y[rows] - track.centre[origins.rows]) / np.where(scale > 0, scale, np.inf)

    def _drift(self, origins: _Origins) -> Floats:
        """The standard deviation of what a series strays by, past the furthest trained lead."""
        track = self.track
        firsts = track.firsts[origins.series]
        trained = self.builder.max_lead
        return np.sqrt(
            gained_variance(track.y, track.seen, firsts, origins.rows, origins.leads, trained)
        )

    def _simple_knots(self, origins: _Origins) -> Floats:
        track = self.track
        means, deviations = smooth(
            track.y,
            track.seen,
            track.firsts[origins.series],
            origins.rows,
            origins.leads,
            self.builder.season,
            self.builder.max_lead,
        )
        return means[:, None] + deviations[:, None] * SCORES


def _with_error(knots: Floats, deviations: Floats) -> Floats:
    """`knots` (queries, 11), widened by an independent normal error of these `deviations`."""
    medians = knots[:, MEDIAN, None]
    return medians + np.sign(SCORES) * np.hypot(knots - medians, deviations[:, None] * SCORES)


def _singles(inputs: Floats) -> Singles:
    return inputs.clip(-_LARGEST_INPUT, _LARGEST_INPUT).astype(np.float32)
