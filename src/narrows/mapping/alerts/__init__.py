"""From all that is odd about a series to its severity, and the reason for an alert."""

from narrows.mapping.alerts._assess import Assessor, mark_dead_sensors
from narrows.mapping.alerts._past import measure_drift
from narrows.mapping.alerts._pieces import like_fitted
from narrows.mapping.alerts._reasons import UNLIKE_FITTED

__all__ = ["UNLIKE_FITTED", "Assessor", "like_fitted", "mark_dead_sensors", "measure_drift"]
