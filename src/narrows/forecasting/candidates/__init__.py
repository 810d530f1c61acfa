"""The third stage: many simple forecasts of a plain series, and the record of each.

The pretrained weights, and every saved model, fix their numbers; a test pins them.
"""

from narrows.forecasting.candidates._describe import column_names, compile_kernels, describe
from narrows.forecasting.candidates._history import History
from narrows.forecasting.candidates._smoothers import ERROR

__all__ = ["ERROR", "History", "column_names", "compile_kernels", "describe"]
