"""Quantiles and sample paths of whole panels, a chunk at a time."""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from narrows.compute import in_threads
from narrows.data import Panel
from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting._model import ForecastModel
from narrows.forecasting.distribution import mean_of, value_at
from narrows.forecasting.features import PanelFeatures, recent
from narrows.forecasting.prediction import _chunks
from narrows.forecasting.prediction._sampling import first_block, from_ends, sample

Ahead = Mapping[str, NDArray]

# Where quantiles have no closed form they come from this many paths, in mirrored pairs.
PATHS = 200


def quantiles(
    model: ForecastModel,
    panel: Panel,
    h: int,
    ahead: Ahead,
    probabilities: Floats,
    mean: bool,
    n_jobs: int | None,
) -> Floats:
    """Shape (1 + probabilities, series, h): the point forecast, then the quantiles."""
    direct = 0 if model.draws_latent else min(h, model.builder.max_lead)
    probabilities = np.concatenate([[0.5], probabilities])
    out = np.empty((len(probabilities), len(panel), h))

    def work(series: Ints, features: PanelFeatures) -> None:
        first = first_block(model, features, h)
        if direct < h:
            later = sample(model, features, h, PATHS, first, mirrored=True)[..., direct:]
            out[:, series, direct:] = np.quantile(later, probabilities, axis=0)
            if mean:
                out[0, series, direct:] = later.mean(axis=0)
        if first is not None:
            floors = features.floors(features.locate(from_ends(features, 1, 0, direct)))
            values = np.maximum(value_at(first, ndtri(probabilities)[None]), floors[:, None])
            values[:, 0] = mean_of(first, floors) if mean else values[:, 0]
            out[:, series, :direct] = values.T.reshape(-1, len(series), direct)

    _in_chunks(work, model, panel, h, ahead, PATHS * (direct < h), n_jobs)
    return out


def paths(
    model: ForecastModel, panel: Panel, h: int, ahead: Ahead, count: int, n_jobs: int | None
) -> Floats:
    """Shape (series, count, h)."""
    out = np.empty((len(panel), count, h))

    def work(series: Ints, features: PanelFeatures) -> None:
        first = first_block(model, features, h)
        out[series] = sample(model, features, h, count, first, mirrored=False).swapaxes(0, 1)

    _in_chunks(work, model, panel, h, ahead, count, n_jobs)
    return out


def _in_chunks(
    work: Callable[[Ints, PanelFeatures], None],
    model: ForecastModel,
    panel: Panel,
    h: int,
    ahead: Ahead,
    count: int,
    n_jobs: int | None,
) -> None:
    """Do `work` on the recent past of a few series at a time, sized for `count` paths each."""
    lengths = np.minimum(panel.lengths, model.builder.lookback)
    costs = (
        lengths + h + _chunks.block_cost(model, h) + count * _chunks.path_cost(model, h, lengths)
    )

    def read(series: Ints) -> None:
        known = {name: np.asarray(values)[series] for name, values in ahead.items()}
        work(series, model.builder.read(recent(panel, model.builder, series), h, known))

    list(in_threads(read, _chunks.parts(model, panel, costs), n_jobs, "Forecasting"))
