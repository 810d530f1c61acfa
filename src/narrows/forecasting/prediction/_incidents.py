"""Incidents: stretches in which a series left what was expected of it before they began."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.data import Panel, hash_ids, owners, spans
from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting._model import ForecastModel
from narrows.forecasting.features import EnsembleBuilder, PanelFeatures, Queries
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
ALARM = 5.5
# So does a score of this share of it, if the values from there on are as far off in the root mean
# square. That is over this many, each clipped at this share.
_SUSPECT, _WINDOW, _CLIP = 0.65, 6, 0.8
# So do this many equal values, if they last so many times as long as the series' other long runs.
# If those are of this many steps, it is in the series' nature to stand still.
_LEAST_STUCK, _STUCK_RATIO, _OTHER_RUNS, _STILL = 4, 3, 4, 8
# An incident goes on through values beyond this score, and ends after this many that are not.
_ABNORMAL, _CALM = 2.5, 3
# After this many steps, or seasons if those are more, what an incident does is the new normal.
_LONGEST, _LONGEST_SEASONS = 48, 3
# Nothing is judged until a series has this many values and a whole season before it.
_WARM_UP = 12
# A series' least change is its resolution if it comes this often, and is under this share of it.
_LEAST_TICKS, _COARSEST = 3, 0.1
_QUERIES = 20_000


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
    y, series = panel.values[:, 0], owners(panel.offsets)
    odd = odd_values(model.builder, panel) | _stuck(y, series)
    judged = surprises(model, panel, n_jobs, last, only=None if every_value else odd)
    starts, stops = _follow(model, panel, panel, judged.copy(), odd, alarm)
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
    return Incidents(*_follow(model, panel, blanked, judged, odd, alarm), judged)


def _follow(
    model: ForecastModel,
    panel: Panel,
    history: Panel,
    judged: Floats,
    odd: NDArray[np.bool_],
    alarm: float,
) -> tuple[Ints, Ints]:
    """Follow each alarm with forecasts from before it, which are written into `judged`."""
    y, season = panel.values[:, 0], model.builder.season
    series, positions = panel.rows()
    resolutions = _resolutions(y, series, len(panel))[series]
    _allow_for_rounding(judged, y, resolutions)
    stuck = _stuck(y, series) & ~np.isnan(judged[SCORE])
    raised = ((abs(judged[SCORE]) > _SUSPECT * alarm) | stuck) & (positions >= _WARM_UP + season)
    heads = np.flatnonzero(raised & odd & ~np.append(False, stuck[:-1]))
    if not len(heads):
        return heads, heads
    longest, members = max(_LONGEST, _LONGEST_SEASONS * season), model.builder.members
    used = np.arange(len(panel)) if model.builder.joint else np.unique(series[heads])
    used = used[np.argsort(hash_ids(panel.ids[used]))]
    features: PanelFeatures = model.builder.read(history.take(used), h=1)
    places = np.argsort(used)[np.searchsorted(np.sort(used), series[heads])]
    room = np.minimum(panel.offsets[series[heads] + 1] - heads, longest)
    starts, stops, batch = [], [0], max(_QUERIES // longest, 1)
    for at in range(0, len(heads), batch):
        part = slice(at, at + batch)
        leads = np.minimum(np.arange(1, room[part].max() + 1), room[part, None])
        queries = Queries(
            places[part] // members,
            positions[heads[part]] - 1,
            0,
            places[part, None] % members,
            leads,
        )
        targets = (heads[part, None] + leads - 1).ravel()
        found = judge(model.forecast(features, queries).marginals, y[targets])
        _allow_for_rounding(found, y[targets], resolutions[targets])
        for head, size, own in zip(
            heads[part],
            room[part],
            found.reshape(len(found), *leads.shape).swapaxes(0, 1),
            strict=True,
        ):
            if head >= stops[-1] and (stuck[head] or _confirms(own[SCORE, :size], alarm)):
                rows = slice(head, head + size)
                length = _length(
                    (abs(own[SCORE, :size]) > _ABNORMAL) | stuck[rows], np.isnan(y[rows])
                )
                judged[: len(own), head : head + length] = own[:, :length]
                starts.append(head)
                stops.append(head + length)
    return np.array(starts, np.int64), np.array(stops[1:], np.int64)


def _resolutions(y: Floats, series: Ints, count: int) -> Floats:
    """The step in which each series is rounded, or 0."""
    changes, least = abs(np.diff(y, prepend=np.nan)), np.full(count, np.inf)
    rows = np.flatnonzero((changes > 0) & (np.diff(series, prepend=-1) == 0))
    np.minimum.at(least, series[rows], changes[rows])
    ticks = rows[changes[rows] < np.minimum(1.01 * least[series[rows]], _COARSEST * abs(y[rows]))]
    return np.where(np.bincount(series[ticks], minlength=count) >= _LEAST_TICKS, least, 0)


def _allow_for_rounding(judged: Floats, y: Floats, resolutions: Floats) -> None:
    """One tick of a coarse sensor is never abnormal, however long it had stood still."""
    near = abs(y - judged[MEDIAN]) < 1.1 * resolutions
    judged[SCORE, near] = judged[SCORE, near].clip(-_ABNORMAL, _ABNORMAL)


def _length(abnormal: NDArray[np.bool_], blank: NDArray[np.bool_]) -> int:
    """How long an incident lasts that starts at the first of these steps."""
    marks = np.append(0, np.flatnonzero(abnormal))
    calm = np.diff(np.cumsum(~blank)[marks], append=np.inf) > _CALM
    return int(marks[calm.argmax()]) + 1


def _confirms(scores: Floats, alarm: float) -> bool:
    squares = np.fmin(abs(scores[:_WINDOW]), _CLIP * alarm)[~np.isnan(scores[:_WINDOW])] ** 2
    return abs(scores[0]) > alarm or squares.sum() > _WINDOW * (_SUSPECT * alarm) ** 2


def _stuck(y: Floats, series: Ints) -> NDArray[np.bool_]:
    """The repeats in runs of equal values that are far longer than the series' usual ones.

    Runs of zeros are left to the forecast, which knows how likely they are.
    """
    first = np.append(True, (y[1:] != y[:-1]) | (series[1:] != series[:-1]))
    lengths, owner = np.diff(np.flatnonzero(first), append=len(y)), series[first]
    order = np.lexsort((-lengths, owner))
    others = np.searchsorted(owner, owner) + _OTHER_RUNS
    enough = others < np.searchsorted(owner, owner, side="right")
    usual = lengths[order[np.where(enough, others, 0)]]
    stuck = enough & (usual < _STILL) & (lengths >= _LEAST_STUCK) & (lengths > _STUCK_RATIO * usual)
    return stuck.repeat(lengths) & ~first & (y != 0)


def incident_table(panel: Panel, incidents: Incidents) -> pd.DataFrame:
    """A row for each incident, the worst first."""
    starts, stops, judged = incidents
    (series, positions), y, lengths = panel.rows(), panel.values[:, 0], stops - starts
    rows, owner = spans(starts, lengths), np.arange(len(starts)).repeat(lengths)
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
    # The poster's model and those of format 1 judge each value by all that came before it.
    if plain := not isinstance(model.builder, EnsembleBuilder):
        judged = surprises(model, panel, n_jobs, last)
    else:
        judged = (found or find_incidents(model, panel, n_jobs, last)).judged
    return np.stack([judged[MEDIAN], tail(judged[SCORE], heavy=not plain), judged[BITS]])
