"""How improbable each value was, and how much it told the network."""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtr

from narrows.compute import chunks, in_threads
from narrows.data import Panel, spans
from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting._model import ForecastModel
from narrows.forecasting.distribution import SCORES, Marginals
from narrows.forecasting.features import PanelFeatures, Queries
from narrows.forecasting.incidents import Incident, find_incidents, outside_incidents
from narrows.forecasting.prediction import _chunks

# What is found for each value.
_MEDIAN, _SCORE, _BITS = range(3)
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


def surprise_columns(
    model: ForecastModel,
    panel: Panel,
    n_jobs: int | None,
    last: int | None = None,
    incidents: Callable[[], list[Incident]] | None = None,
) -> Floats:
    """Shape (3, rows): each value's one-step forecast, its tail probability and its bits.

    They are NaN for a row with no value or no past, in a named event, or before the `last` rows of
    its series. A caller that needs the `incidents` too may give a cached search for them.
    """
    builder = model.builder
    history = builder.outside_events(panel)
    # The last window of the last series forecasts the row after the panel's, so one is added.
    truth = np.append(history.values[:, 0], np.nan)
    if builder.follows_incidents:
        found = incidents() if incidents else find_incidents(builder, panel, n_jobs)
        history = outside_incidents(history, found)
    out = np.full((3, len(panel.values)), np.nan)
    for series in _chunks.parts(model, panel, panel.lengths + 1):
        features = builder.read(history.take(series), h=1)
        _fill(model, features, panel.offsets[series], truth, last, out, n_jobs)
    out[_BITS, np.isnan(out[_MEDIAN])] = np.nan
    out[_SCORE] = tail(out[_SCORE], heavy=builder.follows_incidents)
    return out


def _fill(
    model: ForecastModel,
    features: PanelFeatures,
    starts: Ints,
    truth: Floats,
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
    values_before = np.append(0, np.cumsum(~np.isnan(panel.values[:, 0])))

    def work(part: slice) -> None:
        queries = Queries(groups[part], ends[part], backs=0, members=np.arange(members), leads=1)
        forecast = model.forecast(features, queries)
        end_rows = starts[groups[part]] + ends[part, None]
        out[_BITS, end_rows] = model.bits(forecast.state)[:, None] if forecast.state else 0
        series, positions = (one.ravel() for one in queries.targets(members))
        rows = end_rows.ravel() + 1
        has_value = (positions < panel.lengths[series]) & ~np.isnan(truth[rows])
        firsts = panel.offsets[series]
        has_past = values_before[firsts + positions] > values_before[firsts]
        asked = has_value & has_past
        out[:_BITS, rows[asked]] = _judge(forecast.marginals.take(asked), truth[rows[asked]])

    if len(ends):
        costs = np.full(len(ends), members * _chunks.QUERY + _chunks.WINDOW)
        list(in_threads(work, chunks(costs, _chunks.BUDGET), n_jobs, "Judging"))


def _windows(lengths: Ints, last: int | None) -> tuple[Ints, Ints]:
    """The group and the last position of each window that judges the `last` rows, or all."""
    counts = lengths if last is None else np.minimum(lengths, last + 1)
    return np.arange(len(counts)).repeat(counts), spans(lengths - counts, counts)


def _judge(marginals: Marginals, truth: Floats) -> Floats:
    """Each forecast's median, and the least extreme normal score of its value."""
    medians = marginals.at(np.zeros((1, 1)))
    return np.vstack([medians.T, np.clip(0, *marginals.score_range(truth))])
