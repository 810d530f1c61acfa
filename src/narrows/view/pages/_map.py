"""The data of the map page."""

import csv
import hashlib
import json
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from narrows.data import Panel
from narrows.data.uneven import FOLD_COLUMNS
from narrows.io import escape
from narrows.view.content import (
    ALERT,
    CLASS_STYLES,
    DecoderGrid,
    MapAnswers,
    MapContent,
    legend,
    text,
)
from narrows.view.pages._changes import segments_block
from narrows.view.pages._fan_chart import fan_block, fan_header
from narrows.view.pages._light_curves import curves_block, curves_header
from narrows.view.pages._measured import clusters_header, measures_header, spectrum_header
from narrows.view.pages._pack import ragged
from narrows.view.pages._page import Page, pack_blocks
from narrows.view.pages._series import axis_header, axis_times, series_block

#: A page shares this many values among its series, but gives each at least and at most these.
_VALUE_BUDGET, _LEAST_VALUES, _MOST_VALUES = 2_500_000, 256, 100_000
#: So many rows, evenly spread, stand for all.
_FINGERPRINT_ROWS = 1_000_000


def map_page(content: MapContent) -> Page:
    if content.panel is None or content.status is None or content.details is None:
        raise ValueError("A page needs the series, their status and the details.")
    panel = content.panel
    status = content.status
    neighbors, grid, fans, regimes, measured, clusters = content.details()
    spectra = measured and measured.spectra
    facts = _facts(content.columns[: len(panel)], content.answers)

    def block(rows: np.ndarray) -> dict[str, Any]:
        part = panel.take(rows)
        near = neighbors[rows].astype(np.int32)
        return {
            **(
                series_block(part, _kept_values(panel))
                if part.curves is None
                else {"curve": curves_block(part.curves, len(panel))}
            ),
            **({"fan": fan_block(fans, panel, rows, max(3 * fans.h, 24))} if fans else {}),
            **({"spectrum": _by_row(spectra.values[rows])} if spectra else {}),
            "status": text(status[rows]),
            **({"reason": text(content.answers.reason[rows])} if content.answers else {}),
            "facts": facts[rows[0] : rows[-1] + 1],
            "neighbors": ragged(near[near >= 0], (near >= 0).sum(axis=1)),
        }

    blocks = pack_blocks(len(panel), block, content.n_jobs)
    index = {
        **axis_header(panel),
        **_points(content, panel),
        "colorings": _colorings(content, measured.colorings if measured else pd.DataFrame()),
        "classStyles": CLASS_STYLES,
        "alertColor": ALERT,
        "fingerprint": _fingerprint(content.ids, panel),
        "measured": measured and measures_header(measured),
        "spectrum": spectra and spectrum_header(spectra, content.is_new),
        "clusters": clusters and clusters_header(clusters),
        "grid": _grid(grid),
        "answers": content.answers and _answers(content.answers),
        "regimes": regimes and segments_block(regimes),
        "curves": None if panel.curves is None else curves_header(panel.curves),
        "fan": fans and fan_header(fans, panel),
    }
    return Page("map", content.title or "Map of series", index, blocks)


def _fingerprint(ids: pd.Index, panel: Panel) -> str:
    """Tells these data from others, so that a browser keeps the names of groups only for them."""
    values = panel.values[:: max(len(panel.values) // _FINGERPRINT_ROWS, 1)]
    return hashlib.sha256(json.dumps(text(ids)).encode() + values.tobytes()).hexdigest()[:16]


def _by_row(table: np.ndarray) -> dict[str, np.ndarray]:
    return ragged(table.ravel(), np.full(len(table), table.shape[1]))


def _facts(columns: pd.DataFrame, answers: MapAnswers | None) -> list[list[str]]:
    """Each row as text, with fractions to the digits that mean something."""
    facts = columns.astype(object)
    digits = dict.fromkeys(FOLD_COLUMNS, 3) | {"fold_period": 7}
    if answers:
        digits[answers.severity_column] = 3
    for name, column in columns.select_dtypes("floating").items():
        numbers = column.to_numpy(float, na_value=np.nan)
        kept = digits.get(name, 7 if column.dtype.itemsize == 4 else 15)
        facts[name] = [f"{float(f'{number:.{kept}g}'):.15g}" for number in numbers]
    return [text(row) for row in facts.where(columns.notna(), "").to_numpy()]


def _points(content: MapContent, panel: Panel) -> dict[str, Any]:
    table = pd.DataFrame({panel.schema.id_col: text(content.ids)})
    windows: dict[str, Any] | None = None
    if content.windows:
        recordings, recording, _, times = content.windows
        windows = {
            "names": text(recordings.ids),
            "recordings": series_block(recordings, _kept_values(recordings, share=0.2)),
            "recording": recording.astype(np.int32),
        }
        for name, stamps in times.items():
            windows[name] = axis_times(pd.Index(stamps))
            table[name] = text(stamps)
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


def _answers(answers: MapAnswers) -> dict[str, Any]:
    return {
        "cluster": answers.cluster.astype(np.int32),
        "column": answers.column,
        "descriptions": answers.descriptions,
        "severity": answers.severity.astype(np.float64),
        "severityColumn": answers.severity_column,
    }


def _colorings(content: MapContent, extra: pd.DataFrame) -> list[dict[str, Any]]:
    """Every way to colour the points, the chosen one first."""
    extra = extra.reindex(range(len(content.z)))
    legends = [
        ("novelty", content.legend_of(None)),
        *((name, content.legend_of(name)) for name in map(str, content.columns)),
        *((name, legend(column)) for name, column in extra.items()),
    ]
    chosen = 0 if content.color is None else 1 + content.columns.columns.get_loc(content.color)
    legends.insert(0, legends.pop(chosen))
    return [
        {"name": name, "captions": one.captions(name), "blank": one.blank, **one._asdict()}
        for name, one in legends
    ]


def _kept_values(panel: Panel, share: float = 1) -> int:
    each = share * _VALUE_BUDGET / (len(panel) * panel.values.shape[1])
    return int(np.clip(each, _LEAST_VALUES, _MOST_VALUES))


def _grid(grid: DecoderGrid) -> dict[str, Any]:
    """Simulated series have no units, so a byte a value is enough."""
    raised = grid.series - grid.series.min(axis=-1, keepdims=True)
    shares = raised / raised.max(axis=-1, keepdims=True).clip(np.finfo(np.float32).tiny)
    shade = np.log(grid.magnification.ravel().clip(np.finfo(np.float32).tiny))
    return {
        "x": grid.x.astype(np.float64),
        "y": grid.y.astype(np.float64),
        "steps": shares.shape[-1],
        "series": np.rint(255 * shares).astype(np.uint8).ravel(),
        "magnification": np.interp(shade, np.percentile(shade, [5, 100]), [0, 255]).astype(
            np.uint8
        ),
    }


def _csv_lines(table: pd.DataFrame) -> list[str]:
    """The header and each row, escaped as in any table of ours; the page only joins them."""
    table = escape(table)
    lines = list[str]()
    writer = csv.writer(SimpleNamespace(write=lines.append))
    writer.writerows([table.columns, *table.fillna("").to_numpy()])
    return lines
