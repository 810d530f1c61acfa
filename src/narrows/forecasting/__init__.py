"""The forecaster: a stochastic GRU trained with the recurrent information bottleneck."""

from narrows.forecasting._forecaster import Forecaster

__all__ = ["Forecaster"]
