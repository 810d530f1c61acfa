"""The third stage: many simple forecasts of a plain series, and the record of each.

`SmoothedSeries.of` runs the smoothers. `find_candidates` makes the forecasts, by name and unscaled.
`describe` goes on to scale them for the network. The compiled loops are in `kernels`.

The pretrained weights, and every saved model, fix these numbers; a test pins them.
"""

from narrows.forecasting.candidates._candidates import Candidates, find_candidates
from narrows.forecasting.candidates._describe import (
    column_names,
    compile_kernels,
    describe,
    network_inputs,
    scale_forecasts,
)
from narrows.forecasting.candidates._named import NamedInputs
from narrows.forecasting.candidates._smoothed import SmoothedSeries
from narrows.forecasting.candidates.kernels import ERROR, LANES, burg

__all__ = [
    "ERROR",
    "LANES",
    "Candidates",
    "NamedInputs",
    "SmoothedSeries",
    "burg",
    "column_names",
    "compile_kernels",
    "describe",
    "find_candidates",
    "network_inputs",
    "scale_forecasts",
]
