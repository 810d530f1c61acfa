"""The measurements of a collection's points, and the pass that takes them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from narrows.compute import in_threads
from narrows.mapping.measures import _block
from narrows.mapping.measures._block import Block
from narrows.mapping.measures._plan import Plan
from narrows.mapping.measures._spectrum import spectrum
from narrows.mapping.measures._trend import line, trend
from narrows.mapping.points import Points
from narrows.mapping.series import Spans

# A block holds about this many values.
_BLOCK_VALUES = 2**17
# Series are padded to one of this many widths in each octave, so that few blocks serve any lengths.
_WIDTHS_PER_OCTAVE = 4
# The steps of a folded curve's profile, which holds two cycles and is then repeated.
_PHASES = 64
# The time that a star takes to brighten is read from this many harmonics of its cycle.
_HARMONICS = 6
# These are in the values' units, which single precision may not hold.
_IN_UNITS = ("level", "amplitude")

_Arrays = dict[str, NDArray]


@dataclass(frozen=True)
class Measurements:
    """Arrays by name, each (points, channels, ...), and NaN for a point that has no place.

    `correlation` is (points, pairs). Only `level` and `amplitude` are in the values' units. A map
    from an old file has just those two.
    """

    plan: Plan
    arrays: _Arrays

    @classmethod
    def of(cls, points: Points, plan: Plan, n_jobs: int | None) -> "Measurements":
        if plan.bands is not None:
            return cls(plan, _of_stars(points, plan))
        arrays = measure(points.spans, points.usable, plan, n_jobs)
        # Blanks at either end are outside the spans, and count all the same.
        if "missing" in arrays:
            kept = (points.spans.lengths / np.maximum(points.due, 1))[:, None]
            arrays["missing"] = (1 - (1 - arrays["missing"]) * kept).astype(np.float32)
        return cls(plan, arrays)

    def __len__(self) -> int:
        return len(self.arrays["amplitude"])

    @property
    def is_whole(self) -> bool:
        """False for those that an old file holds."""
        return "trend" in self.arrays or "period" in self.arrays

    def take(self, rows: NDArray | slice) -> "Measurements":
        return Measurements(self.plan, {name: array[rows] for name, array in self.arrays.items()})

    def followed_by(self, others: "Measurements") -> "Measurements":
        """With more rows, which are NaN in whatever the others lack."""
        arrays = {}
        for name, array in self.arrays.items():
            blank = np.full((len(others), *array.shape[1:]), np.nan, array.dtype)
            arrays[name] = np.concatenate([array, others.arrays.get(name, blank)])
        return Measurements(self.plan, arrays)


def measure(spans: Spans, rows: NDArray, plan: Plan, n_jobs: int | None) -> _Arrays:
    """The arrays of `Measurements` for all `spans`, of which only the usable `rows` are read."""
    count = len(spans.starts)
    arrays = {name: np.full((count, spans.n_channels), np.nan) for name in _IN_UNITS}
    blocks = list(_blocks(spans, rows))
    results = in_threads(partial(_measure_block, spans, plan), blocks, n_jobs, "Measuring")
    for (some, _), found in zip(blocks, results, strict=True):
        for name, values in found.items():
            if name not in arrays:
                arrays[name] = np.full((count, *values.shape[1:]), np.nan, np.float32)
            arrays[name][some] = values
    return arrays


def bins_reached(spans: Spans, plan: Plan) -> _Arrays:
    """For each season, which bins each series has steps in, (series, bins). Undated, any may."""
    count = len(spans.starts)
    reached = {name: np.ones((count, season.bins), bool) for name, season in plan.seasons.items()}
    if spans.clock is not None:
        days = spans.clock(spans.starts, spans.lengths)
        series = np.arange(count).repeat(spans.lengths)
        for cycle in plan.cycles:
            reached[cycle][:] = False
            reached[cycle][series, _block.calendar_bins(days, cycle)] = True
    return reached


def _blocks(spans: Spans, rows: NDArray) -> Iterator[tuple[NDArray, int]]:
    """Rows, and the width that they are padded to. That depends on each one's own length alone."""
    lengths = spans.lengths[rows]
    grain = np.maximum(2 ** np.log2(lengths).astype(int) // _WIDTHS_PER_OCTAVE, 2)
    widths = -(-lengths // grain) * grain
    for width in np.unique(widths).tolist():
        alike = rows[widths == width]
        count = 1 + len(alike) * width * spans.n_channels // _BLOCK_VALUES
        for some in np.array_split(alike, min(count, len(alike))):
            yield some, width


def _measure_block(spans: Spans, plan: Plan, block: tuple[NDArray, int]) -> _Arrays:
    """The channels of a series are consecutive rows of one `Block`."""
    rows, width = block
    spans = spans.take(rows)
    channels = spans.n_channels
    steps = np.arange(width)
    values = spans.values.take(spans.starts[:, None] + steps, axis=0, mode="clip")
    values[steps >= spans.lengths[:, None]] = np.nan
    bins = {name: at.repeat(channels, axis=0) for name, at in _calendar(spans, width, plan).items()}
    with np.errstate(all="ignore"):  # What cannot be measured is NaN.
        lanes = Block.of(values.swapaxes(1, 2).reshape(-1, width), spans.lengths.repeat(channels))
        slope, detrended = line(lanes)
        found = {
            "level": lanes.level,
            "amplitude": lanes.spread,
            "count": lanes.counts,
            "missing": 1 - lanes.counts / lanes.lengths,
            "steps": lanes.lengths,
            **trend(lanes, slope, bins, plan),
            "part": _block.parts(lanes, plan),
            "swing": _block.swing(lanes, plan),
            **_block.moves(lanes),
            **_block.extremes(lanes),
            **_block.profiles(lanes, bins, plan),
            **spectrum(lanes, detrended, plan),
        }
        found = {name: a.reshape(len(rows), channels, *a.shape[1:]) for name, a in found.items()}
        if plan.pairs:
            each = [Block(*(field[c::channels] for field in lanes)) for c in range(channels)]
            pairs = [_block.correlation(each[a], each[b]) for a, b in plan.pairs]
            found["correlation"] = np.column_stack(pairs)
    return found


def _calendar(spans: Spans, width: int, plan: Plan) -> _Arrays:
    """For each cycle, the bin of each value. Series that start and end together share one clock."""
    if plan.period:
        bins = np.arange(width) % plan.period * plan.seasons["repeat"].bins // plan.period
        return {"repeat": np.tile(bins, (len(spans.starts), 1))}
    if spans.clock is None or not plan.cycles:
        return {}
    first_days = spans.clock(spans.starts, np.ones_like(spans.lengths))
    _, firsts, which = np.unique(
        first_days + 1j * spans.lengths, return_index=True, return_inverse=True
    )
    lengths = spans.lengths[firsts]
    days = np.zeros((len(firsts), width))
    days[np.arange(width) < lengths[:, None]] = spans.clock(spans.starts[firsts], lengths)
    return {cycle: _block.calendar_bins(days, cycle)[which] for cycle in plan.cycles}


def _of_stars(points: Points, plan: Plan) -> _Arrays:
    """What folding found. The steps of a folded curve are phases, and have no cycles to count."""
    curves = points.source.curves
    if curves is None:
        return {"amplitude": np.full((len(points), 1), np.nan)}
    names = ("period", "amplitude", "asymmetry", "timescale")
    arrays = {name: curves.traits[[f"fold_{name}"]].to_numpy(float) for name in names}
    periodic = np.isfinite(arrays["period"])
    arrays["periodic"] = periodic.astype(float)
    levels = curves.levels.reindex(columns=plan.bands)
    colors = [levels[bluer] - levels[redder] for bluer, redder in pairwise(plan.bands or ())]
    arrays["color"] = np.reshape(colors, (-1, 1, len(curves))).T
    steps = points.source.offsets[:-1, None] + np.arange(_PHASES)
    shapes = points.source.values[:, 0].take(steps, mode="clip")
    with np.errstate(all="ignore"):
        brightness = -Block.of(shapes, np.full(len(shapes), _PHASES)).z
    phases = np.arange(plan.parts) * _PHASES // plan.parts
    arrays["phase"] = np.where(periodic, brightness[:, phases], np.nan)[:, None]
    arrays["rise"] = np.where(periodic, _rise(brightness)[:, None], np.nan)
    arrays = {name: array[points.series] for name, array in arrays.items()}
    for array in arrays.values():
        array[np.setdiff1d(np.arange(len(points)), points.usable)] = np.nan
    return arrays


def _rise(brightness: NDArray) -> NDArray:
    """The share of a cycle from the faintest to the brightest."""
    harmonics = np.fft.rfft(brightness)[:, : 2 * _HARMONICS + 1 : 2]
    cycle = np.fft.irfft(harmonics, _PHASES)
    return (cycle.argmax(axis=1) - cycle.argmin(axis=1)) % _PHASES / _PHASES
