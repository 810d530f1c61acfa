"""Incidents: stretches in which a series did what it does not usually do. No network is used."""

from narrows.forecasting.incidents._describing import Incident
from narrows.forecasting.incidents._finding import find_incidents, outside_incidents
from narrows.forecasting.incidents._reporting import up_to_date, warn_of_short
from narrows.forecasting.incidents._table import check_options, first_time, incident_table

__all__ = [
    "Incident",
    "check_options",
    "find_incidents",
    "first_time",
    "incident_table",
    "outside_incidents",
    "up_to_date",
    "warn_of_short",
]
