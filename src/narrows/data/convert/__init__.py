"""The ways in: frames, arrays, light curves, files and future covariates."""

from narrows.data.convert._convert import to_panel
from narrows.data.convert._files import read
from narrows.data.convert._future import future_covariates
from narrows.data.convert._tables import as_table

__all__ = ["as_table", "future_covariates", "read", "to_panel"]
