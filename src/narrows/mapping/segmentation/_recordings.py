"""The segments of a panel's recordings, each of which is cut by itself."""

from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.compute import in_threads, serial_blas
from narrows.data import Panel, offsets_of, owners
from narrows.data.time import Step
from narrows.mapping.points import check_channels
from narrows.mapping.segmentation._joining import Request, find_segments
from narrows.mapping.segmentation._words import Wording
from narrows.options import check, number, optional, whole

if TYPE_CHECKING:
    from narrows.view import TimelineView

_SENSITIVITY = number(0.01, 100)
_N_CHANGES = optional(whole(0))
_STEP_NAMES = {"1 min": "minute", "1 h": "hour", "1 day": "day", "7 days": "week"}
_STEP_NAMES |= {"1 month": "month", "3 months": "quarter", "12 months": "year"}


class Segments(NamedTuple):
    """The segments of a panel.

    Attributes
    ----------
    series, firsts, lasts, regimes
        The series of each, its first and last position, and its regime.
    changes, evidence
        Of the change that starts it. A series' first segment has None and NaN.
    """

    panel: Panel
    series: NDArray
    firsts: NDArray
    lasts: NDArray
    regimes: NDArray
    changes: NDArray
    evidence: NDArray

    @classmethod
    def of(
        cls,
        panel: Panel,
        n_jobs: int | None = None,
        sensitivity: float = 1.0,
        n_changes: int | None = None,
    ) -> "Segments":
        check_segment_options(sensitivity, n_changes)
        check_channels(panel)
        # The evidence that chance gives rises so steeply that the option is tempered by a root.
        request = Request(sensitivity**0.5, n_changes, _seasons(panel.step), _wording(panel))
        recordings = np.split(panel.values, panel.offsets[1:-1])
        threads = partial(in_threads, n_jobs=n_jobs, title="Segmenting")
        # Threads share the recordings, unless one holds most of the values: then they share that.
        if 2 * panel.lengths.max() > len(panel.values):
            with serial_blas():
                found = [find_segments(values, request, threads) for values in recordings]
        else:
            found = list(threads(partial(find_segments, request=request), recordings))
        series = owners(offsets_of(np.array([len(one.firsts) for one in found])))
        firsts = np.concatenate([one.firsts for one in found])
        regimes = np.concatenate([one.regimes for one in found])
        changes = np.array([change for one in found for change in one.changes], object)
        evidence = np.concatenate([one.evidence for one in found]).round(2)
        following = np.roll(firsts, -1)
        lasts = np.maximum(np.where(following > 0, following, panel.lengths[series]) - 1, 0)
        return cls(panel, series, firsts, lasts, regimes, changes, evidence)

    def table(self) -> pd.DataFrame:
        return self.view().table()

    def view(self, title: str = "") -> "TimelineView":
        from narrows.view import TimelineView

        return TimelineView(title, *self)


def check_segment_options(sensitivity: float, n_changes: int | None) -> None:
    check("sensitivity", sensitivity, _SENSITIVITY)
    check("n_changes", n_changes, _N_CHANGES)


def _seasons(step: Step) -> tuple[int, ...]:
    """Those that the calendar suggests. A year's shape follows the date, and not the weekday."""
    return tuple(
        365 if season == 364 and step.kind == "day" else season for season in step.seasons()
    )


def _wording(panel: Panel) -> Wording:
    names = panel.schema.targets
    count = panel.values.shape[1]
    if len(names) != count:
        names = [f"channel {k + 1}" for k in range(count)]
    return Wording(
        list(map(str, names)) if count > 1 else [], _STEP_NAMES.get(str(panel.step), "step")
    )
