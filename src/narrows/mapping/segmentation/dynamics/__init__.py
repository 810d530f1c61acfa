"""Changes in how a recording moves, found by a two-sample test on random features."""

from narrows.mapping.segmentation.dynamics._cuts import Dynamics, Mapper, find_dynamics

__all__ = ["Dynamics", "Mapper", "find_dynamics"]
