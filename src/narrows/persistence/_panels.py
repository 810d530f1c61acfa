"""A panel as JSON and plain arrays. Of its static columns, the named ones and its id's are kept."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.data import Clock, InputError, Panel, Schema, Step, Timeline
from narrows.persistence._ids import pack_ids, unpack_ids


def pack_panel(panel: Panel) -> tuple[dict[str, Any], dict[str, NDArray]]:
    line = panel.timeline
    schema = panel.schema
    arrays: dict[str, NDArray] = {
        "values": panel.values,
        "offsets": panel.offsets,
        "ids": pack_ids(panel.ids),
        "origins": line.origins,
        "shifts": line.shifts,
        "anchors": line.anchors,
    }
    if panel.times is not None:
        arrays["times"] = panel.times
    for i, name in enumerate(_statics(schema, panel.id_parts)):
        arrays[f"static{i}"] = pack_ids(pd.Index(panel.static[name]))
    for i, column in enumerate(panel.covariates.values()):
        if isinstance(column, pd.Categorical):
            arrays[f"categories{i}"] = pack_ids(column.categories)
            column = column.codes
        arrays[f"covariate{i}"] = column
    meta = {
        "step": line.step.to_json(),
        "clock": asdict(line.clock),
        "schema": asdict(schema),
        "covariates": list(panel.covariates),
        "id_parts": list(panel.id_parts),
        "reading": panel.reading,
        "named": panel.named,
        "backend": panel.backend,
    }
    return meta, arrays


def unpack_panel(meta: Mapping[str, Any], arrays: Mapping[str, NDArray]) -> Panel:
    schema = Schema(**meta["schema"])
    ids = unpack_ids(arrays["ids"])
    parts = meta["id_parts"]
    per_series = [arrays[name] for name in ("origins", "shifts", "anchors")]
    static = {
        name: unpack_ids(arrays[f"static{i}"]) for i, name in enumerate(_statics(schema, parts))
    }
    covariates = {name: _covariate(arrays, i) for i, name in enumerate(meta["covariates"])}
    values = arrays["values"]
    offsets = arrays["offsets"]
    times = arrays.get("times")
    per_row = [*covariates.values(), *([] if times is None else [times])]
    if (
        values.ndim != 2
        or offsets.shape != (len(ids) + 1,)
        or offsets.dtype != np.int64
        or (offsets[0], offsets[-1]) != (0, len(values))
        or (np.diff(offsets) < 0).any()
        or any(part.shape != (len(ids),) for part in per_series)
        or any(part.shape != (len(values),) for part in per_row)
    ):
        raise InputError("its stored series do not fit together")
    polars = meta["backend"] == "polars" and find_spec("polars") is not None
    return Panel(
        values,
        offsets,
        ids,
        Timeline(Step.from_json(meta["step"]), Clock(**meta["clock"]), *per_series),
        pd.DataFrame(static, index=pd.RangeIndex(len(ids))),
        schema,
        covariates,
        times,
        id_parts=parts,
        reading=meta["reading"],
        named=bool(meta["named"]),
        backend="polars" if polars else "pandas",
    )


def _statics(schema: Schema, id_parts: Sequence[str]) -> list[str]:
    return list(dict.fromkeys([*schema.kept, *id_parts]))


def _covariate(arrays: Mapping[str, NDArray], i: int) -> NDArray | pd.Categorical:
    column = arrays[f"covariate{i}"]
    categories = arrays.get(f"categories{i}")
    if categories is None:
        return column
    return pd.Categorical.from_codes(column, unpack_ids(categories))
