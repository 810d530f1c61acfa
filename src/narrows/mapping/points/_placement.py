"""What one pass of a fitted map over some data gives."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from numpy.typing import NDArray

from narrows.data import Panel
from narrows.mapping.points._points import Points
from narrows.mapping.points._traits import period_columns


@dataclass(frozen=True)
class Placement:
    """The result of one pass over some data, with a row for each point, NaN where unusable.

    Attributes
    ----------
    z : (points, components)
    encodings : (points, features)
        The vectors between which `neighbors` measures Euclidean distance; (points, 0) unless kept.
    novelty, severity, reason, cluster : (points,)
        The last three are None for a map from a format 1 file, which has no such answers.
    matches : (points,)
        The fitted point that this one is, by its contents, or -1.
    shapes : (points, channels × bins)
        Each channel from start to end, for the classifier. They are kept with the encodings.
    allowance : (points,)
        How much more isolated a point is for being short or gappy; 0 unless it was judged.
    """

    points: Points
    z: NDArray
    encodings: NDArray
    novelty: NDArray
    matches: NDArray
    shapes: NDArray
    allowance: NDArray
    severity: NDArray | None = None
    reason: NDArray | None = None
    cluster: NDArray | None = None

    @property
    def status(self) -> NDArray:
        return self.points.status

    @property
    def fitted(self) -> NDArray:
        return self.matches >= 0

    @property
    def starts(self) -> NDArray | None:
        """The position of each window's first step in its recording."""
        return None if self.points.window is None else self.points.starts

    @cached_property
    def panel(self) -> Panel:
        """A series for each point. Windows are copied, and keep their recording's id."""
        points = self.points
        if points.window is None:
            return points.source
        return points.source.cut(points.series, points.starts, points.starts + points.window)

    def frame(self) -> Any:
        """What `locate` returns."""
        places = {f"z{i + 1}": column for i, column in enumerate(self.z.T)}
        columns = {**self.points.bounds(), **places, "novelty": self.novelty, "status": self.status}
        columns |= period_columns(self.points.source, self.points.series)
        if self.reason is not None:
            columns |= {"cluster": self.cluster, "severity": self.severity, "reason": self.reason}
        return self.points.source.frame(self.points.series, columns)


def gather(
    batches: Iterable[Mapping[str, NDArray]], rows: NDArray, outputs: Mapping[str, NDArray]
) -> None:
    """Write the named results of successive batches into the `rows` of `outputs` of those names."""
    done = 0
    for results in batches:
        count = len(next(iter(results.values())))
        for name, result in results.items():
            outputs[name][rows[done : done + count]] = result
        done += count
