"""From features to coordinates: the metric, and the autoencoder with its training."""

from narrows.mapping.embedding._losses import LEAST_ERROR, distance_forms, readout_errors
from narrows.mapping.embedding._metric import BlockScaler, Projection
from narrows.mapping.embedding._network import Layers, forward, jacobian
from narrows.mapping.embedding._training import train

__all__ = [
    "LEAST_ERROR",
    "BlockScaler",
    "Layers",
    "Projection",
    "distance_forms",
    "forward",
    "jacobian",
    "readout_errors",
    "train",
]
