"""The values that count towards a period's total."""

import numpy as np

from narrows.compute import chunks
from narrows.data import Panel
from narrows.forecasting._arrays import Ints, Mask
from narrows.forecasting.events import Cover
from narrows.forecasting.features import FeatureBuilder, observed
from narrows.forecasting.pipeline import PipelineBuilder
from narrows.forecasting.prediction import Membership

# The steps, of all series together, that are searched for off seasons at once.
_CELLS = 1_000_000


def counted(panel: Panel, h: int = 0) -> tuple[Panel, Mask]:
    """The panel with 0 for each blank that is no missing value, and the like steps (series, h).

    Those are the steps before a series began, in its off season, and under a hierarchy after it
    has ended. Without a hierarchy, each series is judged by itself.
    """
    values = panel.values[:, 0].copy()
    ahead = np.zeros((len(panel), h), bool)
    is_lined_up = panel.schema.hierarchy is not None
    for series in [np.arange(len(panel))] if is_lined_up else _with_blanks(panel):
        width = panel.lengths[series].max()
        rows = panel.offsets[series + 1, None] + np.arange(-width, 0)
        is_own = rows >= panel.offsets[series, None]
        is_blank = is_own & np.isnan(values[rows.clip(0)])
        if is_lined_up:
            membership = Membership.of(panel)
        else:
            membership = Membership.of_each(is_own & ~is_blank, panel.step)
        positions = np.arange(width + h)
        is_absent = membership.absent(positions)
        is_early = positions[:width] < membership.firsts[:, None]
        values[rows[is_blank & (is_absent[:, :width] | is_early)]] = 0
        ahead[series] = is_absent[:, width:]
    return panel.with_values(values[:, None]), ahead


def without_lost_rows(panel: Panel, builder: FeatureBuilder) -> Panel:
    """The panel with blanks for a one-off event, such as a lost export, in which no row came.

    Where rows are summed, those zeros were never given.
    """
    is_summed = panel.schema.sums_events or (panel.reading or {}).get("agg") in ("sum", "count")
    if not (is_summed and isinstance(builder, PipelineBuilder)):
        return panel
    return builder.effects.events.blanked(panel, builder.season, Cover.unrecorded)


def _with_blanks(panel: Panel) -> list[Ints]:
    """The series that have any, in groups of like length."""
    series = np.flatnonzero(observed(panel) < panel.lengths)
    octaves = np.log2(panel.lengths[series]).astype(int)
    groups = [series[octaves == octave] for octave in np.unique(octaves)]
    return [group[part] for group in groups for part in chunks(panel.lengths[group], _CELLS)]
