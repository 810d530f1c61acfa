"""The types of array that the forecaster passes round, and how its kernels are compiled."""

import numpy as np
from numpy.typing import NDArray

from narrows import compute

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.int64]

kernel = compute.kernel(fastmath={"reassoc", "contract"})
#: For a function that runs once a step. A call would cost more than it does.
inlined = compute.kernel(fastmath={"reassoc", "contract"}, forceinline=True)
