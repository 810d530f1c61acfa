"""Quantiles and sample paths of whole panels, a chunk at a time."""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from narrows.compute import in_threads
from narrows.data import Panel
from narrows.forecasting import _work
from narrows.forecasting._distribution import mean_of, value_at
from narrows.forecasting._inputs import Source
from narrows.forecasting._model import Model
from narrows.forecasting._panels import recent
from narrows.forecasting._sampling import first_block, from_ends, sample
from narrows.forecasting._tape import Floats, Ints

Ahead = Mapping[str, NDArray]

# Where quantiles have no closed form they come from this many paths, in mirrored pairs.
PATHS = 200


def quantiles(
    model: Model,
    panel: Panel,
    h: int,
    ahead: Ahead,
    probabilities: Floats,
    mean: bool,
    n_jobs: int | None,
) -> Floats:
    """Shape (1 + probabilities, series, h): the point forecast, then the quantiles."""
    direct = 0 if model.draws_latent else min(h, model.design.geometry.reach)
    probabilities = np.concatenate([[0.5], probabilities])
    out = np.empty((len(probabilities), len(panel), h))

    def work(series: Ints, source: Source) -> None:
        first = first_block(model, source, h)
        if direct < h:
            later = sample(model, source, h, PATHS, first, mirrored=True)[..., direct:]
            out[:, series, direct:] = np.quantile(later, probabilities, axis=0)
            if mean:
                out[0, series, direct:] = later.mean(axis=0)
        if first is not None:
            floors = source.floors(source.locate(from_ends(source, 1, 0, direct)))
            values = np.maximum(value_at(first, ndtri(probabilities)[None]), floors[:, None])
            values[:, 0] = mean_of(first, floors) if mean else values[:, 0]
            out[:, series, :direct] = values.T.reshape(-1, len(series), direct)

    _each_source(work, model, panel, h, ahead, PATHS * (direct < h), n_jobs)
    return out


def paths(
    model: Model, panel: Panel, h: int, ahead: Ahead, count: int, n_jobs: int | None
) -> Floats:
    """Shape (series, count, h)."""
    out = np.empty((len(panel), count, h))

    def work(series: Ints, source: Source) -> None:
        first = first_block(model, source, h)
        out[series] = sample(model, source, h, count, first, mirrored=False).swapaxes(0, 1)

    _each_source(work, model, panel, h, ahead, count, n_jobs)
    return out


def _each_source(
    work: Callable[[Ints, Source], None],
    model: Model,
    panel: Panel,
    h: int,
    ahead: Ahead,
    count: int,
    n_jobs: int | None,
) -> None:
    """Do `work` on the recent past of a few series at a time, sized for `count` paths each."""
    lengths = np.minimum(panel.lengths, model.design.geometry.lookback)
    costs = lengths + h + _work.block_cost(model, h) + count * _work.path_cost(model, h, lengths)

    def read(series: Ints) -> None:
        known = {name: np.asarray(values)[series] for name, values in ahead.items()}
        work(series, Source.of(model.design, recent(panel, model.design, series), h, known))

    list(in_threads(read, _work.parts(model, panel, costs), n_jobs, "Forecasting"))
