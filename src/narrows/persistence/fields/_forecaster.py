"""The fields of a saved `Forecaster`."""

from narrows.persistence.fields._declare import Array, Fields

# The axes of each layer's inputs and outputs. Its biases lie along the second.
_LAYERS = {
    "encoder_input": "encoder_columns hidden",
    "recurrent": "hidden gates",
    "encoder": "hidden latent_moments",
    "prior_input": "hidden hidden",
    "prior": "hidden latent_moments",
    "gru_input": "latent gates",
    "gru_candidate": "hidden hidden",
    "decoder_state": "state width",
    "decoder_side": "side_columns width",
    "decoder": "width width",
    "mixture": "width candidates",
    "effects": "width effects",
    "head": "width outputs",
    "zero": "width 1",
    "reversion": "width 1",
    "dependence": "state 10",
}
# Absent where no network was trained.
_WEIGHTS = {
    **_LAYERS,
    **{f"{name}_bias": axes.split()[1] for name, axes in _LAYERS.items()},
    "member": "members _",
    "member_head": "members width outputs",
    "member_head_bias": "members outputs",
}

FIELDS = Fields(
    meta={
        "options": dict,
        "step": dict,
        "seasons": list,
        "h": int,
        "training_steps": int,
        # `columns` is null in a file of format 1, which has just those of the builder "format1".
        "features": {"builder": str, "settings": dict, "columns": dict | None},
        "network": {
            "hidden": int,
            "latent": int,
            "width": int,
            "gaussian": bool,
            "hurdle": bool,
            "copula": bool,
            "member_heads": bool,
            "reversion": bool,
            "expands": bool,
        },
        "network_share": float | int,
        "draws_latent": bool,
        "seed": int,
        "bin_margins": list | None,
        "history": dict | None,
    },
    arrays={
        **{
            f"{network}.{name}": Array("float32", axes, optional=True)
            for network in ("weights", "totals_weights")
            for name, axes in _WEIGHTS.items()
        },
        "calibration.factors": Array("float64", "11"),
        "calibration.copula": Array("float64", "10"),
        "calibration.loadings": Array("float64", "members _"),
        "member_keys": Array("uint64", "_"),
        # The recent past of the fitted series, unless it was saved without its data.
        "history.values": Array("float64", "rows 1", optional=True),
        "history.offsets": Array("int64", "_", optional=True),
        "history.ids": Array("uint8", "_", optional=True),
        "history.origins": Array("int64 float64", "series", optional=True),
        "history.shifts": Array("int64", "series", optional=True),
        "history.anchors": Array("int32 int64", "series", optional=True),
        "history.times": Array("int64 float64", "rows", optional=True),
        "history.static*": Array("uint8", "_", optional=True),
        "history.covariate*": Array("float64 int8 int16 int32 int64", "rows", optional=True),
        "history.categories*": Array("uint8", "_", optional=True),
    },
)
