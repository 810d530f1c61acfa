"""The fields of a saved `Forecaster`."""

from narrows.persistence.fields._declare import Array, Fields

FIELDS = Fields(
    meta={
        "options": dict,
        "model": dict,
        "step": dict,
        "seasons": list,
        "h": int,
        "steps": int,
        "history": dict | None,
    },
    arrays={
        "weights.*_bias": Array("float32", "_", optional=True),
        "weights.*": Array("float32", "_ _", optional=True),
        "factors": Array("float64", "11"),
        "copula": Array("float64", "10"),
        "loadings": Array("float64", "members _"),
        "keys": Array("uint64", "_"),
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
