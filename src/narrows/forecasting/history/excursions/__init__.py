"""Finding the values of a history that are odd, and those that are in doubt."""

from narrows.forecasting.history.excursions._excursions import (
    Excursions,
    find_excursions,
    opening_steps,
)
from narrows.forecasting.history.excursions._series import NEVER

__all__ = ["NEVER", "Excursions", "find_excursions", "opening_steps"]
