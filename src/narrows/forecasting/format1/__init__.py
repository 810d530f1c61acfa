"""The features that format 1 models read, and their fallback. Saved models fix every number.

Of new models, only the poster's reads any of them: the last value, scaled by the range so far.

To change a feature, give it a new name or a new builder; a test pins the values of these.
"""

from narrows.forecasting.format1._builder import Format1Builder, smoothed

__all__ = ["Format1Builder", "smoothed"]
