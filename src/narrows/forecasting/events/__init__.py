"""The user's table of named events, and the steps of each series that they cover."""

from narrows.forecasting.events._cover import Cover
from narrows.forecasting.events._reading import UnknownSeriesWarning, event_frame, event_table
from narrows.forecasting.events._steps import datings, ends_of
from narrows.forecasting.events._table import EventTable

__all__ = [
    "Cover",
    "EventTable",
    "UnknownSeriesWarning",
    "datings",
    "ends_of",
    "event_frame",
    "event_table",
]
