"""What the network has to compute for a page or a figure of forecasts."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from narrows.data import Panel
from narrows.forecasting._arrays import Floats
from narrows.forecasting._frames import named, probabilities
from narrows.forecasting.periods import TOTAL_PATHS, Per, Totals
from narrows.forecasting.prediction import Request, effect_names, explain, together
from narrows.view import Explanation, Forecasts

# The sample paths that a page draws of each series.
_PATHS = 5
# Where every path costs runs of the network, only a page of so few series gives a total's range.
_MOST_ROLLED_SERIES = 20


class ViewResults:
    """The results for `panel`, the request's series and totals. None is computed until one is used.

    `has_table` says that the forecasts themselves are at hand, and so are not wanted.
    """

    def __init__(
        self, request: Request, panel: Panel, levels: Sequence[float], has_table: bool
    ) -> None:
        self.request = request
        self.panel = panel
        self.levels = levels
        model = request.model
        is_direct = not model.draws_latent and request.h <= model.builder.max_lead
        self.has_totals = request.h > 1 and (is_direct or len(panel) <= _MOST_ROLLED_SERIES)
        self.explains = model.builder.component_names is not None
        jobs: dict[str, Callable[[Request], Floats]] = {
            "forecasts": partial(_quantiles, probabilities(levels)),
            "totals": partial(_total_quantiles, probabilities(levels)),
            "effects": _effects,
            "paths": _paths,
        }
        wanted = {"forecasts": not has_table, "totals": self.has_totals, "effects": self.explains}
        jobs = {name: job for name, job in jobs.items() if wanted.get(name, True)}
        self._found = together(request, jobs, TOTAL_PATHS if self.has_totals else _PATHS)

    def forecasts(self) -> Forecasts:
        return self._as_forecasts(self._found["forecasts"]())

    def horizon_totals(self) -> Forecasts:
        return self._as_forecasts(self._found["totals"]())

    def paths(self) -> Floats:
        return self._found["paths"]()

    def explanation(self) -> Explanation:
        """The parts of the median forecasts, and the numeric covariates."""
        request = self.request
        parts = self._found["effects"]().swapaxes(0, 1)
        effects = dict(zip(effect_names(request), parts, strict=True))
        del effects["RIB"]
        unknown = np.empty((0, request.h))
        covariates = {
            name: (
                padded(past, len(self.panel.values)),
                padded(request.ahead.get(name, unknown), len(self.panel)),
            )
            for name, past in request.panel.covariates.items()
            if isinstance(past, np.ndarray)
        }
        return Explanation(effects.pop("baseline"), effects, covariates)

    def _as_forecasts(self, values: Floats) -> Forecasts:
        columns = named(values.swapaxes(0, 1), self.levels, "both")
        series = np.arange(len(self.panel))
        return Forecasts.from_columns(series, self.panel.lengths, columns, "RIB", self.levels)


def padded(values: np.ndarray, count: int) -> np.ndarray:
    """With blank rows for the totals, which come last."""
    return np.concatenate([values, np.full((count - len(values), *values.shape[1:]), np.nan)])


def _quantiles(chances: Floats, request: Request) -> Floats:
    return request.quantiles(chances, mean=True).swapaxes(0, 1)


def _total_quantiles(chances: Floats, request: Request) -> Floats:
    return Totals.of(request, Per(steps=request.h)).quantiles(chances).T


def _effects(request: Request) -> Floats:
    return np.stack(list(explain(request, mean=False).values()), axis=1)


def _paths(request: Request) -> Floats:
    return request.paths(_PATHS)
