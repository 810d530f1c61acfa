"""The types of array that the forecaster passes round, and how its kernels are compiled."""

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from narrows import compute

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]

_FAST = {"reassoc", "contract"}
kernel = compute.kernel(fastmath=_FAST)
lean_kernel = compute.lean_kernel(fastmath=_FAST)
#: For a function that kernels call, and that allocates nothing. From Python it runs uncompiled.
subroutine = register_jitable(fastmath=_FAST, error_model="numpy", _nrt=False)
#: The same, for one that runs once a step. A call would cost more than it does.
inlined = register_jitable(fastmath=_FAST, error_model="numpy", _nrt=False, forceinline=True)
