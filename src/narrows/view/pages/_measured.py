"""Measurements and profiles, as ``scripts/map/panel/compare.js`` and ``profiles.js`` take them."""

from typing import Any

import numpy as np

from narrows.view.content import ClusterContent, Measured, Profiles

# A usual spectrum needs this many series.
_LEAST_USUAL = 5
# It is drawn between the outer two of these percentiles.
_USUAL = (10, 50, 90)
# JSON has no infinity.
_HUGE = 1e300


def measures_header(measured: Measured) -> dict[str, Any]:
    records = [
        record | {"ceiling": min(record["ceiling"], _HUGE), "least": max(record["least"], -_HUGE)}
        for record in measured.measures
    ]
    with np.errstate(over="ignore"):
        values = measured.table.T.astype(np.float32).ravel()
    rows = measured.rows.astype(np.int32)
    return {"measures": records, "rules": measured.rules, "rows": rows, "values": values}


def spectrum_header(spectra: Profiles, is_new: np.ndarray) -> dict[str, Any] | None:
    """The usual spectrum: that of the fitted series, or else of the new ones."""
    known = np.isfinite(spectra.values).all(axis=1)
    fitted = known & ~is_new[: len(known)]
    rows, name = (fitted, "usual") if fitted.sum() >= _LEAST_USUAL else (known, "new series")
    if rows.sum() < _LEAST_USUAL:
        return None
    usual = np.percentile(spectra.values[rows], _USUAL, axis=0)
    return _profiles(spectra._replace(values=usual[None])) | {"name": name}


def clusters_header(clusters: ClusterContent) -> dict[str, Any]:
    return {
        "counts": clusters.counts.tolist(),
        "volumes": clusters.volumes.astype(np.float32),
        "profiles": clusters.profiles and _profiles(clusters.profiles),
    }


def _profiles(profiles: Profiles) -> dict[str, Any]:
    spreads = [list(spread) for spread in profiles.values.astype(np.float32)]
    return profiles._asdict() | {"values": spreads}
