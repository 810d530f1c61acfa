"""Synthetic series as training examples."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.data import offsets_of, owners
from narrows.forecasting.history import Grid, History, find_excursions
from narrows.forecasting.pipeline import Describer, Origins
from narrows.forecasting.training import Examples, draw_leads
from pretraining.draws import Draws, Floats
from pretraining.generator import KINDS, Kind, series

Ints = NDArray[np.int64]

#: The origins of one batch, whose series share their kind and their seasons.
BATCH = 256
_LEADS = 8
# A series gives this many origins, and one more for every so many steps, up to the last figure.
_FEWEST_ORIGINS = 4
_STEPS_AN_ORIGIN = 100
_MOST_ORIGINS = 24
# It gives up to this many more at which its newest values are in doubt, since those are rare.
_DOUBTFUL_ORIGINS = 2
# Mishaps are drawn far more often than they happen, so that the network meets enough of them.
# It would then expect one in every calm series. So a forecast across the onset of one is scored in
# only this share of the series.
_ACROSS_ONSETS = 0.05
# A brief event may or may not come again in a week, and random leads seldom land on one. So in this
# share of the series that have days, one lead aims at the last week's oddest step.
_ODDEST_LEAD = 0.6
_WEEK = 7


class _Case(NamedTuple):
    """One series, and the forecasts of it: origins (origins,), leads and truths (origins, 8)."""

    recorded: Floats
    origins: Ints
    leads: Ints
    truths: Floats
    first_sale: float
    signed: bool


def batch(seed: tuple[int, int], window: int) -> Examples:
    d = Draws(np.random.default_rng(seed))
    kind = KINDS[d.rng.choice(len(KINDS), p=[kind.share for kind in KINDS])]
    season = int(d.rng.choice(kind.seasons))
    describer = Describer(*_told_seasons(d, kind, season), window, cleans=True)
    cases: list[_Case] = []
    count = 0
    while count < BATCH:
        case = _case(d, kind, season, describer, BATCH - count)
        if len(case.origins):
            cases.append(case)
            count += len(case.origins)
    return _examples(cases, describer)


def _told_seasons(d: Draws, kind: Kind, season: int) -> tuple[int, int]:
    """Now and then a season is there, and the forecaster is not told."""
    if d.chance(0.03):
        return 1, 1
    return season, max(season * kind.long_cycles, 1) if d.chance(0.9) else 1


def _case(d: Draws, kind: Kind, season: int, describer: Describer, most: int) -> _Case:
    h = kind.horizon if d.chance(0.85) else int(kind.horizon * d.log(1, 12))
    d.onsets.clear()
    actual, y = series(d, kind, season, h)
    latest = int(len(y) - 1 - min(h, len(y) // 3) / 2)
    count = min(_FEWEST_ORIGINS + len(y) // _STEPS_AN_ORIGIN, _MOST_ORIGINS)
    anywhere = (latest * d.rng.random(count) ** 0.5).astype(int)
    origins = np.union1d(anywhere, _doubtful_origins(d, y[:latest], describer))
    origins = origins[~np.isnan(y[origins])][:most]
    leads = draw_leads(np.minimum(len(y) - 1 - origins, h), _LEADS, d.rng)
    if kind.name in ("hourly", "minutes") and d.chance(_ODDEST_LEAD):
        leads[:, -1] = _oddest_leads(y, origins, season)
        leads.sort(axis=1)
    targets = origins[:, None] + leads
    begun = np.searchsorted(np.sort(d.onsets), np.arange(len(y)), side="right")
    is_scored = (begun[targets] == begun[origins, None]) | d.chance(_ACROSS_ONSETS)
    return _Case(
        recorded=y,
        origins=origins,
        leads=leads,
        truths=np.where(is_scored, actual[targets], np.nan),
        first_sale=np.append(y[y > 0], 1)[0] * d.log(0.6, 1.6),
        # Users say so of most series that will pass below 0, and of a few that will not.
        signed=d.chance(0.7 if np.nanmin(y) < 0 else 0.02),
    )


def _doubtful_origins(d: Draws, y: Floats, describer: Describer) -> Ints:
    """The choice rests on what is known at each origin, so it favours neither outcome."""
    found = find_excursions(y, np.array([0, len(y)]), describer.season, describer.long_season)
    rows = np.flatnonzero(found.doubted_since >= 0)
    ages = rows + 1 - found.doubted_since[rows]
    rows = rows[d.rng.random(len(rows)) < 0.7 / ages]
    return d.rng.permutation(rows)[:_DOUBTFUL_ORIGINS]


def _oddest_leads(y: Floats, origins: Ints, day: int) -> Ints:
    """For each origin, the lead whose step a week earlier differed most from the days before it."""
    leads = np.minimum(np.arange(1, _WEEK * day + 1), len(y) - 1 - origins[:, None])
    week_ago = origins[:, None] + leads - _WEEK * day
    then, *before = (y[np.maximum(week_ago - k * day, 0)] for k in (0, 1, 3))
    oddness = np.nan_to_num(np.minimum(*abs(then - before)))
    return leads[np.arange(len(origins)), oddness.argmax(axis=1)]


def _examples(cases: list[_Case], describer: Describer) -> Examples:
    lengths = np.array([len(case.recorded) for case in cases])
    offsets = offsets_of(lengths)
    history = History(Grid.plain(offsets), np.concatenate([case.recorded for case in cases]))
    own = owners(offsets_of(np.array([len(case.origins) for case in cases])))
    origins = Origins(
        series=own,
        rows=offsets[own] + np.concatenate([case.origins for case in cases]),
        first_sales=np.array([case.first_sale for case in cases])[own],
        signed=np.array([case.signed for case in cases])[own],
    )
    leads = np.concatenate([case.leads for case in cases])
    inputs = describer.describe(history, origins, leads)
    truths = np.concatenate([case.truths for case in cases])
    return Examples.of(inputs, truths, leads, describer.season)
