"""Compiled kernels and the threads that run them."""

from narrows.compute._kernels import inner_kernel, kernel, lean_kernel
from narrows.compute._threads import (
    chunks,
    cores,
    in_background,
    in_threads,
    serial_blas,
    thread_pool,
)

__all__ = [
    "chunks",
    "cores",
    "in_background",
    "in_threads",
    "inner_kernel",
    "kernel",
    "lean_kernel",
    "serial_blas",
    "thread_pool",
]
