"""Windows of x_t and their targets y_t, and the way back from the decoder to the data's units."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from narrows.data import Panel, spans
from narrows.forecasting._arrays import Floats, Ints, Singles
from narrows.forecasting.distribution import SCORES, Marginals, widen
from narrows.forecasting.features import Inputs, PanelFeatures, Queries, context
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


@dataclass(frozen=True)
class PaperFeatures(PanelFeatures):
    """A panel made ready for reading.

    Attributes
    ----------
    future, past : (rows, columns)
        Covariates, on the rows of the `track` as first made. Its copies share them.
    static : (series, columns)
    """

    builder: PaperSettings
    panel: Panel
    track: Track
    future: Floats
    past: Floats
    static: Floats

    @classmethod
    def of(cls, builder: PaperSettings, panel: Panel, h: int, ahead: Any) -> Self:
        track = Track.of(builder, panel, h)
        rows = spans(track.starts, panel.lengths)

        def on_rows(codings: list[context.Coding]) -> Floats:
            table = np.zeros((len(track.y), sum(coding.width for coding in codings)))
            table[rows] = context.encode(codings, panel.covariates, len(rows))
            return table

        future = on_rows(builder.future)
        if ahead:
            later = spans(track.starts + panel.lengths, np.full(len(panel), h))
            columns = {name: np.ravel(values) for name, values in ahead.items()}
            future[later] = context.encode(builder.future, columns, len(later))
        static = context.encode(builder.static, panel.static, len(panel))
        return cls(builder, panel, track, future, on_rows(builder.past), static)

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
        # Blanks at the end of a series can put a target beyond the leads that were trained.
        beyond = np.maximum(origins.leads / self.builder.max_lead, 1)
        knots = widen(knots, factors * np.sqrt(beyond)[:, None])
        knots = inputs.centre.reshape(-1, 1) + inputs.scale.reshape(-1, 1) * knots
        simple = (inputs.scale.ravel() == 0) | (share == 0)
        if simple.any():
            knots[simple] = self._simple_knots(_Origins(*(part[simple] for part in origins)))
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
        # A window that serves one origin of one series ends at its last value, as the origin does.
        if builder.members == 1 and not np.any(queries.backs):
            ends = ends - self.track.ages[ends]
        # These have the shape (steps, windows, members). Before a series, they are its blank row.
        rows = np.maximum(ends + np.arange(1 - builder.window, 1)[:, None, None], starts - 1)
        x = self.track.x[rows][..., None]
        if builder.future or builder.past:
            shared = rows % len(self.future)
            x = np.concatenate([x, self.future[shared], self.past[shared]], axis=-1)
        seen = (self.track.scale[rows] > 0).any(axis=-1, keepdims=True)
        return _singles(x).reshape(*rows.shape[:2], -1), seen

    def _side(self, origins: _Origins) -> Singles:
        """What the decoder knows (windows, queries, columns) of each target."""
        log_leads = np.log(np.minimum(origins.leads, self.builder.max_lead))[..., None]
        future = self.future[(origins.rows + origins.leads) % len(self.future)]
        static = self.static[origins.series % len(self.panel)]
        return _singles(np.concatenate([log_leads, future, static], axis=-1))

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


def _singles(inputs: Floats) -> Singles:
    return inputs.clip(-_LARGEST_INPUT, _LARGEST_INPUT).astype(np.float32)
