"""Run a fitted model over more series than fit in memory, here or on a Dask cluster."""

from narrows.distributed._frames import classify, locate, predict, segment

__all__ = ["classify", "locate", "predict", "segment"]
