"""Two routines of BLAS and LAPACK that Numba does not offer, callable from kernels."""

from typing import Any

import llvmlite.binding
import numpy as np
from numba import types
from numba.extending import get_cython_function_address
from numpy.typing import NDArray

from narrows.compute import kernel

_STRIP = 24
_LOWER, _PLAIN, _TRANSPOSED = b"LNT"


def _routine(library: str, name: str, arguments: int) -> Any:
    """SciPy's routine under a name: code that calls through a pointer could not be cached."""
    address = get_cython_function_address(f"scipy.linalg.cython_{library}", name)
    llvmlite.binding.add_symbol(f"narrows_{name}", address)
    return types.ExternalFunction(f"narrows_{name}", types.void(*[types.voidptr] * arguments))


_dgemm, _dposv = _routine("blas", "dgemm", 13), _routine("lapack", "dposv", 8)


@kernel
def add_products(rows: NDArray, total: NDArray) -> None:
    """Add ``rows.T @ rows`` to `total`, of which only the upper triangle is then right.

    Strips along the diagonal run faster than BLAS's own symmetric product at these sizes.
    """
    flags, sizes, ones = np.empty(2, np.uint8), np.empty(4, np.int32), np.ones(1)
    flags[0], flags[1], sizes[2], sizes[3] = _PLAIN, _TRANSPOSED, len(rows), len(total)
    plain, turned, one = flags.ctypes, flags[1:].ctypes, ones.ctypes
    m, n, k, stride = sizes.ctypes, sizes[1:].ctypes, sizes[2:].ctypes, sizes[3:].ctypes
    for i in range(0, len(total), _STRIP):
        sizes[0], sizes[1] = len(total) - i, min(_STRIP, len(total) - i)
        a, c = rows[0, i:].ctypes, total[i, i:].ctypes
        _dgemm(plain, turned, m, n, k, one, a, stride, a, stride, one, c, stride)


@kernel
def solve_positive(matrix: NDArray, sides: NDArray) -> bool:
    """Replace each row of `sides` by its solution, spoiling `matrix`; False if not positive."""
    flag, sizes = np.empty(1, np.uint8), np.empty(3, np.int32)
    flag[0], sizes[0], sizes[1] = _LOWER, len(matrix), len(sides)
    n, count, status = sizes.ctypes, sizes[1:].ctypes, sizes[2:].ctypes
    _dposv(flag.ctypes, n, count, matrix.ctypes, n, sides.ctypes, n, status)
    return sizes[2] == 0
