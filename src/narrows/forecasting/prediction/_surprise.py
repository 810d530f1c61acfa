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
MEDIAN = FIELDS.index("RIB")
SCORE = FIELDS.index("score")
BITS = FIELDS.index("bits")
# Past the last knot, the tail falls as this power, as real errors' tails do, and not as a normal's.
_TAIL_POWER = 4


def tail(scores: Floats, heavy: bool) -> Floats:
    """The two-sided probability of each normal score.

    If `heavy`, the tail past the last knot is a generalised Pareto's, which starts with the same
    probability and the same density as the normal's.
    """
    sizes = np.abs(scores)
    if not heavy:
        return 2 * ndtr(-sizes)
    last = SCORES[-1]
    hazard = np.exp(-(last**2) / 2) / np.sqrt(2 * np.pi) / ndtr(-last)
    excess = np.maximum(sizes - last, 0)
    survival = (1 + hazard * excess / _TAIL_POWER) ** -_TAIL_POWER
    return 2 * ndtr(-np.minimum(sizes, last)) * survival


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
    # The last window of the last series forecasts the row after the panel's, so one is added.
    truth = np.append(panel.values[:, 0] if truth is None else truth, np.nan)
    only = np.ones(len(truth), bool) if only is None else np.append(only, False)
    for series in _chunks.parts(model, panel, panel.lengths + 1):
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
    members = model.builder.members
    panel = features.panel
    starts = starts.reshape(-1, members)
    groups, ends = _windows(panel.lengths[::members], last)
    wanted = only[starts[groups] + ends[:, None] + 1].any(axis=1)
    groups = groups[wanted]
    ends = ends[wanted]
    values_before = np.append(0, np.cumsum(~np.isnan(panel.values[:, 0])))

    def work(part: slice) -> None:
        queries = Queries(groups[part], ends[part], backs=0, members=np.arange(members), leads=1)
        forecast = model.forecast(features, queries)
        end_rows = starts[groups[part]] + ends[part, None]
        out[BITS, end_rows] = model.bits(forecast.state)[:, None] if forecast.state else 0
        series, positions = (one.ravel() for one in queries.targets(members))
        rows = end_rows.ravel() + 1
        has_value = (positions < panel.lengths[series]) & ~np.isnan(truth[rows])
        firsts = panel.offsets[series]
        has_past = values_before[firsts + positions] > values_before[firsts]
        asked = has_value & has_past
        out[:BITS, rows[asked]] = judge(forecast.marginals.take(asked), truth[rows[asked]])

    if len(ends):
        costs = np.full(len(ends), members * _chunks.QUERY + _chunks.WINDOW)
        list(in_threads(work, chunks(costs, _chunks.BUDGET), n_jobs, "Judging"))


def _windows(lengths: Ints, last: int | None) -> tuple[Ints, Ints]:
    """The group and the last position of each window that judges the `last` rows, or all."""
    counts = lengths if last is None else np.minimum(lengths, last + 1)
    return np.arange(len(counts)).repeat(counts), spans(lengths - counts, counts)


def judge(marginals: Marginals, truth: Floats) -> Floats:
    """Each forecast's median and 99% band, and the least extreme normal score of its value."""
    band = marginals.at(np.array([[0, SCORES[0], SCORES[-1]]]))
    return np.vstack([band.T, np.clip(0, *marginals.score_range(truth))])
