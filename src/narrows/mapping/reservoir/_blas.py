"""Products and Cholesky solutions of large matrices, by SciPy's BLAS and LAPACK, within kernels.

NumPy can neither add a product to a matrix in place nor solve by Cholesky, and each is worth a
factor of two to the paper's reservoir. Kernels take the routines as arguments, since one that
held a routine's address could not be cached.
"""

import ctypes
from functools import cache
from typing import Any

import numpy as np
from numba.extending import get_cython_function_address
from numpy.typing import NDArray

from narrows.compute import kernel

#: Matrices of this many columns or more are large. The default map's have at most 82.
LARGE = 100
# A product is made in strips of this many rows, which is quicker than BLAS's symmetric product.
_STRIP = 24
# Fortran's flags.
_LOWER, _PLAIN, _TRANSPOSED = b"LNT"


@cache
def dgemm() -> Any:
    """The routine that `add_gram` takes."""
    return _routine("scipy.linalg.cython_blas", "dgemm", arguments=13)


@cache
def dposv() -> Any:
    """The routine that `solve_by_cholesky` takes."""
    return _routine("scipy.linalg.cython_lapack", "dposv", arguments=8)


def _routine(module: str, name: str, arguments: int) -> Any:
    prototype = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * arguments)
    return prototype(get_cython_function_address(module, name))


@kernel(_nrt=True, no_cpython_wrapper=True)
def add_gram(gemm: Any, rows: NDArray, count: int, total: NDArray) -> None:
    """Add ``x.T @ x`` to the upper triangle of `total`, where x is the first `count` of `rows`.

    Both arrays are contiguous. What lies below the diagonal of `total` is spoilt.
    """
    size = len(total)
    # Fortran takes every argument by its address.
    plain = np.full(1, _PLAIN, np.uint8)
    transposed = np.full(1, _TRANSPOSED, np.uint8)
    one = np.full(1, 1.0)
    depth = np.full(1, count, np.int32)
    stride = np.full(1, size, np.int32)
    width = np.full(1, 0, np.int32)
    height = np.full(1, 0, np.int32)
    for first in range(0, size, _STRIP):
        width[0] = size - first
        height[0] = min(_STRIP, size - first)
        x = rows[0, first:].ctypes
        strip = total[first, first:].ctypes
        gemm(
            plain.ctypes, transposed.ctypes, width.ctypes, height.ctypes, depth.ctypes,
            one.ctypes, x, stride.ctypes, x, stride.ctypes,
            one.ctypes, strip, stride.ctypes,
        )  # fmt: skip


@kernel
def solve_by_cholesky(
    posv: Any, products: NDArray, prior: NDArray, jitter: float, out: NDArray, solved: NDArray
) -> None:
    """Fill `out` (series, horizons, width) with the readouts of each series' moments plus `prior`.

    `solved` becomes False for a series whose matrix is not positive definite, after rounding.
    """
    _, horizons, width = out.shape
    gram = np.empty((width, width))
    lower = np.full(1, _LOWER, np.uint8)
    size = np.full(1, width, np.int32)
    sides = np.full(1, horizons, np.int32)
    status = np.full(1, 0, np.int32)
    for s in range(len(out)):
        for i in range(width):
            # Fortran's lower triangle is the upper one here.
            for j in range(np.uint64(i), np.uint64(width)):
                gram[i, j] = products[s, i, j] + prior[i, j]
            gram[i, i] *= 1 + jitter
            for h in range(horizons):
                out[s, h, i] = products[s, i, width + h] + prior[i, width + h]
        posv(
            lower.ctypes, size.ctypes, sides.ctypes,
            gram.ctypes, size.ctypes, out[s].ctypes, size.ctypes, status.ctypes,
        )  # fmt: skip
        solved[s] = status[0] == 0
