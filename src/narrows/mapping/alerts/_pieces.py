"""Cutting series into pieces like the fitted ones, since an encoding depends a little on length."""

import numpy as np
from numpy.typing import NDArray

from narrows.data import offsets_of, owners
from narrows.mapping.features import CYCLES
from narrows.mapping.measures import TAIL, Measurements
from narrows.mapping.model import MapModel
from narrows.mapping.series import OK, Spans

# Lengths within this factor of each other are alike.
_ALIKE = 1.1
# From this many cycles of the clock on, a series is read in whole ones anyway.
_ROLLED_CYCLES = 2


def like_fitted(spans: Spans, model: MapModel, reference: Measurements) -> tuple[Spans, NDArray]:
    """Usable pieces that cover the spans of unlike length, and the row of `spans` of each."""
    steps = _piece_lengths(spans.lengths, model, reference)
    counts = np.where(steps < spans.lengths, np.ceil(spans.lengths / steps), 0).astype(np.int64)
    offsets = offsets_of(counts)
    rows = owners(offsets)
    pieces = spans.take(rows)
    if not len(rows):
        return pieces, rows
    position = np.arange(len(rows)) - offsets[rows]
    starts = pieces.starts + (pieces.lengths - steps[rows]) * position // (counts[rows] - 1)
    pieces = pieces._replace(starts=starts, lengths=steps[rows])
    pieces, status, _ = pieces.screen(model.options.washout, model.extractor.min_pairs)
    usable = np.flatnonzero(status == OK)
    return pieces.take(usable), rows[usable]


def _piece_lengths(lengths: NDArray, model: MapModel, reference: Measurements) -> NDArray:
    """The usual length for longer series, and one cycle for those that end within their second."""
    plan = reference.plan
    if "steps" not in reference.arrays or "shape" in model.extractor.timing:
        return lengths
    shortest, longest = np.quantile(reference.arrays["steps"][:, 0], [1 - TAIL, TAIL])
    steps = np.where(lengths > _ALIKE * longest, plan.length, lengths)
    if not model.extractor.cycles or not plan.step_days:
        return steps
    cycle = round(max(CYCLES[name].days for name in model.extractor.cycles) / plan.step_days)
    ends_within = (lengths > cycle) & (lengths < min(_ROLLED_CYCLES * cycle, shortest))
    return np.where(ends_within, cycle, steps)
