"""The features of models that were saved in format 1, and of `paper()` models of format 2.

This package only predicts, and is imported only when such a file is loaded. Saved weights fix
every number in it, and a test pins them.
"""

from narrows.forecasting.format1._builder import Format1Builder

__all__ = ["Format1Builder"]
