"""How improbable each value was, and how much it told the network."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from narrows.compute import chunks, in_threads
from narrows.data import Panel, spans
from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting._model import ForecastModel
from narrows.forecasting.distribution import SCORES, Marginals
from narrows.forecasting.features import PanelFeatures, Queries
from narrows.forecasting.prediction import _chunks

#: What is found for each value.
FIELDS = ("RIB", "RIB-lo-99", "RIB-hi-99", "score", "bits")
MEDIAN, SCORE, BITS = 0, 3, 4
# Past the last knot, the tail falls as this power, as real errors' tails do, and not as a normal's.
_POWER = 4


def tail(scores: Floats, heavy: bool) -> Floats:
    """The two-sided probability of each normal score."""
    last, sizes = SCORES[-1], np.abs(scores)
    if not heavy:
        return 2 * ndtr(-sizes)
    hazard = np.exp(-(last**2) / 2) / np.sqrt(2 * np.pi) / ndtr(-last)
    beyond = 1 + hazard * np.maximum(sizes - last, 0) / _POWER
    return 2 * ndtr(-np.minimum(sizes, last)) * beyond**-_POWER


def surprises(
    model: ForecastModel,
    panel: Panel,
    n_jobs: int | None,
    last: int | None = None,
    truth: Floats | None = None,
    only: NDArray[np.bool_] | None = None,
) -> Floats:
    """Shape (FIELDS, rows), for one-step forecasts of the panel's values, or of `truth`.

    They are NaN for a row with no value or no past, or before the `last` rows of its series.
    Given `only`, they may be so for the rows outside it.
    """
    out = np.full((len(FIELDS), len(panel.values)), np.nan)
    truth = np.append(panel.values[:, 0] if truth is None else truth, np.nan)
    only = np.ones(len(truth), bool) if only is None else np.append(only, False)
    for series in _chunks.parts(model, panel, panel.lengths + 1):
        # The last window of a series has nothing to forecast but the one spare row.
        features = model.builder.read(panel.take(series), h=1)
        _fill(model, features, panel.offsets[series], truth, only, last, out, n_jobs)
    out[BITS, np.isnan(out[MEDIAN])] = np.nan
    return out


def _fill(
    model: ForecastModel,
    features: PanelFeatures,
    starts: Ints,
    truth: Floats,
    only: NDArray[np.bool_],
    last: int | None,
    out: Floats,
    n_jobs: int | None,
) -> None:
    """Fill `out`, in which the series of `features` begin at `starts`.

    The window that ends at a step gives both that step's bits and the forecast of the next.
    """
    members, panel = model.builder.members, features.panel
    lengths, starts = panel.lengths[::members], starts.reshape(-1, members)
    counts = lengths if last is None else np.minimum(lengths, last + 1)
    groups, ends = np.arange(len(counts)).repeat(counts), spans(lengths - counts, counts)
    wanted = only[starts[groups] + ends[:, None] + 1].any(axis=1)
    groups, ends = groups[wanted], ends[wanted]
    seen = np.append(0, np.cumsum(~np.isnan(panel.values[:, 0])))

    def work(part: slice) -> None:
        queries = Queries(groups[part], ends[part], 0, np.arange(members), 1)
        marginals, _, state = model.forecast(features, queries)
        rows = starts[groups[part]] + ends[part, None]
        out[BITS, rows] = model.bits(state)[:, None] if state else 0
        series, positions = (one.ravel() for one in queries.targets(members))
        firsts, targets = panel.offsets[series], rows.ravel() + 1
        asked = (positions < panel.lengths[series]) & ~np.isnan(truth[targets])
        asked &= seen[firsts + positions] > seen[firsts]
        out[:BITS, targets[asked]] = judge(marginals.take(asked), truth[targets[asked]])

    if len(ends):
        costs = np.full(len(ends), members * _chunks.QUERY + _chunks.WINDOW)
        list(in_threads(work, chunks(costs, _chunks.BUDGET), n_jobs, "Judging"))


def judge(marginals: Marginals, truth: Floats) -> Floats:
    """Each forecast's median and 99% band, and the least extreme normal score of its value."""
    band = marginals.at(np.array([[0, SCORES[0], SCORES[-1]]]))
    return np.vstack([band.T, np.clip(0, *marginals.score_range(truth))])
