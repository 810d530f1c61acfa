"""The fields of a saved `SeriesMap`."""

from narrows.persistence.fields._declare import Array, Fields

FIELDS = Fields(
    meta={"params": dict, "step": dict, "quality": float | int},
    arrays={
        "reservoir.0": Array("float64", ""),
        "reservoir.1": Array("float64", "wired wired"),
        "reservoir.2": Array("float64", "units"),
        "reservoir.3": Array("float64", "units"),
        "reservoir.4": Array("float64", ""),
        "basis*": Array("float64", "channels _ _"),
        "balance.*": Array("float32 float64 int64", "_", optional=True),
        "lens.0": Array("float32 float64", "_", optional=True),
        "lens.1": Array("float32 float64", "_ _", optional=True),
        "encoder.*": Array("float32 float64", "_ _"),
        "decoder.*": Array("float32 float64", "_ _"),
        "units": Array("float64", "channels"),
        "noise": Array("float64", "_ channels"),
        "limits": Array("float64", "2 channels"),
        # The fitted series, unless it was saved without its data.
        "ids": Array("uint8", "_", optional=True),
        "starts": Array("uint8", "_", optional=True),
        "z": Array("float64", "points components", optional=True),
        "codes": Array("float32", "points features", optional=True),
        "spots": Array("int64", "points", optional=True),
        "sample": Array("int64", "_", optional=True),
    },
)
