"""The last stage: what a forecast may not do, whatever the network says."""

from narrows.forecasting.constraints._sizes import with_usual_sizes, without_lone_trend
from narrows.forecasting.constraints._support import Support, without_rare_negatives

__all__ = ["Support", "with_usual_sizes", "without_lone_trend", "without_rare_negatives"]
