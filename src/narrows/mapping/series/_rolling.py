"""Rolling dated series round, so that all begin at the same point of a cycle of the clock."""

import numpy as np
from numpy.typing import NDArray

from narrows.data import offsets_of, owners, spans

# A series is rolled if it holds this many cycles. Its step is measured, so two may fall just short.
_LEAST_CYCLES = 1.98
# For the same reason, a cycle that lacks this share still counts as whole.
_SHORTFALL = 0.02
# A series is not rolled if one value in this many is missing.
_STEPS_PER_MISSING = 4


def rolled(
    values: NDArray, starts: NDArray, offsets: NDArray, days: NDArray, cycle: float
) -> tuple[NDArray, NDArray, NDArray]:
    """Keep each span's latest whole cycles, and move the part before the first boundary to the end.

    That part is lifted by the drift between the first and last cycles, so that it joins smoothly.
    The spans of `values` (rows, channels) begin at `starts`, and `offsets` parts their `days`.
    Returns the new values, days and offsets.
    """
    lengths = np.diff(offsets)
    stops = offsets[1:]
    values = values.take(spans(starts, lengths), axis=0)
    step_days = (days[stops - 1] - days[offsets[:-1]]) / (lengths - 1)
    period = cycle / step_days
    missing = np.add.reduceat(np.isnan(values), offsets[:-1]).sum(axis=1)
    rolls = (
        (period >= 2)
        & (period <= lengths / _LEAST_CYCLES)
        & (missing < lengths // _STEPS_PER_MISSING)
    )

    in_whole_cycles = np.rint(np.floor(lengths / period + _SHORTFALL) * period)
    kept = np.where(rolls, np.minimum(in_whole_cycles, lengths), lengths).astype(np.int64)
    firsts = stops - kept
    before_boundary = np.rint(-days[firsts] % cycle / step_days)
    moved = np.where(rolls, np.minimum(before_boundary, kept), 0).astype(np.int64)

    one_cycle = np.rint(period.clip(1, kept)).astype(np.int64)
    drift = _means(values, stops - one_cycle, one_cycle) - _means(values, firsts, one_cycle)
    drift = np.nan_to_num(drift) * (kept / np.maximum(kept - one_cycle, 1))[:, None]
    values[spans(firsts, moved)] += drift[owners(offsets_of(moved))]

    # Each series becomes two pieces: that after the boundary, and then that before it.
    piece_starts = np.column_stack([firsts + moved, firsts]).ravel()
    piece_lengths = np.column_stack([kept - moved, moved]).ravel()
    rows = spans(piece_starts, piece_lengths)
    return values.take(rows, axis=0), days[rows], offsets_of(kept)


def _means(values: NDArray, starts: NDArray, lengths: NDArray) -> NDArray:
    """Of the values present in each stretch; NaN if there are none."""
    x = values[spans(starts, lengths)]
    firsts = offsets_of(lengths)[:-1]
    seen = ~np.isnan(x)
    counts = np.add.reduceat(seen, firsts, dtype=float)
    return np.add.reduceat(np.where(seen, x, 0), firsts) / np.where(counts, counts, np.nan)
