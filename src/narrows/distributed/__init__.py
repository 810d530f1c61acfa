"""Run a fitted model over more series than fit in memory, here or on a Dask cluster."""

from narrows.distributed._frames import locate, predict

__all__ = ["locate", "predict"]
