"""A fitted model as the named fields of a model file, and back."""

from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from narrows.data import InputError
from narrows.forecasting import network
from narrows.forecasting._checks import LAYER_SIZE
from narrows.forecasting._model import ForecastModel
from narrows.forecasting.features import FeatureBuilder
from narrows.forecasting.network import Columns, Sizes, Weights
from narrows.forecasting.paper import PaperBuilder
from narrows.forecasting.pipeline import PipelineBuilder
from narrows.options import check, number, one_of, whole
from narrows.persistence import Stored

#: The builders of new models. A model file may also name "format1".
BUILDERS: dict[str, type[FeatureBuilder]] = {b.name: b for b in (PipelineBuilder, PaperBuilder)}
_CALIBRATION = ("factors", "copula", "loadings")
_LAYERS = ("hidden", "latent", "width")
_HEADS = ("gaussian", "hurdle", "copula", "member_heads", "reversion", "expands")


def pack_model(model: ForecastModel) -> tuple[dict[str, Any], dict[str, NDArray]]:
    builder = model.builder
    meta = {
        "features": {
            "builder": builder.name,
            "settings": asdict(builder),
            "columns": builder.columns._asdict(),
        },
        "network": {name: getattr(model.sizes, name) for name in (*_LAYERS, *_HEADS)},
        "network_share": model.share,
        "draws_latent": model.draws_latent,
        "seed": model.seed,
    }
    arrays = {f"calibration.{name}": getattr(model, name) for name in _CALIBRATION}
    arrays |= {f"weights.{name}": array for name, array in model.weights.items()}
    arrays |= {f"totals_weights.{name}": array for name, array in model.totals_weights.items()}
    return meta, arrays | {"member_keys": model.keys}


def unpack_model(stored: Stored) -> ForecastModel:
    """Rebuild a model, with its weights matched by name to the features that are built today."""
    meta = stored.meta
    features = meta["features"]
    layers = meta["network"]
    builder = _builder_named(features["builder"]).from_json(features["settings"])
    share = check("The network's share", meta["network_share"], number(0, 1))
    for layer in _LAYERS:
        check(layer, layers[layer], LAYER_SIZE)
    saved = Columns(**features["columns"]) if features["columns"] else builder.columns
    members = builder.members

    def read(prefix: str) -> Weights:
        shapes = network.shapes(Sizes.of(saved, members, **layers))
        weights = {name: stored.array(f"{prefix}.{name}", shape) for name, shape in shapes.items()}
        if not all(np.isfinite(array).all() for array in weights.values()):
            raise InputError("some of its weights are not finite")
        return network.match_columns(weights, saved, builder.columns, members)

    return ForecastModel(
        builder,
        Sizes.of(builder.columns, members, **layers),
        read("weights") if share or "weights.head" in stored.arrays else {},
        share=share,
        factors=stored.arrays["calibration.factors"],
        copula=stored.arrays["calibration.copula"],
        loadings=stored.array("calibration.loadings", (members, None)),
        draws_latent=meta["draws_latent"],
        keys=stored.array("member_keys", (members if members > 1 else None,)),
        seed=check("The seed", meta["seed"], whole(1, 2**63)),
        totals_weights=read("totals_weights") if "totals_weights.head" in stored.arrays else {},
    )


def _builder_named(name: str) -> type[FeatureBuilder]:
    check("The feature builder", name, one_of(*BUILDERS, "format1"))
    if name in BUILDERS:
        return BUILDERS[name]
    from narrows.forecasting.format1 import Format1Builder

    return Format1Builder
