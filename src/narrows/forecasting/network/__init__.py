"""The cell and the decoder, as pure functions of a dictionary of weights."""

from narrows.forecasting.network._cell import divergence, loop, recur
from narrows.forecasting.network._columns import Columns, match_columns, weights_of_inputs
from narrows.forecasting.network._decoder import (
    FURTHEST_CANDIDATE,
    Decoded,
    Outcomes,
    decode,
    dependence,
    loss,
)
from narrows.forecasting.network._gradient import decoder_gradient
from narrows.forecasting.network._pretrained import Pretrained, pretrained
from narrows.forecasting.network._weights import Array, Sizes, Weights, initial, shapes

__all__ = [
    "FURTHEST_CANDIDATE",
    "Array",
    "Columns",
    "Decoded",
    "Outcomes",
    "Pretrained",
    "Sizes",
    "Weights",
    "decode",
    "decoder_gradient",
    "dependence",
    "divergence",
    "initial",
    "loop",
    "loss",
    "match_columns",
    "pretrained",
    "recur",
    "shapes",
    "weights_of_inputs",
]
