"""A `SeriesMap` of each old format, as one of the next."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from narrows.persistence.migrations._options import options_from_format1

_BASIS = ("pooled", "centre", "whiten", "unwhiten")
_GROUPS = {
    "reservoir": ("reservoir", ("coupling", "wiring", "drive", "bias", "lags")),
    "basis0": ("decoded", _BASIS),
    "balance": ("scaler", ("centre", "scale", "sizes", "gains")),
    "lens": ("projection", ("centre", "axes")),
}
_SINGLE = {
    "units": "units",
    "noise": "decoder.noise",
    "limits": "decoder.limits",
    "ids": "points.ids",
    "starts": "points.starts",
    "z": "points.z",
    "codes": "points.encodings",
    "spots": "points.positions",
    "sample": "points.sample",
}
_TRAITS = ["fold_period", "fold_power", "fold_amplitude", "fold_asymmetry"]


def from_format1(
    meta: dict[str, Any], arrays: dict[str, NDArray]
) -> tuple[dict[str, Any], dict[str, NDArray]]:
    options: dict[str, Any] = options_from_format1(meta["params"]) | {
        "readouts": True,
        "patterns": False,
        "timing": "ignore",
        "n_clusters": None,
    }
    views = ["values", *options["views"]]
    groups = _GROUPS | {f"basis{i}": (f"readouts.{v}", _BASIS) for i, v in enumerate(views, 1)}
    names = _SINGLE | {
        f"{old}.{i}": f"{new}.{field}"
        for old, (new, fields) in groups.items()
        for i, field in enumerate(fields)
    }
    renamed = {names.get(old) or old.replace(".", ".layer"): a for old, a in arrays.items()}
    renamed["reservoir.lags"] = np.array(int(np.nan_to_num(renamed["reservoir.lags"], posinf=-1)))
    channels, _, directions = renamed["readouts.values.whiten"].shape
    return {
        "options": options,
        "step": meta["step"],
        "quality": meta["quality"],
        "features": list(_features(options, views, range(channels), range(directions))),
        "traits": _TRAITS if options["fold"] and options["metric"] == "balanced" else [],
        "magnitudes": None,
        "rates": "binned",
        "format1": True,
        "clusters": [],
    }, renamed


def _features(options: dict, views: list[str], channels: range, directions: range) -> Iterator[str]:
    """The names of the features that format 1 had, in its order."""
    for view, channel, ahead, i in product(views, channels, options["horizons"], directions):
        yield f"{view}/{channel}/ahead{ahead}.{i}"
    if options["resonators"]:
        for channel, kind, i in product(channels, ["loudness", "burstiness"], range(32)):
            yield f"{kind}/{channel}/{i}"
    if options["metric"] == "balanced":
        for channel, lag, other in product(channels, [0, 1, 4], channels):
            if other != channel:
                yield f"correlation/{channel}/lag{lag}.{other}"
    if options["scale"] == "compare":
        for kind, channel in product(["level", "spread"], channels):
            yield f"{kind}/{channel}/0"


def from_format2(
    meta: dict[str, Any], arrays: dict[str, NDArray]
) -> tuple[dict[str, Any], dict[str, NDArray]]:
    """Format 3 adds the columns of a wide frame, labels, and the series' shapes and measures."""
    if "points.z" in arrays:
        arrays = arrays | {"points.shapes": np.empty((len(arrays["points.z"]), 0), np.float32)}
    return _with_measures(meta | {"columns": None, "label_name": None}, arrays)


def _with_measures(
    meta: dict[str, Any], arrays: dict[str, NDArray]
) -> tuple[dict[str, Any], dict[str, NDArray]]:
    """Format 2 measured only levels and amplitudes. So its descriptions stay as they were."""
    meta = meta | {"drift": {}}
    meta["descriptions"] = meta.pop("clusters") or None
    if "points.summaries" not in arrays:
        return meta | {"measures": None}, arrays
    level, amplitude = np.split(arrays["points.summaries"][:, 3:], 2, axis=1)
    channels = [str(name) for name in np.ravel(meta["options"]["target_col"])]
    if len(channels) != level.shape[1]:
        channels = [f"channel {channel}" for channel in range(level.shape[1])]
    bands: list[str] | None = [] if meta["options"]["fold"] else None
    plan = {"channels": channels, "amounts": [False] * len(channels), "bands": bands}
    measured = {"measures.level": level, "measures.amplitude": amplitude}
    return meta | {"measures": plan}, arrays | measured
