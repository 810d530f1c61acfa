"""A fitted map as JSON and plain arrays, and the checks on reading one back."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from narrows.data import TRAITS, InputError
from narrows.mapping._atlas import Atlas
from narrows.mapping._batch import MIN_PAIRS, Spans
from narrows.mapping._describe import Describer
from narrows.mapping._metric import Balance, Lens
from narrows.mapping._model import Model
from narrows.mapping._options import Options
from narrows.mapping._readouts import Basis
from narrows.mapping._reservoir import Reservoir
from narrows.persistence import Stored, pack_ids, unpack_ids


def pack_model(model: Model) -> dict[str, NDArray]:
    describer, net = model.describer, model.describer.reservoir
    groups: dict[str, Any] = {
        "reservoir": [np.asarray(part, np.float64) for part in net],
        **{f"basis{i}": basis for i, basis in enumerate([describer.decoded, *describer.bases])},
        **{name: getattr(model, name) or [] for name in ("balance", "lens", "encoder", "decoder")},
    }
    arrays = {f"{name}.{i}": part for name, parts in groups.items() for i, part in enumerate(parts)}
    return arrays | {"units": describer.units, "noise": model.noise, "limits": model.limits}


def unpack_model(stored: Stored, options: Options) -> Model:
    """Rebuild a model. Kernels check no bounds, so every shape that they rely on is checked."""
    units = stored.array("units", (None,), np.float64)
    net, views = _reservoir(stored, options), range(1, len(options.views) + 2)
    decoded = _basis(stored, 0, len(units), 1, net.width)
    bases = [
        _basis(stored, i, len(units), len(options.horizons), len(net.drive) + 1) for i in views
    ]
    describer = Describer(options, net, decoded, bases, units)
    balanced, depth = options.metric == "balanced", len(options.hidden) + 1
    balance = Balance(*_group(stored, "balance", [(None,)] * 4)) if balanced else None
    if balance and (balance.sizes.min() < 1 or sum(balance.sizes.tolist()) != len(balance.centre)):
        raise InputError("its blocks of features do not add up")
    model = Model(
        describer,
        balance,
        Lens(*_group(stored, "lens", [(None,), (None, None)])) if balanced else None,
        _group(stored, "encoder", [(None, None)] * depth),
        _group(stored, "decoder", [(None, None)] * depth),
        stored.array("noise", (None, len(units)), np.float64),
        stored.array("limits", (2, len(units)), np.float64),
    )
    if not all(np.isfinite(array).all() for array in pack_model(model).values()):
        raise InputError("some of its weights are not finite")
    _try_out(model)
    return model


def pack_atlas(atlas: Atlas) -> dict[str, NDArray]:
    arrays = {name: getattr(atlas, name) for name in ("z", "codes", "spots", "sample")}
    starts = {} if atlas.starts is None else {"starts": pack_ids(atlas.starts)}
    return arrays | starts | {"ids": pack_ids(atlas.ids)}


def unpack_atlas(stored: Stored, options: Options, features: int) -> Atlas:
    ids = unpack_ids(stored.array("ids", (None,), np.uint8))
    starts = unpack_ids(stored.array("starts", (None,), np.uint8)) if options.window else None
    z = stored.array("z", (len(ids), options.n_components), np.float64)
    codes = stored.array("codes", (len(ids), features), np.float32)
    spots = stored.array("spots", (len(ids),), np.int64)
    sample = stored.array("sample", (None,), np.int64)
    if len(ids if starts is None else starts) != len(ids) or not np.isfinite(z[sample]).all():
        raise InputError("its fitted series do not fit together")
    return Atlas(ids, starts, z, codes, spots, options.window or 1, sample)


def _group(stored: Stored, name: str, shapes: list[Any], dtype: Any = None) -> list[NDArray]:
    return [stored.array(f"{name}.{i}", shape, dtype) for i, shape in enumerate(shapes)]


def _reservoir(stored: Stored, options: Options) -> Reservoir:
    units = options.n_units
    wiring = (units, units) if options.reservoir == "random" else (0, 0)
    shapes = [(), wiring, (units,), (units,), ()]
    coupling, matrix, drive, bias, lags = _group(stored, "reservoir", shapes, np.float64)
    if not 0 <= lags <= options.n_lags:
        raise InputError(f"its reservoir has {lags} delayed inputs")
    return Reservoir(float(coupling), matrix, drive, bias, int(lags))


def _basis(stored: Stored, view: int, channels: int, horizons: int, width: int) -> Basis:
    size, axes = width + horizons, (channels, width, None)
    shapes = [(channels, size, size), (channels, horizons, width), axes, axes]
    return Basis(*_group(stored, f"basis{view}", shapes, np.float64))


def _try_out(model: Model) -> None:
    """Pass a made-up series through and back, so that mismatched layers fail now, in NumPy."""
    rng, steps = np.random.default_rng(0), MIN_PAIRS + 1
    values = rng.standard_normal((steps, len(model.describer.units)))
    values.flags.writeable = False
    folded = model.describer.options.fold and model.balance is not None
    traits = np.zeros((1, len(TRAITS) if folded else 0))
    batch = Spans(values, np.array([0]), np.array([steps]), traits).batch(standardize=True)
    z = model.place(model.codes(batch))
    model.magnification(z.reshape(1, model.describer.options.n_components))
    model.decode(z)
