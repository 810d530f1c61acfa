"""Today's format: what a file of each kind of model holds. No estimator's class is named here."""

from narrows.persistence.fields import _forecaster, _map

FIELDS = {"SeriesMap": _map.FIELDS, "Forecaster": _forecaster.FIELDS}

__all__ = ["FIELDS"]
