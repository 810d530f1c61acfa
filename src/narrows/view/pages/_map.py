"""The data of the map page."""

import csv
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from narrows.data import Panel, offsets_of
from narrows.io import escape
from narrows.view.content import NOVELTY_EDGES, DecoderGrid, MapContent, legend, text, time_text
from narrows.view.pages._fan_chart import fan_block, fan_header
from narrows.view.pages._pack import ragged
from narrows.view.pages._page import Page, pack_blocks
from narrows.view.pages._previews import dated_previews, previews
from narrows.view.pages._statistics import LAGS, PERIODS, summary_statistics

#: A page shares this many preview values among its series, giving each 256 to 8,192.
_PREVIEW_BUDGET = 4_000_000


def map_page(content: MapContent) -> Page:
    if content.panel is None or content.status is None or content.details is None:
        raise ValueError("A page needs the series, their status and the details.")
    panel, status = content.panel, content.status
    neighbors, grid, forecasts = content.details()
    statistics = np.empty((len(panel), 1 + len(LAGS) + len(PERIODS)), np.float32)

    def block(rows: np.ndarray) -> dict[str, Any]:
        part, near = panel.take(rows), neighbors[rows].astype(np.int32)
        statistics[rows] = summary_statistics(part.values, part.offsets)
        facts = content.columns.iloc[rows].astype(object)
        return {
            **dated_previews(part, _preview_size(panel)),
            **(fan_block(forecasts, panel, rows, max(3 * forecasts.h, 24)) if forecasts else {}),
            "status": text(status[rows]),
            "facts": [text(row) for row in facts.where(facts.notna(), "").to_numpy()],
            "neighbors": ragged(near[near >= 0], (near >= 0).sum(axis=1)),
        }

    blocks = pack_blocks(len(panel), block)
    index = {
        **_points(content, panel),
        "colorings": _colorings(content, statistics),
        "statistics": {"values": statistics.ravel(), "lags": LAGS, "periods": PERIODS},
        "grid": _grid(grid),
        "fan": forecasts and fan_header(forecasts, panel),
    }
    return Page("map", content.title or "Map of series", index, blocks)


def _points(content: MapContent, panel: Panel) -> dict[str, Any]:
    table = pd.DataFrame({panel.schema.id_col: text(content.ids)})
    windows = None
    if content.windows:
        recordings, recording, start = content.windows
        times = dated_previews(recordings, _preview_size(recordings))
        windows = {
            "names": text(recordings.ids),
            "recordings": times,
            "recording": recording.astype(np.int32),
            "start": start.astype(np.float64),
            "length": int(panel.lengths.max()),
            "from": time_text(panel.stamps(np.arange(len(panel)), 0)),
        }
        for name, position in (("start", 0), ("end", panel.lengths - 1)):
            table[name] = pd.Series(text(panel.stamps(np.arange(len(panel)), position)))
    return {
        "summary": content.summary,
        "ids": text(content.ids),
        "seriesCount": len(panel),
        "x": content.z[:, 0].astype(np.float32),
        "y": content.z[:, 1].astype(np.float32),
        "novelty": content.novelty.astype(np.float32),
        "isNew": content.is_new.astype(np.uint8),
        "columns": text(content.columns),
        "windows": windows,
        "csv": _csv_lines(table),
    }


def _colorings(content: MapContent, statistics: np.ndarray) -> list[dict[str, Any]]:
    """Every way to colour the points, the chosen one first."""
    extra = pd.DataFrame(statistics[:, :2], columns=["spikiness", "smoothness"])
    extra = extra.reindex(range(len(content.z)))
    legends = [
        ("novelty", legend(pd.Series(content.novelty), NOVELTY_EDGES)),
        *((str(name), legend(column)) for name, column in content.columns.items()),
        *((name, legend(column)) for name, column in extra.items()),
    ]
    chosen = 0 if content.color is None else 1 + content.columns.columns.get_loc(content.color)
    legends.insert(0, legends.pop(chosen))
    return [{"name": name, **drawn._asdict()} for name, drawn in legends]


def _preview_size(panel: Panel) -> int:
    return int(np.clip(_PREVIEW_BUDGET // (len(panel) * panel.values.shape[1]), 256, 8192))


def _grid(grid: DecoderGrid) -> dict[str, Any]:
    *_, channels, steps = grid.series.shape
    values = grid.series.swapaxes(-1, -2).reshape(-1, channels)
    shade = np.log(grid.magnification.ravel().clip(np.finfo(np.float32).tiny))
    return {
        "x": grid.x.astype(np.float64),
        "y": grid.y.astype(np.float64),
        "steps": steps,
        "series": previews(values, offsets_of(np.full(len(shade), steps)), steps),
        "magnification": np.interp(shade, np.percentile(shade, [5, 100]), [0, 255]).astype(
            np.uint8
        ),
    }


def _csv_lines(table: pd.DataFrame) -> list[str]:
    """The header and each row, escaped as in any table of ours; the page only joins them."""
    table, lines = escape(table), list[str]()
    writer = csv.writer(SimpleNamespace(write=lines.append))
    writer.writerows([table.columns, *table.fillna("").to_numpy()])
    return lines
