"""The fields of a saved `SeriesMap`."""

from narrows.persistence.fields._declare import Array, Fields

# The measurements that have a value for each channel, and those that have one for each of its bins.
_SINGLE = (
    *("level", "amplitude", "count", "steps", "missing", "trend", "steady", "swing"),
    *("rising", "stuck", "zeros", "spikes", "dips", "spikiness", "cycle", "rhythm"),
    *("smoothness", "correlation", "period", "periodic", "asymmetry", "rise", "timescale"),
)
_BINNED = ("part", "day", "week", "year", "repeat", "closed", "share", "line", "color", "phase")

FIELDS = Fields(
    meta={
        "options": dict,
        "step": dict,
        "quality": float | int,
        # The names of an encoding's columns: features, then the traits of folded curves.
        "features": list,
        "traits": list,
        "magnitudes": bool | None,
        "rates": str,
        "format1": bool,
        # Those of the wide frame that was fitted, if it was one.
        "columns": list | None,
        # What the user's labels are called, if any were set.
        "label_name": str | None,
        # What the series were measured on, and how far each measure drifts within a healthy one.
        "measures": dict | None,
        "drift": dict,
        # Those of the clusters, in a map from a format 2 file. Others work theirs out.
        "descriptions": list | None,
    },
    arrays={
        "reservoir.coupling": Array("float64", ""),
        "reservoir.wiring": Array("float64", "wired wired"),
        "reservoir.drive": Array("float64", "units"),
        "reservoir.bias": Array("float64", "units"),
        "reservoir.lags": Array("int64", ""),
        "units": Array("float64", "channels"),
        "colors.mean": Array("float64", "bands", optional=True),
        "colors.covariance": Array("float64", "bands bands", optional=True),
        # The basis of each view's readouts, and that of the decoded readout.
        "readouts.*.pooled": Array("float64", "channels moments moments"),
        "readouts.*.centre": Array("float64", "channels horizons width"),
        "readouts.*.whiten": Array("float64", "channels width directions"),
        "readouts.*.unwhiten": Array("float64", "channels width directions"),
        "decoded.pooled": Array("float64", "channels decoded_moments decoded_moments"),
        "decoded.centre": Array("float64", "channels 1 decoded_width"),
        "decoded.whiten": Array("float64", "channels decoded_width decoded_directions"),
        "decoded.unwhiten": Array("float64", "channels decoded_width decoded_directions"),
        # The metric, if it is "balanced".
        "scaler.centre": Array("float64", "features", optional=True),
        "scaler.scale": Array("float64", "features", optional=True),
        "scaler.sizes": Array("int64", "blocks", optional=True),
        "scaler.gains": Array("float64", "blocks", optional=True),
        "projection.centre": Array("float64", "features", optional=True),
        "projection.axes": Array("float64", "features _", optional=True),
        "encoder.layer*": Array("float32 float64", "_ _"),
        "decoder.layer*": Array("float32 float64", "_ _"),
        "decoder.noise": Array("float64", "_ channels"),
        "decoder.limits": Array("float64", "2 channels"),
        # The fitted series, unless it was saved without its data.
        "points.ids": Array("uint8", "_", optional=True),
        "points.starts": Array("uint8", "_", optional=True),
        "points.z": Array("float64", "points _", optional=True),
        "points.encodings": Array("float32", "points _", optional=True),
        "points.positions": Array("int64", "points", optional=True),
        "points.sample": Array("int64", "_", optional=True),
        "points.shapes": Array("float32", "points _", optional=True),
        "labels.ids": Array("uint8", "_", optional=True),
        "labels.values": Array("uint8", "_", optional=True),
        # Alerts and clusters, which are also absent from a map that was fitted in format 1.
        "points.summaries": Array("float64", "points _", optional=True),
        **{f"measures.{name}": Array("float32 float64", "points _", True) for name in _SINGLE},
        **{f"measures.{name}": Array("float32 float64", "points _ _", True) for name in _BINNED},
        "points.clusters": Array("int64", "points", optional=True),
        "clusters.typical": Array("int64", "_ 3", optional=True),
        "allowance.short": Array("float64", "3", optional=True),
        "allowance.gappy": Array("float64", "2 3", optional=True),
        "allowance.tried": Array("float64", "2 3", optional=True),
        "allowance.present": Array("float64", "", optional=True),
        "allowance.gaps": Array("float64", "2", optional=True),
    },
)
