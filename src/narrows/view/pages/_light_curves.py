"""Light curves in the form that ``scripts/map/series/light-curves.js`` draws."""

from typing import Any

import numpy as np

from narrows.data.uneven import LightCurves
from narrows.view.content import band_colors, observations, period_text
from narrows.view.pages._pack import ragged

_MILLISECONDS_A_DAY = 86_400_000
#: A page shares this many points among its objects, but gives each at least and at most these.
_POINT_BUDGET, _LEAST_POINTS, _MOST_POINTS = 1_000_000, 200, 20_000


def curves_header(curves: LightCurves) -> dict[str, Any]:
    """What a page's index says of all its light curves."""
    return {
        "axis": {"dated": True, "zone": "UTC"} if curves.dated else {"name": "day"},
        "bands": curves.bands,
        "colors": band_colors(len(curves.bands)),
        "magnitudes": curves.magnitudes,
    }


def curves_block(curves: LightCurves, objects: int) -> dict[str, Any]:
    """Some of a page's `objects` light curves."""
    seen = observations(curves, int(np.clip(_POINT_BUDGET / objects, _LEAST_POINTS, _MOST_POINTS)))
    columns = {
        "time": seen.days * (_MILLISECONDS_A_DAY if curves.dated else 1),
        "phase": seen.phase.astype(np.float32),
        "value": seen.values,
        "error": seen.errors.clip(max=np.finfo(np.float32).max).astype(np.float32),
        "band": seen.band.astype(np.uint8),
        "poor": seen.poor.astype(np.uint8),
    }
    return {
        **{name: ragged(column, seen.counts) for name, column in columns.items()},
        "total": seen.totals.tolist(),
        "period": [period_text(days) for days in curves.traits["fold_period"]],
    }
