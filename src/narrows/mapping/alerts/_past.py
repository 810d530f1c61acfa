"""Judging new data under a fitted id against what was fitted under that id."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.data import Panel, hash_ids
from narrows.mapping.analysis import SIZE_QUANTILE, limit_factor
from narrows.mapping.measures import Catalog, Comparison, Measurements, measure, quantiles
from narrows.mapping.model import MapModel
from narrows.mapping.points import Placement, PointIndex
from narrows.mapping.series import Spans

# The name under which the drift of encodings is kept, beside those of the measures.
_ENCODING = "encoding"
# Drift is measured between the halves of this many series, or of about this many values,
_HALVED_SERIES, _HALVED_VALUES = 300, 150_000
# but needs this many series, as does a batch that is to show its own drift.
_FEWEST = 10
# Faulty series would inflate it. So it is at most this many times the move that most stay within.
_PER_MOST, _MOST = 2.5, 0.7
# A change takes this factor, or for a level a shift of this many amplitudes if that is less.
_LEAST_FACTOR, _LEAST_SHIFT = 2.0, 3.0
# Real changes have a longer tail than real sizes, so their limit is this much wider.
_LONG_TAIL = 1.5
# An encoding has changed if it has moved this many times as far as `SIZE_QUANTILE` of halves do.
_ENCODING_REACH = 1.6
# `SIZE_QUANTILE` of a normal variable's size, over the lower quartile of its differences' size.
_PER_QUARTILE = 3.65
# With fewer fitted ids than this in the new data, it cannot show whether they were reused.
_FEWEST_TO_TELL = 5
# Whether they were is judged on this many.
_COMPARED = 200
# Series must resemble their namesakes by this many standard errors, or outdo this share of others.
_RESEMBLANCE_ERRORS, _PLAIN_RESEMBLANCE = 3, 0.8
# Sizes that differ by this much are the same.
_ROUNDING = 1e-3
# A window is compared with the most like it among this many of its recording's fitted ones.
_WINDOWS = 32


def measure_drift(model: MapModel, spans: Spans, reference: Measurements) -> dict[str, float]:
    """How far each measure, and the encoding, move between the halves of healthy series."""
    plan = reference.plan
    comparison = Comparison(Catalog(reference))
    room = _HALVED_VALUES // int(spans.lengths.mean() * spans.n_channels)
    some = spans.take(slice(int(np.clip(room, 2 * _FEWEST, _HALVED_SERIES))))
    *halves, rows = some.halves(model.options.washout, model.extractor.min_pairs)
    if len(rows) < _FEWEST or plan.bands is not None:
        return {}
    every = np.arange(len(rows))
    first, second = (
        comparison.logs(comparison.catalog.table(Measurements(plan, measure(half, every, plan, 1))))
        for half in halves
    )
    early, late = (
        np.vstack(list(model.extractor.each(model.encode, half, 1, "Calibrating")))
        for half in halves
    )
    changes = np.c_[np.abs(second - first), np.linalg.norm(late - early, axis=1)]
    names = [*comparison.catalog.positions, _ENCODING]
    most, nearly_all = quantiles(changes, [_MOST, SIZE_QUANTILE])
    drifts = np.minimum(nearly_all, _PER_MOST * most)
    return {name: float(at) for name, at in zip(names, drifts, strict=True) if np.isfinite(at)}


@dataclass(frozen=True)
class OwnPast:
    """`fitted` has a row for each of `index`, and `drift` is as `measure_drift` gives it."""

    index: PointIndex
    fitted: Measurements
    comparison: Comparison
    drift: Mapping[str, float]

    def namesakes(self, placed: Placement, new: Measurements) -> NDArray:
        """For each point, the fitted one that is its past, or -1."""
        found = np.full(len(new), -1)
        points = placed.points
        before = self._sizes(self.fitted)
        # A fitted point is not new. Its encoding cannot tell it from a copy of another size.
        matches = placed.matches[points.usable]
        same_size = np.isclose(self._sizes(new)[points.usable], before[matches], 0, _ROUNDING)
        rows = points.usable[(matches < 0) | ~same_size.all(axis=1)]
        candidates = self.candidates(points.source.ids[points.series[rows]])
        rows, candidates = rows[candidates[:, 0] >= 0], candidates[candidates[:, 0] >= 0]
        if not len(rows):
            return found
        sizes = self._sizes(new.take(rows))
        apart = [np.abs(before[column] - sizes).sum(axis=1) for column in candidates.T]
        past = candidates[np.arange(len(rows)), np.argmin(apart, axis=0)]
        some = np.unique(points.series[rows], return_index=True)[1][:_COMPARED]
        views = [
            (placed.encodings[rows[some]], self.index.encodings[past[some]]),
            (sizes[some] - np.median(sizes[some] - before[past[some]], 0), before[past[some]]),
        ]
        if len(some) < _FEWEST_TO_TELL or any(_resemble(*view) for view in views):
            found[rows] = past
        return found

    def has_any(self, panel: Panel) -> bool:
        """Whether some of the ids were fitted, and are more than the numbers of rows."""
        if not (panel.named and self.fitted.is_whole) or self.fitted.plan.bands is not None:
            return False
        if not np.isin(hash_ids(panel.ids), hash_ids(self.index.ids)).any():
            return False
        numbers = pd.to_numeric(self.index.ids.unique().astype(str), errors="coerce").to_numpy(
            float
        )
        are_row_numbers = numbers.min() in (0, 1) and np.ptp(numbers) + 1 == len(numbers)
        starts_again = not panel.dated and np.isin(panel.timeline.origins, [0, 1]).all()
        return not (are_row_numbers and starts_again)

    def of_sizes(self, now: Measurements, past: NDArray, level: NDArray) -> NDArray:
        """The severity of the change in each amplitude, then each level; (series, 2 × channels).

        Where all series have changed by different amounts, that raises the limit. Where all have
        changed alike, as when a feed is broken, it does not. `level` is that of the `past`, at like
        times.
        """
        before = self.fitted.take(past)
        before.arrays["level"] = level
        changes = self._sizes(now) - self._sizes(before)
        catalog = self.comparison.catalog
        names = [catalog.measures[at].name for at in catalog.size_columns]
        drift = np.array([self.drift.get(name, np.nan) for name in names])
        # Drift is that between halves, and the sizes of fewer values are noisier.
        drift = drift * np.tile(_noise_over_halves(now, before), 2)
        if len(np.unique(past)) >= _FEWEST:
            shuffled = changes[np.argsort(hash_ids(self.index.ids[past]), kind="stable")]
            apart = np.vstack([shuffled - np.roll(shuffled, by, axis=0) for by in range(1, 6)])
            drift = np.fmax(drift, _PER_QUARTILE * np.quantile(np.abs(apart), 0.25, axis=0))
        limits = _LONG_TAIL * limit_factor(len(self.index.sample), len(names)) * drift
        amplitude = before.arrays["amplitude"]
        with np.errstate(all="ignore"):
            shift = np.abs(now.arrays["level"] - level) / (_LEAST_SHIFT * amplitude)
            matters = np.abs(changes) / np.log(_LEAST_FACTOR)
            of_level = matters[:, level.shape[1] :]
            of_level[:] = np.fmax(shift, of_level * self.fitted.plan.amounts)
            return np.nan_to_num(np.minimum(np.abs(changes) / limits, matters))

    def of_behaviour(self, encodings: NDArray, past: NDArray) -> NDArray:
        """The severity of the change in each encoding. Windows differ by regime, and get 0."""
        if _ENCODING not in self.drift or self.index.starts is not None:
            return np.zeros(len(past))
        moved = np.linalg.norm(encodings - self.index.encodings[past], axis=1)
        return moved / (_ENCODING_REACH * self.drift[_ENCODING] + 1e-3)

    def candidates(self, ids: pd.Index) -> NDArray:
        """Fitted rows under each id, from least amplitude to greatest; -1 if it has none."""
        rows = self.index.usable
        theirs = hash_ids(self.index.ids[rows])
        order = np.lexsort((self.fitted.arrays["amplitude"][rows, 0], theirs))
        first, stop = (
            theirs[order].searchsorted(hash_ids(ids), side) for side in ("left", "right")
        )
        shares = np.linspace(0, 1, 1 if self.index.starts is None else _WINDOWS)
        picks = first[:, None] + np.rint(np.outer(stop - first - 1, shares)).astype(int)
        return np.where((stop > first)[:, None], rows[order].take(picks, mode="clip"), -1)

    def _sizes(self, of: Measurements) -> NDArray:
        sizes = np.hstack([of.arrays["amplitude"], of.arrays["level"]])
        return self.comparison.logs(sizes, self.comparison.catalog.size_columns)


def _noise_over_halves(now: Measurements, before: Measurements) -> NDArray:
    """The standard error of a change, over that between the halves of `before`; at least 1."""
    return np.sqrt(np.maximum((1 + before.arrays["count"] / now.arrays["count"]) / 4, 1))


def _resemble(now: NDArray, before: NDArray) -> bool:
    """Whether rows lie nearer to their own past than to the others', by more than chance."""
    now, before = now.astype(float), before.astype(float)
    apart = np.sum(before**2, axis=1) - 2 * now @ before.T
    outdone = np.sum(apart > np.diag(apart)[:, None]) / (len(now) * (len(now) - 1))
    return outdone > min(0.5 + _RESEMBLANCE_ERRORS / np.sqrt(12 * len(now)), _PLAIN_RESEMBLANCE)
