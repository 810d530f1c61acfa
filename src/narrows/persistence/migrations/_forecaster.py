"""A `Forecaster` of each old format, as one of the next."""

from copy import deepcopy
from typing import Any

from numpy.typing import NDArray

from narrows.persistence.migrations._options import options_from_format1

_RENAMED = {
    "factors": "calibration.factors",
    "copula": "calibration.copula",
    "loadings": "calibration.loadings",
    "keys": "member_keys",
}
# Format 1 read this many steps beyond its longest lag, whatever its window.
_MARGIN = 64


def from_format1(
    meta: dict[str, Any], arrays: dict[str, NDArray]
) -> tuple[dict[str, Any], dict[str, NDArray]]:
    model = meta["model"]
    history = meta["history"]
    design = model["design"]
    geometry = model["design"]["geometry"]
    settings = {
        **{k: design[k] for k in ("window", "members", "cycles", "future", "past", "static")},
        **{k: geometry[k] for k in ("season", "long_season", "memory", "lags")},
        "max_lead": geometry["reach"],
        "min_history": design["least"],
        "margin": _MARGIN,
    }
    migrated = {
        **{k: meta[k] for k in ("step", "seasons", "h")},
        "options": options_from_format1(meta["options"]),
        "history": history
        and history | {"schema": options_from_format1(history["schema"]), "id_parts": []},
        "training_steps": meta["steps"],
        "features": {"builder": "format1", "settings": settings, "columns": None},
        "network": {k: model["sizes"][k] for k in ("hidden", "latent", "width", "gaussian")}
        | {"hurdle": False},
        "network_share": model["share"],
        "draws_latent": model["draws_latent"],
        "seed": model["seed"],
        "bin_margins": None,
    }
    return migrated, {_RENAMED.get(name, name): array for name, array in arrays.items()}


def from_format2(
    meta: dict[str, Any], arrays: dict[str, NDArray]
) -> tuple[dict[str, Any], dict[str, NDArray]]:
    meta = deepcopy(meta)
    settings = meta["features"]["settings"]
    if meta["features"]["builder"] == "ensemble":
        settings["cold_start"] = settings.pop("newcomers")
        settings["bounds"] = {"lower": "auto", "upper": "auto"}
        settings["cleans"] = False
        settings["usual_sign"] = 1
        settings["effects"] |= {"interacting": [], "autoregressive": False, "events": None}
        settings["effects"]["calendar"] |= {"holiday_dates": [], "near_days": []}
        for covariate in settings["effects"]["covariates"]:
            covariate["steady"] = False
        # What was learned from negative values would point the wrong way if they were negated.
        has_learned = meta["training_steps"] > 0 or bool(settings["effects"]["columns"])
        settings["negates_costs"] = not (has_learned and settings["cold_start"]["signed"])
    meta["options"]["bounds"] = "auto"
    meta["options"]["events"] = None
    if meta["history"] is not None:
        meta["history"]["reading"] = None
    # In format 2, just the networks with a hurdle gave the dependence between leads.
    meta["network"]["copula"] = meta["network"]["hurdle"]
    meta["network"]["member_heads"] = False
    meta["network"]["reversion"] = False
    meta["network"]["expands"] = False
    return meta, arrays
