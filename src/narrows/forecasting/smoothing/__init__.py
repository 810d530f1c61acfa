"""The simple forecast: a mixture of exponential smoothers, with Gaussian errors.

Backtests compare with it, and series that are too short for the poster's network get it.
"""

from narrows.forecasting.smoothing._forecast import fill_blanks, smooth, smoothed

__all__ = ["fill_blanks", "smooth", "smoothed"]
