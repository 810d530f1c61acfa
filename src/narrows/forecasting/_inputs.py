"""From a panel to the arrays that the network reads."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.data import Panel, spans
from narrows.forecasting import _candidates, _covariates, _readings
from narrows.forecasting._covariates import Coding
from narrows.forecasting._tape import (
    AGE,
    CENTRE,
    COUNT,
    SCALE,
    VALUE,
    Floats,
    Geometry,
    Ints,
    Singles,
    Tape,
    kernel,
)

# Scaled values are clipped here, far past ordinary data, to keep single precision finite.
LARGEST = 1e6
_PAST_LAGS = 4


@dataclass(frozen=True)
class Design:
    """What a model reads.

    Attributes
    ----------
    window
        Steps that the GRU runs over before each forecast.
    members
        Series in one window: 1, unless they are modelled jointly.
    least
        The fewest values from which the network forecasts.
    """

    geometry: Geometry
    window: int
    members: int
    least: int
    cycles: list[str]
    future: list[Coding]
    past: list[Coding]
    static: list[Coding]

    @property
    def waves(self) -> int:
        return 2 * sum(map(_covariates.harmonics, self.cycles))

    @property
    def readings(self) -> int:
        """How many of a step's features the encoder takes from each series."""
        count = _readings.INPUTS if self.members == 1 else _readings.FEW_INPUTS
        return count if self.geometry.lags else 1

    def widths(self) -> dict[str, Any]:
        """The sizes of the network's inputs."""
        future, past, static = (
            sum(coding.width for coding in part) for part in (self.future, self.past, self.static)
        )
        lags = self.geometry.lags
        return {
            "inputs": self.readings + future + past,
            "members": self.members,
            "candidates": _candidates.CANDIDATES * lags,
            "effects": 6 * future + _PAST_LAGS * past,
            "context": (_candidates.CONTEXT if lags else 1) + future + static + self.waves,
        }


class Queries(NamedTuple):
    """What to forecast. Series `group × members + member` is that member of a group.

    Attributes
    ----------
    groups, ends : (windows,)
        Each window's group of series, and its last position.
    backs, members, leads : (windows, queries), or broadcast to that
        How far before the window's end each forecast starts, of which member, and how far ahead.
    """

    groups: Ints
    ends: Ints
    backs: Any
    members: Any
    leads: Any


class Origins(NamedTuple):
    """The queries in a row, each moved back over blanks to the last value seen."""

    series: Ints
    rows: Ints
    leads: Ints


class Batch(NamedTuple):
    """The network's inputs. `slots` says which state, of steps × windows, each query reads."""

    x: Singles
    seen: NDArray[np.bool_]
    slots: NDArray[np.int32]
    members: NDArray[np.int32]
    side: Singles


@dataclass(frozen=True)
class Source:
    """A panel made ready for reading.

    Covariates lie on the rows of the tape as first made; copies of the tape share them.
    `moments` holds running sums of each future covariate c, of Δc Δy and of Δc².
    """

    design: Design
    panel: Panel
    tape: Tape
    future: Floats
    past: Floats
    static: Floats
    moments: Floats
    negatives: Ints

    @classmethod
    def of(cls, design: Design, panel: Panel, h: int = 0, ahead: Any = None) -> "Source":
        """Read `panel`, with room for `h` more steps, whose covariates are in `ahead`."""
        tape = Tape.of(panel.values[:, 0], panel.offsets, design.geometry, h)
        rows, size = spans(tape.starts, panel.lengths), tape.tracks.shape[1]
        future, past = (
            np.zeros((size, sum(c.width for c in part))) for part in (design.future, design.past)
        )
        future[rows] = _covariates.encode(design.future, panel.covariates, len(rows))
        past[rows] = _covariates.encode(design.past, panel.covariates, len(rows))
        if ahead:
            later = spans(tape.starts + panel.lengths, np.full(len(panel), h))
            columns = {name: np.ravel(values) for name, values in ahead.items()}
            future[later] = _covariates.encode(design.future, columns, len(later))
        static = _covariates.encode(design.static, panel.static, len(panel))
        moments = _moments(tape, future, design)
        return cls(design, panel, tape, future, past, static, moments, _first_negative(panel))

    def copies(self, count: int) -> "Source":
        return replace(self, tape=self.tape.copies(count))

    def locate(self, queries: Queries) -> Origins:
        series = queries.groups[:, None] * self.design.members + queries.members
        positions = np.maximum(queries.ends[:, None] - queries.backs, -1)
        series, positions, leads = map(
            np.ravel, np.broadcast_arrays(series, positions, queries.leads)
        )
        rows = self.tape.starts[series] + positions
        ages = self.tape.tracks[AGE, rows].astype(np.int64)
        return Origins(series, rows - ages, leads + ages)

    def usable(self, origins: Origins) -> NDArray[np.bool_]:
        """Whether each origin has the history that the network needs."""
        tracks, rows = self.tape.tracks, origins.rows
        return (tracks[SCALE, rows] > 0) & (tracks[COUNT, rows] >= self.design.least)

    def units(self, origins: Origins) -> tuple[Floats, Floats]:
        """The value that the network's 0 stands for, and the size of its 1."""
        return self.tape.tracks[CENTRE, origins.rows], self.tape.tracks[SCALE, origins.rows]

    def floors(self, origins: Origins) -> Floats:
        """0 where the series had never been negative, and otherwise minus infinity."""
        series = origins.series % len(self.panel)
        positions = origins.rows - self.tape.starts[origins.series]
        return np.where(positions < self.negatives[series], 0, -np.inf)

    def truth(self, origins: Origins) -> Floats:
        """The values forecast, NaN where blank. They must lie within their series."""
        rows, tracks = origins.rows + origins.leads, self.tape.tracks
        seen = (tracks[AGE, rows] == 0) & (rows >= self.tape.firsts[origins.series])
        return np.where(seen, tracks[VALUE, rows], np.nan)

    def batch(self, queries: Queries, origins: Origins) -> Batch:
        design, windows = self.design, len(queries.groups)
        x, seen = self.windows(queries)
        backs = np.broadcast_to(queries.backs, (windows, len(origins.rows) // windows))
        slots = (design.window - 1 - backs) * windows + np.arange(windows)[:, None]
        members = (origins.series % design.members).astype(np.int32)
        return Batch(x, seen, slots.ravel().astype(np.int32), members, self.side(origins))

    def windows(self, queries: Queries) -> tuple[Singles, NDArray[np.bool_]]:
        """x (steps, windows, members × inputs), and whether any member was seen at each step."""
        design, tape = self.design, self.tape
        series = (queries.groups[:, None] * design.members + np.arange(design.members)).ravel()
        firsts = tape.firsts[series]
        last = tape.starts[series] + queries.ends.repeat(design.members)
        # A window that serves one origin of one series ends at its last value, as the origin does.
        if design.members == 1 and not np.any(queries.backs):
            last = last - tape.tracks[AGE, last].astype(np.int64)
        rows = np.maximum(last[:, None] + np.arange(1 - design.window, 1), firsts[:, None] - 1)
        x = _readings.encoder_inputs(tape.tracks, firsts, rows, design.geometry, design.readings)
        if design.future or design.past:
            shared = rows % len(self.future)
            x = np.concatenate([x, self.future[shared], self.past[shared]], -1, dtype=np.float32)
        seen = (tape.tracks[AGE, rows] == 0) & (tape.tracks[SCALE, rows] > 0)
        shape = (len(queries.groups), design.members, design.window, -1)
        x = x.reshape(shape).transpose(2, 0, 1, 3).reshape(design.window, shape[0], -1)
        return np.clip(x, -LARGEST, LARGEST), seen.reshape(shape).any(axis=1).swapaxes(0, 1)

    def side(self, origins: Origins) -> Singles:
        """Candidates, effects and context, in that order, ending with the phases."""
        design, tape, (series, rows, leads) = self.design, self.tape, origins
        geometry, cut = design.geometry, _candidates.CANDIDATES * design.geometry.lags
        own: NDArray = np.log(np.minimum(leads, geometry.reach))[:, None]
        if geometry.lags:
            own = _candidates.decoder_inputs(
                tape.tracks, tape.firsts[series], rows, leads, geometry
            )
        original, positions = series % len(self.panel), rows + leads - tape.starts[series]
        parts: list[NDArray] = [
            own[:, :cut],
            *self._effects(origins),
            own[:, cut:],
            self.future[(rows + leads) % len(self.future)],
            self.static[original],
            _covariates.phases(self.panel, design.cycles, geometry.season, original, positions),
        ]
        side = np.concatenate(parts, axis=1, dtype=np.float32)
        return np.clip(side, -LARGEST, LARGEST, out=side)

    def _effects(self, origins: Origins) -> list[Floats]:
        """How each covariate differs from its past: as it is, and times the series' own slope."""
        if not (self.design.future or self.design.past):
            return []
        series, season = origins.series % len(self.panel), self.design.geometry.season
        rows, start = origins.rows % len(self.future), self.tape.firsts[series] - 1
        targets, before = rows + origins.leads, self._before(series, rows)
        known = np.minimum(rows, self.tape.starts[series] + self.panel.lengths[series] - 1)
        sums = self.moments[0, rows] - self.moments[0, before]
        products, squares = self.moments[1:, known] - self.moments[1:, self._before(series, known)]
        scale = self.tape.tracks[SCALE, origins.rows, None]
        slope = products / (squares + 0.1) / np.where(scale > 0, scale, np.inf)
        cycle = np.maximum(rows - (-origins.leads) % season, start)
        bases = sums / np.maximum(rows - before, 1)[:, None], self.future[rows], self.future[cycle]
        changes = [self.future[targets] - base for base in bases]
        recent = [self.past[np.maximum(rows - lag, start)] for lag in range(_PAST_LAGS)]
        return [*changes, *(slope * change for change in changes), *recent]

    def _before(self, series: Ints, rows: Ints) -> Ints:
        """The row before the longest average that ends at each of `rows`."""
        return np.maximum(rows - self.design.geometry.memory, self.tape.firsts[series] - 1)


def _first_negative(panel: Panel) -> Ints:
    """The position of each series' first negative value; past any horizon, if it has none."""
    never = np.iinfo(np.int64).max
    rows = np.append(np.flatnonzero(panel.values[:, 0] < 0), never)
    first = rows[np.searchsorted(rows, panel.offsets[:-1])]
    return np.where(first < panel.offsets[1:], first - panel.offsets[:-1], never)


def _moments(tape: Tape, future: Floats, design: Design) -> Floats:
    moments, lag = np.zeros((3, *future.shape)), design.geometry.season
    if design.future:
        rows = np.flatnonzero((tape.tracks[COUNT] > lag) & (tape.tracks[AGE] == 0))
        rows = rows[tape.tracks[AGE, rows - lag] == 0]
        change = future[rows] - future[rows - lag]
        moments[0], moments[2, rows] = future, change**2
        y = tape.tracks[VALUE, :, None]
        moments[1, rows] = change * (y[rows] - y[rows - lag])
        _accumulate(moments, tape.starts)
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
