"""The features that format 1 models read, and their fallback. Saved models fix every number.

To change a feature, give it a new name or a new builder; a test pins the values of these.
"""

from narrows.forecasting.features.format1._builder import Format1Builder

__all__ = ["Format1Builder"]
