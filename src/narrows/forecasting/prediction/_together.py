"""Several results of one request, for which each series is read and decoded only once."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, partial
from typing import TypeVar

import numpy as np

from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting._model import Forecast
from narrows.forecasting.features import PanelFeatures
from narrows.forecasting.prediction._forecasts import Request

T = TypeVar("T")
#: It gives an array with a row for each of a request's series.
Job = Callable[[Request], Floats]


def together(
    request: Request, jobs: Mapping[str, Job], paths: int
) -> dict[str, Callable[[], Floats]]:
    """For each job, a function that gives its result. No job draws more than `paths` paths.

    The first call does all the jobs, a few series at a time. Totals need all the series, so under
    a hierarchy each job makes its own pass.
    """
    if request.hierarchy is not None:
        return {name: cache(partial(job, request)) for name, job in jobs.items()}

    def work(series: Ints, features: PanelFeatures, first: Forecast | None) -> dict[str, Floats]:
        chunk = _Chunk(
            model=request.model,
            panel=request.panel.take(series),
            h=request.h,
            ahead={name: np.asarray(values)[series] for name, values in request.ahead.items()},
            n_jobs=1,
            features=features,
            first=first,
        )
        return {name: job(chunk) for name, job in jobs.items()}

    @cache
    def results() -> dict[str, Floats]:
        series, found = zip(*request.in_chunks(work, paths), strict=True)
        order = np.argsort(np.concatenate(series))
        return {name: np.concatenate([one[name] for one in found])[order] for name in jobs}

    def result(name: str) -> Floats:
        return results()[name]

    return {name: partial(result, name) for name in jobs}


@dataclass(frozen=True, kw_only=True)
class _Chunk(Request):
    """A request for a few series, which have been read already."""

    features: PanelFeatures
    first: Forecast | None

    def in_chunks(
        self, work: Callable[[Ints, PanelFeatures, Forecast | None], T], paths: int = 0
    ) -> Iterator[tuple[Ints, T]]:
        series = np.arange(len(self.panel))
        yield series, work(series, self.features, self.first)
