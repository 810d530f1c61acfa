"""The default features: a bank of simple forecasters, and the record of each.

The pretrained weights, and every saved model, fix their numbers; a test pins them.
"""

from narrows.forecasting.features.ensemble._builder import EnsembleBuilder
from narrows.forecasting.features.ensemble._describe import column_names, compile_kernels, describe
from narrows.forecasting.features.ensemble._features import EnsembleFeatures
from narrows.forecasting.features.ensemble._history import History

__all__ = [
    "EnsembleBuilder",
    "EnsembleFeatures",
    "History",
    "column_names",
    "compile_kernels",
    "describe",
]
