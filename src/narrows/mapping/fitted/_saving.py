"""A fitted map as the fields that `narrows.persistence` declares, and back.

Those declarations check that the arrays fit each other. What is checked here is that they also fit
the options, since kernels check no bounds.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.data import InputError, Step
from narrows.mapping.analysis import Overlap, ScoreBias
from narrows.mapping.decoding import Decoder
from narrows.mapping.embedding import BlockScaler, Projection
from narrows.mapping.features import TIMING_BINS, FeatureExtractor
from narrows.mapping.fitted._clusters import Clusters
from narrows.mapping.fitted._map import Analysis, FittedMap
from narrows.mapping.measures import Catalog, Measurements, Plan
from narrows.mapping.model import MapModel
from narrows.mapping.options import MIN_STEPS, MapOptions
from narrows.mapping.points import PointIndex, Traits
from narrows.mapping.reservoir import ReadoutBasis, Reservoir
from narrows.mapping.series import Spans, Summary
from narrows.persistence import Stored, pack_ids, unpack_ids

# What files call the `ScoreBias`.
_BIAS = "allowance"
_MEASURES = "measures."


def pack(fitted: FittedMap, options: Mapping[str, Any]) -> tuple[dict, dict[str, NDArray]]:
    model = fitted.model
    meta = {
        "options": options,
        "step": fitted.step.to_json(),
        "quality": fitted.quality,
        "features": model.extractor.columns,
        **model.traits.pack()[0],
        "rates": fitted.rates,
        "format1": fitted.format1,
        "columns": fitted.columns,
        "label_name": None if fitted.labels is None else fitted.labels.name,
        "measures": fitted.analysis and fitted.analysis.measurements.plan.to_json(),
        "drift": fitted.analysis.drift if fitted.analysis else {},
        "descriptions": fitted.analysis and fitted.analysis.descriptions,
    }
    arrays = _pack_model(model)
    if fitted.labels is not None:
        arrays["labels.ids"] = pack_ids(fitted.labels.index)
        arrays["labels.values"] = pack_ids(pd.Index(fitted.labels))
    if fitted.index is not None:
        arrays |= _pack_index(fitted.index)
    if fitted.analysis is not None:
        arrays |= _pack_analysis(fitted.analysis)
    return meta, arrays


def unpack(stored: Stored, options: MapOptions) -> FittedMap:
    meta = stored.meta
    model = _unpack_model(stored, options)
    if not all(np.isfinite(array).all() for array in _pack_model(model).values()):
        raise InputError("some of its weights are not finite")
    _try_out(model)
    index = _unpack_index(stored, model) if "points.ids" in stored.arrays else None
    analysis = None if index is None or meta["format1"] else _unpack_analysis(stored, index)
    step = Step.from_json(meta["step"])
    quality = float(meta["quality"])
    columns = meta["columns"] and [str(name) for name in meta["columns"]]
    fitted = FittedMap(
        model, index, analysis, step, quality, meta["rates"], meta["format1"], columns
    )
    return fitted.with_labels(_unpack_labels(stored), meta["options"]["id_col"])


def _unpack_labels(stored: Stored) -> pd.Series | None:
    if stored.meta["label_name"] is None:
        return None
    ids, values = (
        unpack_ids(stored.array(f"labels.{part}", (None,))) for part in ("ids", "values")
    )
    if len(ids) != len(values):
        raise InputError("its labels do not fit their ids")
    return pd.Series(values, ids, name=stored.meta["label_name"])


def _pack_model(model: MapModel) -> dict[str, NDArray]:
    extractor = model.extractor
    decoder = model.decoder
    views = zip(extractor.views, extractor.bases, strict=True)
    records: dict[str, Any] = {
        "reservoir": extractor.reservoir,
        "decoded": extractor.decoded,
        **{f"readouts.{view}": basis for view, basis in views},
        "scaler": model.scaler,
        "projection": model.projection,
    }
    arrays = {
        f"{name}.{field}": np.asarray(value)
        for name, record in records.items()
        if record is not None
        for field, value in record._asdict().items()
    }
    for name, layers in [("encoder", model.encoder), ("decoder", decoder.layers)]:
        arrays |= {f"{name}.layer{depth}": layer for depth, layer in enumerate(layers)}
    ends = {"decoder.noise": decoder.noise, "decoder.limits": decoder.limits}
    return arrays | ends | {"units": extractor.units} | model.traits.pack()[1]


def _unpack_model(stored: Stored, options: MapOptions) -> MapModel:
    arrays = stored.arrays
    net = _reservoir(stored, options)
    bases = [
        _basis(stored, f"readouts.{view}", len(options.horizons), len(net.drive) + 1)
        for view in ("values", *options.views)
    ]
    decoded = _basis(stored, "decoded", 1, net.width)
    columns = tuple(stored.meta["features"])
    extractor = FeatureExtractor(options, net, decoded, bases, arrays["units"], columns)
    if unknown := [name for name in columns if name not in extractor.known_columns]:
        raise InputError(f"it reads an unknown feature, {unknown[0]!r}")
    scaler = None
    projection = None
    if options.metric == "balanced":
        scaler = _record(BlockScaler, stored, "scaler")
        projection = _record(Projection, stored, "projection")
        if scaler.sizes.tolist() != [block.size for block in extractor.blocks]:
            raise InputError("its blocks of features do not add up")
    depths = range(len(options.hidden) + 1)
    encoder = [arrays[f"encoder.layer{depth}"] for depth in depths]
    layers = [arrays[f"decoder.layer{depth}"] for depth in depths]
    decoder = Decoder(layers, arrays["decoder.noise"], arrays["decoder.limits"])
    return MapModel(
        extractor, Traits.unpack(stored.meta, arrays), scaler, projection, encoder, decoder
    )


def _pack_index(index: PointIndex) -> dict[str, NDArray]:
    arrays = {"ids": pack_ids(index.ids), "z": index.z, "encodings": index.encodings}
    arrays |= {"positions": index.overlap.positions, "sample": index.sample, "shapes": index.shapes}
    if index.starts is not None:
        arrays["starts"] = pack_ids(index.starts)
    return {f"points.{name}": array for name, array in arrays.items()}


def _unpack_index(stored: Stored, model: MapModel) -> PointIndex:
    options = model.options
    ids = unpack_ids(stored.arrays["points.ids"])
    starts = unpack_ids(stored.arrays["points.starts"]) if options.window else None
    z = stored.arrays["points.z"]
    encodings = stored.arrays["points.encodings"]
    sample = stored.arrays["points.sample"]
    shapes = stored.array("points.shapes", (len(ids), None))
    if (
        z.shape != (len(ids if starts is None else starts), options.n_components)
        or encodings.shape != (len(ids), model.n_features)
        or shapes.shape[1] not in (0, TIMING_BINS["shape"] * model.extractor.n_channels)
        or not np.isfinite(z[sample]).all()
    ):
        raise InputError("its fitted series do not fit together")
    overlap = Overlap(stored.arrays["points.positions"], options.window or 1)
    return PointIndex(ids, starts, z, encodings, overlap, sample, shapes)


def _pack_analysis(analysis: Analysis) -> dict[str, NDArray]:
    arrays = {f"{_BIAS}.{name}": value for name, value in analysis.bias._asdict().items()}
    arrays |= {f"{_MEASURES}{name}": a for name, a in analysis.measurements.arrays.items()}
    return arrays | {
        "points.summaries": analysis.summaries,
        "points.clusters": analysis.clusters.labels,
        "clusters.typical": analysis.clusters.typical,
    }


def _unpack_analysis(stored: Stored, index: PointIndex) -> Analysis:
    channels = len(stored.arrays["units"])
    summaries = stored.array("points.summaries", (None, Summary.width(channels)))
    labels = stored.arrays["points.clusters"]
    typical = stored.arrays["clusters.typical"]
    descriptions = stored.meta["descriptions"] and [str(one) for one in stored.meta["descriptions"]]
    counts = {labels.max() + 1, len(typical), len(descriptions or typical)}
    if len(counts) > 1 or typical.max() >= len(index.ids):
        raise InputError("its clusters do not fit together")
    bias = _record(ScoreBias, stored, _BIAS)
    drift = {name: float(value) for name, value in stored.meta["drift"].items()}
    clusters = Clusters(labels, typical)
    return Analysis(summaries, bias, clusters, _measurements(stored, index), drift, descriptions)


def _measurements(stored: Stored, index: PointIndex) -> Measurements:
    names = (name for name in stored.arrays if name.startswith(_MEASURES))
    arrays = {name.removeprefix(_MEASURES): stored.arrays[name] for name in names}
    measurements = Measurements(Plan.from_json(stored.meta["measures"]), arrays)
    Catalog(measurements.take(index.sample[:1])).measures  # noqa: B018  It fails if they do not fit.
    return measurements


def _record(kind: Any, stored: Stored, name: str) -> Any:
    return kind(*(stored.arrays[f"{name}.{field}"] for field in kind._fields))


def _reservoir(stored: Stored, options: MapOptions) -> Reservoir:
    net = _record(Reservoir, stored, "reservoir")
    units = options.n_units
    wired = units if options.reservoir == "random" else 0
    if (len(net.drive), len(net.wiring)) != (units, wired) or not 0 <= net.lags <= options.n_lags:
        raise InputError("its reservoir does not fit its options")
    return net._replace(coupling=float(net.coupling), lags=int(net.lags))


def _basis(stored: Stored, name: str, horizons: int, width: int) -> ReadoutBasis:
    stored.array(f"{name}.pooled", (None, width + horizons, width + horizons))
    stored.array(f"{name}.centre", (None, horizons, width))
    return _record(ReadoutBasis, stored, name)


def _try_out(model: MapModel) -> None:
    """Pass a made-up series through and back, so that mismatched layers fail now, in NumPy."""
    extractor = model.extractor
    values = np.random.default_rng(0).standard_normal((MIN_STEPS, extractor.n_channels))
    spans = Spans.whole(values, len(model.traits))
    z = model.place(model.encode(spans.batch(standardize=True)))
    model.decoder.magnification(extractor, z.reshape(1, extractor.options.n_components))
    model.decoder.readouts(extractor, z)
