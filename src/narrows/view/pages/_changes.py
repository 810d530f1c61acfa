"""The page of changes, in the form that ``scripts/changes/main.js`` shows."""

from typing import Any

import numpy as np

from narrows.io import csv_text
from narrows.view.content import TimelineContent, counted, headline, text
from narrows.view.pages._pack import ragged
from narrows.view.pages._page import Page, pack_blocks
from narrows.view.pages._series import axis_header, axis_times, series_block

#: A page shares this many points among its series, but gives each at least and at most these.
_POINT_BUDGET, _LEAST_POINTS, _MOST_POINTS = 4_000_000, 1_000, 50_000


def changes_page(content: TimelineContent) -> Page:
    panel = content.panel
    is_change = content.firsts > 0
    counts = np.bincount(content.series[is_change], minlength=len(panel))
    words = np.split(content.changes[is_change], counts.cumsum()[:-1])
    found = counted(int(counts.sum()), "change") if counts.any() else "no change"
    if counts.any() and len(panel) > 1:
        found += f" in {np.count_nonzero(counts):,} of them"
    index = {
        **axis_header(panel),
        "summary": headline(panel, found),
        "seriesCount": len(panel),
        "ids": text(panel.ids),
        "segments": segments_block(content),
        "changes": [one.tolist() for one in words],
        "csv": csv_text(content.table()[is_change]),
    }
    share = _POINT_BUDGET // (len(panel) * panel.values.shape[1])
    points = int(np.clip(share, _LEAST_POINTS, _MOST_POINTS))
    blocks = pack_blocks(len(panel), lambda rows: series_block(panel.take(rows), points))
    return Page("changes", content.title or "Changes", index, blocks)


def segments_block(found: TimelineContent) -> dict[str, Any]:
    """For each series: when its segments start and end, their regimes, and the evidence."""
    counts = np.bincount(found.series, minlength=len(found.panel))
    columns = {
        "start": axis_times(found.panel.stamps(found.series, found.firsts)),
        "end": axis_times(found.panel.stamps(found.series, found.lasts)),
        "regime": found.regimes.astype(np.int32),
        "evidence": found.evidence,
    }
    return {name: ragged(column, counts) for name, column in columns.items()}
