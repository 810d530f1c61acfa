"""The last stage: what a forecast may not do, whatever the network says."""

from narrows.forecasting.constraints._sizes import limited, size_limits
from narrows.forecasting.constraints._support import Support, without_rare_negatives

__all__ = ["Support", "limited", "size_limits", "without_rare_negatives"]
