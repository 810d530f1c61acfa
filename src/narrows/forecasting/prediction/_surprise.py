"""How improbable each value was, and how much it told the network."""

import numpy as np
from scipy.special import ndtr

from narrows.compute import chunks, in_threads
from narrows.data import Panel, spans
from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting._model import ForecastModel
from narrows.forecasting.distribution import MEDIAN, score_of
from narrows.forecasting.features import Origins, PanelFeatures, Queries
from narrows.forecasting.prediction import _chunks


def surprises(
    model: ForecastModel, panel: Panel, n_jobs: int | None, last: int | None = None
) -> Floats:
    """Shape (3, rows): the one-step median, the tail probability and the bits.

    They are NaN for a row with no value or no past, or before the `last` rows of its series.
    """
    out = np.full((3, len(panel.values)), np.nan)
    for series in _chunks.parts(model, panel, panel.lengths + 1):
        # The last window of a series has nothing to forecast but the one spare row.
        features = model.builder.read(panel.take(series), h=1)
        _judge(model, features, panel.offsets[series], last, out, n_jobs)
    out[2, np.isnan(out[0])] = np.nan
    return out


def _judge(
    model: ForecastModel,
    features: PanelFeatures,
    starts: Ints,
    last: int | None,
    out: Floats,
    n_jobs: int | None,
) -> None:
    """Fill `out`, in which the series of `features` begin at `starts`.

    The window that ends at a step gives both that step's bits and the forecast of the next.
    """
    members = model.builder.members
    lengths, starts = features.panel.lengths[::members], starts.reshape(-1, members)
    counts = lengths if last is None else np.minimum(lengths, last + 1)
    groups, ends = np.arange(len(counts)).repeat(counts), spans(lengths - counts, counts)

    def work(part: slice) -> None:
        more = ends[part, None] + 1 < lengths[groups[part], None]
        queries = Queries(groups[part], ends[part], 0, np.arange(members), 1)
        state = model.encode(*features.encoder_inputs(queries)) if model.weights else None
        rows = starts[groups[part]] + ends[part, None]
        out[2, rows] = model.bits(state)[:, None] if state else 0
        knots, asked = model.knots(features, queries, state), more.repeat(members)
        origins = Origins(*(column[asked] for column in features.locate(queries)))
        out[:2, rows.ravel()[asked] + 1] = _surprise(features, origins, knots[asked])

    if len(ends):
        costs = np.full(len(ends), members * _chunks.QUERY + _chunks.WINDOW)
        list(in_threads(work, chunks(costs, _chunks.BUDGET), n_jobs, "Judging"))


def _surprise(features: PanelFeatures, origins: Origins, knots: Floats) -> Floats:
    """The median and the tail probability of each forecast."""
    truth, floors = features.truth(origins), features.floors(origins)
    scores = score_of(knots, truth)
    # All that lies below the floor is forecast as the floor itself.
    scores = np.where(truth == floors, np.minimum(scores, 0), scores)
    found = np.stack([np.maximum(knots[:, MEDIAN], floors), 2 * ndtr(-np.abs(scores))])
    judged = ~np.isnan(truth) & (origins.rows >= features.firsts[origins.series])
    return np.where(judged, found, np.nan)
