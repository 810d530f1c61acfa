"""The last stage: what a forecast may not do, whatever the network says."""

from narrows.forecasting.constraints._bounds import Bounds
from narrows.forecasting.constraints._signs import read_signs, usual_sign
from narrows.forecasting.constraints._sizes import with_usual_sizes, without_lone_trend
from narrows.forecasting.constraints._support import Support

__all__ = [
    "Bounds",
    "Support",
    "read_signs",
    "usual_sign",
    "with_usual_sizes",
    "without_lone_trend",
]
