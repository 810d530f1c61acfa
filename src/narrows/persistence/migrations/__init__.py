"""Steps from each released format to the next. They see JSON and arrays, and no estimator."""

from narrows.persistence.migrations import _forecaster, _map

#: For each old format and kind of model, the function from its (meta, arrays) to the next's.
STEPS = {
    1: {"SeriesMap": _map.from_format1, "Forecaster": _forecaster.from_format1},
    2: {"SeriesMap": _map.from_format2, "Forecaster": _forecaster.from_format2},
}

__all__ = ["STEPS"]
