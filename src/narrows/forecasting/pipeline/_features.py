"""The default features of one panel: its effects taken out, its series described, and back."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from narrows.compute import chunks
from narrows.data import Panel, offsets_of, owners, spans
from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting.candidates import ERROR, SmoothedSeries, describe
from narrows.forecasting.constraints import Support, limited, size_limits, without_rare_negatives
from narrows.forecasting.distribution import (
    MEDIAN,
    Marginals,
    multiplied,
    no_more_persistent,
    widen,
)
from narrows.forecasting.effects import Effects, local_ticks
from narrows.forecasting.features import Inputs, PanelFeatures, Queries, context
from narrows.forecasting.pipeline._settings import HARMONICS, EnsembleSettings

# The rows of history that are smoothed at once. Each takes about two kilobytes.
_ROWS = 8_000
# A value that effects have cut to under this share, as by a closure, says nothing of the rest.
_LEAST_FACTOR = 0.12
# The width from the 10% to the 90% point, in standard deviations.
_WIDTH = 2.56
_PERSISTENCE_STEPS = 512
# Static columns start with no weight, and are magnified so that they gain it in a few steps.
_STATIC_GAIN = 6
# A normal error's standard deviation over its mean size, and the most of those that one counts as.
_DEVIATION, _LARGEST_ERROR = 1.25, 4


class _ErrorTrack(NamedTuple):
    """The smoothers' one-step errors in the histories of some series, end to end."""

    series: Ints
    lengths: Ints
    errors: Floats

    @classmethod
    def of(cls, series: Ints, history: SmoothedSeries) -> Self:
        return cls(series, history.origins + 1, history.tracks[:, ERROR].astype(np.float64))


@dataclass(frozen=True)
class EnsembleFeatures(PanelFeatures):
    """A panel made ready for reading. Its steps, past and future, are numbered end to end.

    Attributes
    ----------
    starts : (series + 1,)
        The number of each series' first step.
    base
        The values less their effects, on the local clock: each series starts at `heads`.
    rows : (steps,)
        Each step's place in `base`.
    """

    builder: EnsembleSettings
    panel: Panel
    effects: Effects
    support: Support
    starts: Ints
    base: Floats
    heads: Ints
    rows: Ints

    @classmethod
    def of(cls, builder: EnsembleSettings, panel: Panel, h: int, ahead: Any) -> Self:
        y = without_rare_negatives(panel.values[:, 0], panel.offsets)
        effects = builder.effects.estimate(panel.with_values(y[:, None]), h, ahead)
        starts = offsets_of(panel.lengths + h)
        series, past = owners(starts), spans(starts[:-1], panel.lengths)
        positions, adjusted = np.arange(len(series)) - starts[series], y
        if effects.parts.size:
            total, ratio = effects.parts[past].sum(axis=1), effects.ratio[series[past]]
            factors = np.exp(total * ratio)
            adjusted = np.where(factors < _LEAST_FACTOR, np.nan, y / factors - total * ~ratio)
        if builder.local_clock:
            ticks = local_ticks(panel, series, positions)
            positions = np.maximum(ticks - ticks[starts[series]], 0)
        lengths = np.zeros(len(panel), np.int64)
        np.maximum.at(lengths, series, positions + 1)
        heads = offsets_of(lengths)
        base, rows = np.full(heads[-1], np.nan), heads[series] + positions
        # Where the clock goes back, the first of an hour's two values is kept.
        firsts = np.unique(rows[past], return_index=True)[1] if builder.local_clock else slice(None)
        base[rows[past][firsts]] = adjusted[firsts]
        return cls(builder, panel, effects, Support.of(y, panel.offsets), starts, base, heads, rows)

    def inputs(self, queries: Queries) -> Inputs:
        builder, groups = self.builder, queries.groups
        series, positions = queries.targets(1)
        origins = self._last_seen(groups, queries.ends)
        leads = np.maximum(self.rows[self.starts[series] + positions] - origins[:, None], 1)
        columns, steps = builder.columns, (builder.window, len(groups))
        found = Inputs(
            np.zeros((*steps, len(columns.encoder)), np.float32),
            np.zeros((*steps, 1), bool),
            np.zeros((*leads.shape, len(columns.side)), np.float32),
            np.zeros(leads.shape),
            np.zeros(leads.shape),
            np.zeros(len(groups), bool),
            np.zeros((*leads.shape, 2)),
        )
        own = np.flatnonzero(np.isin(columns.side, builder.pretrained_columns))
        tracks, at_ends = [], np.array_equal(origins, self._ends)
        for windows, history in self._histories(groups, origins):
            if at_ends:
                tracks.append(_ErrorTrack.of(windows, history))
            part = describe(history, leads[windows], builder.window, builder.first_sale)
            found.x[:, windows], found.seen[:, windows] = part.x, part.seen
            side = np.zeros((len(windows), *found.side.shape[1:]), np.float32)
            side[..., own] = part.side
            found.side[windows], found.seasons[windows] = side, part.seasons
            found.centre[windows], found.scale[windows] = part.centre, part.scale
            found.hurdle[windows] = part.hurdle
        if at_ends:  # Paths need these, and to smooth the series again would double their cost.
            vars(self)["_error_tracks"] = tracks
        if extra := self._adapted_inputs(queries):
            found.side[..., np.setdiff1d(np.arange(len(columns.side)), own)] = np.concatenate(
                extra, -1
            )
        return found

    def truth(self, queries: Queries) -> Floats:
        series, positions = queries.targets(1)
        return self.base[self.rows[self.starts[series] + positions]]

    def marginals(
        self,
        queries: Queries,
        inputs: Inputs,
        knots: Floats,
        zero: Floats,
        share: float,
        factors: Floats,
    ) -> Marginals:
        series, positions = (part.ravel() for part in queries.targets(1))
        if self.builder.window > 1:  # One value shows no trend, whatever series usually do.
            lone = (inputs.seen.sum(axis=0) == 1).repeat(inputs.scale.shape[1])
            knots = knots - (lone * knots[:, MEDIAN])[:, None]
        knots = inputs.centre.reshape(-1, 1) + inputs.scale.reshape(-1, 1) * widen(knots, factors)
        zero = zero * (inputs.hurdle[:, None] & (inputs.scale > 0)).ravel()
        if (windows := np.flatnonzero(inputs.hurdle)).size:
            groups, count = queries.groups[windows], inputs.scale.shape[1]
            origins = self._last_seen(groups, queries.ends[windows])
            limits = size_limits(self.base, self._sales, self.heads[groups], origins)
            own = inputs.hurdle.repeat(count)
            knots[own] = limited(knots[own], zero[own], limits.repeat(count, axis=0))
        floor, ceiling = self.support.floor[series], self.support.ceiling[series]
        if (new := ~inputs.seen[-1].repeat(inputs.scale.shape[1])).any():
            knots[new], zero[new], floor[new] = self.builder.newcomers.forecast(
                self.panel, series[new], positions[new]
            )
        if self.effects.parts.size:
            steps, ratio = self.starts[series] + positions, self.effects.ratio[series]
            knots, zero = _with_effects(
                knots,
                zero,
                self.effects.parts[steps].sum(axis=1),
                self.effects.variances[steps],
                ratio,
            )
        return Marginals(knots, zero, floor, ceiling, self.support.whole[series])

    def without_effects(self) -> Self:
        return replace(self, effects=self.effects._replace(parts=self.effects.parts[:, :0]))

    def past_errors(self, count: int) -> Floats:
        return self._latest(self.errors, count, 0)

    def limit_copulas(self, copulas: Floats) -> Floats:
        count = max(_PERSISTENCE_STEPS, 4 * self.builder.season)
        return no_more_persistent(
            copulas, self._latest(self.base, count, np.nan)[:, ::-1], self.builder.season
        )

    def _latest(self, track: Floats, count: int, blank: float) -> Floats:
        """The last `count` steps (series, count) of a track on the rows of `base`, latest first."""
        steps = self.starts[:-1, None] + self.panel.lengths[:, None] - 1 - np.arange(count)
        known = steps >= self.starts[:-1, None]
        return np.where(known, track[self.rows[steps * known]], blank)

    @cached_property
    def errors(self) -> Floats:
        """The smoothers' one-step error at each row of `base`, over its usual size; else 0."""
        errors = np.zeros(len(self.base))
        for series, lengths, track in self._error_tracks:
            firsts, positions = offsets_of(lengths)[:-1], spans(0 * lengths, lengths)
            # The smoothers are still settling until their season has come round.
            track = track * (
                positions > np.minimum(self.builder.season, lengths // 3).repeat(lengths)
            )
            counts = np.maximum(np.add.reduceat(track != 0, firsts), 1)
            deviations = _DEVIATION * np.add.reduceat(abs(track), firsts) / counts + 1e-300
            rows = spans(self._ends[series] + 1 - lengths, lengths)
            errors[rows] = track / deviations.repeat(lengths)
        return errors.clip(-_LARGEST_ERROR, _LARGEST_ERROR)

    @cached_property
    def _error_tracks(self) -> list[_ErrorTrack]:
        histories = self._histories(np.arange(len(self.panel)), self._ends)
        return [_ErrorTrack.of(*found) for found in histories]

    @cached_property
    def _ends(self) -> Ints:
        return self._last_seen(np.arange(len(self.panel)), self.panel.lengths - 1)

    @cached_property
    def _seen(self) -> Ints:
        return np.concatenate([[-1], np.flatnonzero(~np.isnan(self.base)), [len(self.base)]])

    @cached_property
    def _sales(self) -> Ints:
        return np.flatnonzero(self.base > 0)

    def _last_seen(self, series: Ints, positions: Ints) -> Ints:
        """The row of `base` that holds the last value up to each position; −1 if there is none."""
        rows = np.append(self.rows, -1)[
            np.where(positions < 0, -1, self.starts[series] + positions)
        ]
        found = self._seen[np.searchsorted(self._seen, rows, side="right") - 1]
        return np.where(found >= self.heads[series], found, -1)

    def _histories(self, series: Ints, origins: Ints) -> Iterator[tuple[Ints, SmoothedSeries]]:
        """Yield windows, and the history that they read. Near origins share one run of it."""
        builder, lookback = self.builder, self.builder.lookback
        order = np.argsort(origins, kind="stable")[np.count_nonzero(origins < 0) :]
        if not len(order):
            return
        series, origins = series[order], origins[order]
        stretches = (origins - self.heads[series]) // max(2 * lookback, _ROWS)
        breaks = (np.diff(series) != 0) | (np.diff(stretches) != 0) | (np.diff(origins) > lookback)
        edges = np.concatenate([[0], 1 + np.flatnonzero(breaks), [len(order)]])
        starts = np.maximum(origins[edges[:-1]] + 1 - lookback, self.heads[series[edges[:-1]]])
        starts = self._seen[np.searchsorted(self._seen, starts)]
        lengths, counts = origins[edges[1:] - 1] + 1 - starts, np.diff(edges)
        for part in chunks(lengths + 8 * counts, _ROWS):
            windows, offsets = slice(edges[part.start], edges[part.stop]), offsets_of(lengths[part])
            rows = origins[windows] + (offsets[:-1] - starts[part]).repeat(counts[part])
            values = self.base[spans(starts[part], lengths[part])]
            yield (
                order[windows],
                SmoothedSeries.of(values, offsets, rows, builder.season, builder.long_season),
            )

    def _adapted_inputs(self, queries: Queries) -> list[NDArray]:
        """The inputs that only a user's data can give a meaning: other series, statics, phases."""
        builder, (series, positions) = self.builder, queries.targets(1)
        parts: list[NDArray] = []
        if builder.leaders is not None:
            parts.append(builder.leaders.inputs(self._lined_up_errors, queries))
        if builder.static:
            static = context.encode(builder.static, self.panel.static, len(self.panel))
            parts.append(_STATIC_GAIN * static[series].clip(-5, 5))
        if builder.cycles:
            waves = context.phases(
                self.panel, builder.cycles, builder.season, series.ravel(), positions.ravel()
            )
            parts.append(waves.reshape(*series.shape, -1))
        if builder.wave_names:
            turns = (
                (self.panel.ticks[series] + positions)[..., None] / builder.long_season * HARMONICS
            )
            parts += [wave(2 * np.pi * turns) * self.panel.named for wave in (np.sin, np.cos)]
        return parts

    @cached_property
    def _lined_up_errors(self) -> Floats:
        return self.past_errors(self.panel.lengths.max())[:, ::-1]


def _with_effects(
    knots: Floats, zero: Floats, effects: Floats, variances: Floats, ratio: NDArray[np.bool_]
) -> tuple[Floats, Floats]:
    """Forecasts of the base, with effects that are added, or that multiply by their exponential."""
    doubt = variances * np.where(ratio, knots[:, MEDIAN] ** 2, 1)
    spread = ((knots[:, -3] - knots[:, 2]) / _WIDTH) ** 2
    knots = widen(knots, np.sqrt(1 + doubt / np.where(spread > 0, spread, np.inf))[:, None])
    knots, zero = multiplied(knots, zero, np.exp(effects * ratio))
    return knots + (effects * ~ratio)[:, None], zero
