"""From coordinates back to readouts, and to series simulated with them."""

from narrows.mapping.decoding._decoder import Decoder
from narrows.mapping.decoding._simulation import BURN_IN

__all__ = ["BURN_IN", "Decoder"]
