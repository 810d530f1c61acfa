"""The cell and the decoder, as pure functions of a dictionary of weights."""

from narrows.forecasting.network._cell import divergence, loop, recur
from narrows.forecasting.network._columns import Columns, match_columns
from narrows.forecasting.network._decoder import decode, loss
from narrows.forecasting.network._weights import Sizes, Weights, initial, shapes

__all__ = [
    "Columns",
    "Sizes",
    "Weights",
    "decode",
    "divergence",
    "initial",
    "loop",
    "loss",
    "match_columns",
    "recur",
    "shapes",
]
