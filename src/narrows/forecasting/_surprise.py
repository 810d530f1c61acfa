"""How improbable each value was, and how much it told the network."""

import numpy as np
from scipy.special import ndtr

from narrows.compute import chunks, in_threads
from narrows.data import Panel, spans
from narrows.forecasting import _work
from narrows.forecasting._distribution import score_of
from narrows.forecasting._inputs import Origins, Queries, Source
from narrows.forecasting._model import Model
from narrows.forecasting._network import MEDIAN
from narrows.forecasting._tape import Floats, Ints


def surprises(model: Model, panel: Panel, n_jobs: int | None, last: int | None = None) -> Floats:
    """Shape (3, rows): the one-step median, the tail probability and the bits.

    They are NaN for a row with no value or no past, or before the `last` rows of its series.
    """
    out = np.full((3, len(panel.values)), np.nan)
    for series in _work.parts(model, panel, panel.lengths + 1):
        # The last window of a series has nothing to forecast but the one spare row.
        source = Source.of(model.design, panel.take(series), h=1)
        _judge(model, source, panel.offsets[series], last, out, n_jobs)
    out[2, np.isnan(out[0])] = np.nan
    return out


def _judge(
    model: Model, source: Source, starts: Ints, last: int | None, out: Floats, n_jobs: int | None
) -> None:
    """Fill `out`, in which the series of `source` begin at `starts`.

    The window that ends at a step gives both that step's bits and the forecast of the next.
    """
    members = model.design.members
    lengths, starts = source.panel.lengths[::members], starts.reshape(-1, members)
    counts = lengths if last is None else np.minimum(lengths, last + 1)
    groups, ends = np.arange(len(counts)).repeat(counts), spans(lengths - counts, counts)

    def work(part: slice) -> None:
        more = ends[part, None] + 1 < lengths[groups[part], None]
        queries = Queries(groups[part], ends[part], 0, np.arange(members), 1)
        recall = model.recall(*source.windows(queries)) if model.weights else None
        rows = starts[groups[part]] + ends[part, None]
        out[2, rows] = model.bits(recall)[:, None] if recall else 0
        knots, asked = model.knots(source, queries, recall), more.repeat(members)
        origins = Origins(*(column[asked] for column in source.locate(queries)))
        out[:2, rows.ravel()[asked] + 1] = _surprise(source, origins, knots[asked])

    if len(ends):
        costs = np.full(len(ends), members * _work.QUERY + _work.WINDOW)
        list(in_threads(work, chunks(costs, _work.BUDGET), n_jobs, "Judging"))


def _surprise(source: Source, origins: Origins, knots: Floats) -> Floats:
    """The median and the tail probability of each forecast."""
    truth, floors = source.truth(origins), source.floors(origins)
    scores = score_of(knots, truth)
    # All that lies below the floor is forecast as the floor itself.
    scores = np.where(truth == floors, np.minimum(scores, 0), scores)
    found = np.stack([np.maximum(knots[:, MEDIAN], floors), 2 * ndtr(-np.abs(scores))])
    judged = ~np.isnan(truth) & (origins.rows >= source.tape.firsts[origins.series])
    return np.where(judged, found, np.nan)
