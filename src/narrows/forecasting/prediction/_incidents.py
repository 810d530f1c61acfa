"""Incidents: stretches in which a series left what was expected of it before they began."""

from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.compute import chunks, in_threads
from narrows.data import Panel, hash_ids, owners, spans
from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting._model import ForecastModel
from narrows.forecasting.features import PanelFeatures, Queries
from narrows.forecasting.prediction._screening import odd_values
from narrows.forecasting.prediction._surprise import (
    BITS,
    FIELDS,
    MEDIAN,
    SCORE,
    judge,
    surprises,
    tail,
)

#: The normal score, of one value, that makes an incident.
ALARM = 5.75
# So does a score of this share of it, if the next values are as far off in the root mean square.
_SUSPECT = 0.63
# That mean is over this many values.
_WINDOW = 6
# In it, each score is clipped at this share of the alarm.
_CLIP = 0.8
# A sensor is stuck if it gives at least this many equal values.
_LEAST_STUCK = 4
# They must last this many times as long as the series' usual long run.
_STUCK_RATIO = 3
# The usual long run is the longest after this many.
_OTHER_RUNS = 4
# If that is of this many steps, it is in the series' nature to stand still.
_STILL = 8
# An incident goes on through values beyond this score.
_ABNORMAL = 2.5
# It ends after this many values that are not.
_CALM = 3
# After this many steps, or seasons if those are more, what an incident does is the new normal.
_LONGEST = 48
_LONGEST_SEASONS = 3
# Nothing is judged until a series has this many values and a whole season before it.
_WARM_UP = 12
# A series' least change is its resolution if it comes this often.
_LEAST_TICKS = 3
# It must also be under this share of the value.
_COARSEST = 0.1
# An incident that goes on is followed this many times further.
_FURTHER = 6
# The leads that a thread forecasts at once.
_QUERIES = 10_000
# An origin costs as much as this many of those.
_ORIGIN = 8


class Incidents(NamedTuple):
    """Each incident's first row of the panel and the row after its last; and all rows' FIELDS."""

    starts: Ints
    stops: Ints
    judged: Floats


def find_incidents(
    model: ForecastModel,
    panel: Panel,
    n_jobs: int | None,
    last: int | None = None,
    alarm: float = ALARM,
    every_value: bool = True,
) -> Incidents:
    """Judge every value, or the `last` ones. Those in an incident are not learned from.

    Only a value that a quick look finds odd can start an incident, so without `every_value` the
    others are left unjudged, in a fraction of the time.

    A fault echoes in the forecasts after it, so alarms are raised a second time, with the first
    incidents blanked out of the history.
    """
    y = panel.values[:, 0]
    series = owners(panel.offsets)
    odd = odd_values(model.builder, panel) | _stuck(y, series)
    judged = surprises(model, panel, n_jobs, last, only=None if every_value else odd)
    starts, stops = _follow(model, panel, panel, judged.copy(), odd, alarm, n_jobs)
    if not len(starts):
        return Incidents(starts, stops, judged)
    rows = spans(starts, stops - starts)
    # An echo is blanked too, so that it cannot echo in turn, and it is judged again like the rest.
    values = y.copy()
    values[rows] = np.nan
    blanked = panel.with_values(values[:, None])
    again = np.arange(len(panel)) if model.builder.joint else np.unique(series[starts])
    own = spans(panel.offsets[again], panel.lengths[again])
    odd[rows] = True
    only = None if every_value else odd[own]
    judged[:, own] = surprises(model, blanked.take(again), n_jobs, last, y[own], only)
    return Incidents(*_follow(model, panel, blanked, judged, odd, alarm, n_jobs), judged)


def _follow(
    model: ForecastModel,
    panel: Panel,
    history: Panel,
    judged: Floats,
    odd: NDArray[np.bool_],
    alarm: float,
    n_jobs: int | None,
) -> tuple[Ints, Ints]:
    """Follow each alarm with forecasts from before it, which are written into `judged`."""
    y = panel.values[:, 0]
    season = model.builder.season
    series, positions = panel.rows()
    resolutions = _resolutions(y, series, len(panel))[series]
    _allow_for_rounding(judged, y, resolutions)
    stuck = _stuck(y, series) & ~np.isnan(judged[SCORE])
    raised = ((abs(judged[SCORE]) > _SUSPECT * alarm) | stuck) & (positions >= _WARM_UP + season)
    heads = np.flatnonzero(raised & odd & ~np.append(False, stuck[:-1]))
    if not len(heads):
        return heads, heads
    longest = max(_LONGEST, _LONGEST_SEASONS * season)
    used = np.arange(len(panel)) if model.builder.joint else np.unique(series[heads])
    used = used[np.argsort(hash_ids(panel.ids[used]))]
    features: PanelFeatures = model.builder.read(history.take(used), h=1)
    places = np.argsort(used)[np.searchsorted(np.sort(used), series[heads])]
    room = np.minimum(panel.offsets[series[heads] + 1] - heads, longest)

    def forecast(alarms: Ints, steps: int) -> list[Floats]:
        """What is found (fields, steps) for the values from each of `alarms` on."""
        leads = np.minimum(np.arange(1, steps + 1), room[alarms, None])
        groups, member = np.divmod(places[alarms], model.builder.members)
        queries = Queries(groups, positions[heads[alarms]] - 1, 0, member[:, None], leads)
        targets = (heads[alarms, None] + leads - 1).ravel()
        found = judge(model.forecast(features, queries).marginals, y[targets])
        _allow_for_rounding(found, y[targets], resolutions[targets])
        each = found.reshape(len(found), *leads.shape).swapaxes(0, 1)
        return [own[:, :size] for own, size in zip(each, room[alarms], strict=True)]

    # Most alarms are false or brief. So all are followed a few steps, and the rest ever further.
    found: dict[int, Floats] = {}
    going = np.arange(len(heads))
    steps = _WINDOW
    while len(going):
        parts = [going[part] for part in chunks(np.full(len(going), steps + _ORIGIN), _QUERIES)]
        results = in_threads(partial(forecast, steps=steps), parts, n_jobs, "Following")
        found |= zip(going.tolist(), chain.from_iterable(results), strict=True)
        stops = {}
        unfinished = []
        stop = 0
        for i, head in enumerate(heads.tolist()):
            scores = found[i][SCORE]
            if head >= stop and (stuck[head] or _confirms(scores, alarm)):
                rows = slice(head, head + len(scores))
                length, over = _length((abs(scores) > _ABNORMAL) | stuck[rows], np.isnan(y[rows]))
                stops[i] = stop = head + length
                if not over and len(scores) < room[i]:
                    unfinished.append(i)
        going = np.array(unfinished, np.int64)
        steps = min(_FURTHER * steps, longest)
    for i, stop in stops.items():
        judged[:BITS, heads[i] : stop] = found[i][:, : stop - heads[i]]
    return heads[list(stops)], np.array(list(stops.values()), np.int64)


def _resolutions(y: Floats, series: Ints, count: int) -> Floats:
    """The step in which each series is rounded, or 0."""
    changes = abs(np.diff(y, prepend=np.nan))
    least = np.full(count, np.inf)
    rows = np.flatnonzero((changes > 0) & (np.diff(series, prepend=-1) == 0))
    np.minimum.at(least, series[rows], changes[rows])
    ticks = rows[changes[rows] < np.minimum(1.01 * least[series[rows]], _COARSEST * abs(y[rows]))]
    return np.where(np.bincount(series[ticks], minlength=count) >= _LEAST_TICKS, least, 0)


def _allow_for_rounding(judged: Floats, y: Floats, resolutions: Floats) -> None:
    """One tick of a coarse sensor is never abnormal, however long it had stood still."""
    near = abs(y - judged[MEDIAN]) < 1.1 * resolutions
    judged[SCORE, near] = judged[SCORE, near].clip(-_ABNORMAL, _ABNORMAL)


def _length(abnormal: NDArray[np.bool_], blank: NDArray[np.bool_]) -> tuple[int, bool]:
    """How long an incident lasts that starts at the first of these steps, and if it is over."""
    marks = np.append(0, np.flatnonzero(abnormal))
    seen = np.cumsum(~blank)
    calm = np.diff(seen[marks], append=seen[-1] + 1) > _CALM
    return int(marks[calm.argmax() if calm.any() else -1]) + 1, bool(calm.any())


def _confirms(scores: Floats, alarm: float) -> bool:
    squares = np.fmin(abs(scores[:_WINDOW]), _CLIP * alarm)[~np.isnan(scores[:_WINDOW])] ** 2
    return abs(scores[0]) > alarm or squares.sum() > _WINDOW * (_SUSPECT * alarm) ** 2


def _stuck(y: Floats, series: Ints) -> NDArray[np.bool_]:
    """The repeats in runs of equal values that are far longer than the series' usual ones.

    Runs of zeros are left to the forecast, which knows how likely they are.
    """
    first = np.append(True, (y[1:] != y[:-1]) | (series[1:] != series[:-1]))
    lengths = np.diff(np.flatnonzero(first), append=len(y))
    owner = series[first]
    order = np.lexsort((-lengths, owner))
    others = np.searchsorted(owner, owner) + _OTHER_RUNS
    enough = others < np.searchsorted(owner, owner, side="right")
    usual = lengths[order[np.where(enough, others, 0)]]
    stuck = enough & (usual < _STILL) & (lengths >= _LEAST_STUCK) & (lengths > _STUCK_RATIO * usual)
    return stuck.repeat(lengths) & ~first & (y != 0)


def incident_table(panel: Panel, incidents: Incidents) -> pd.DataFrame:
    """A row for each incident, the worst first."""
    starts, stops, judged = incidents
    series, positions = panel.rows()
    y = panel.values[:, 0]
    lengths = stops - starts
    rows = spans(starts, lengths)
    owner = np.arange(len(starts)).repeat(lengths)
    scores = np.nan_to_num(abs(judged[SCORE, rows]), posinf=np.inf)
    worst = rows[np.lexsort((-scores, owner))][lengths.cumsum() - lengths]
    columns = {
        "start": panel.stamps(series[starts], positions[starts]),
        "end": panel.stamps(series[starts], positions[stops - 1]),
        "worst": panel.stamps(series[starts], positions[worst]),
        panel.schema.targets[0]: y[worst],
        **dict(zip(FIELDS[MEDIAN:SCORE], judged[MEDIAN:SCORE, worst], strict=True)),
        "excess": np.bincount(owner, np.nan_to_num(y[rows] - judged[MEDIAN, rows]), len(starts)),
        "size": np.sqrt(np.bincount(owner, scores**2, len(starts))),
    }
    table = panel.table(series[starts], columns)
    return table.sort_values("size", ascending=False, kind="stable").reset_index(drop=True)


def surprise_columns(
    model: ForecastModel,
    panel: Panel,
    n_jobs: int | None,
    last: int | None = None,
    found: Incidents | None = None,
) -> Floats:
    """Shape (3, rows): the forecast, the tail probability and the bits, or NaN."""
    follows = model.builder.follows_incidents
    if follows:
        judged = (found or find_incidents(model, panel, n_jobs, last)).judged
    else:
        judged = surprises(model, panel, n_jobs, last)
    return np.stack([judged[MEDIAN], tail(judged[SCORE], heavy=follows), judged[BITS]])
