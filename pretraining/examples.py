"""Synthetic series as training examples."""

import numpy as np

from narrows.data import offsets_of
from narrows.forecasting.candidates import SmoothedSeries, describe
from narrows.forecasting.training import Examples, draw_leads
from pretraining.draws import Draws
from pretraining.generator import KINDS, series

#: The origins of one batch, whose series share their kind and their seasons.
BATCH = 256
_LEADS = 8


def batch(seed: tuple[int, int], window: int) -> Examples:
    d = Draws(np.random.default_rng(seed))
    kind = KINDS[d.rng.choice(len(KINDS), p=[kind.share for kind in KINDS])]
    season = int(d.rng.choice(kind.seasons))
    # Now and then a season is there, and the forecaster is not told.
    told = (season, max(season * kind.long_cycles, 1) if d.chance(0.9) else 1)
    told = told if d.chance(0.97) else (1, 1)
    pasts, rows, leads, truths, sales, start = [], [], [], [], [], 0
    while (count := sum(map(len, rows))) < BATCH:
        h = kind.horizon if d.chance(0.9) else int(kind.horizon * d.log(1, 12))
        y = series(d, kind, season, h)
        latest = len(y) - 1 - min(h, len(y) // 3) / 2
        origins = np.unique((latest * d.rng.random(min(4 + len(y) // 100, 24)) ** 0.5).astype(int))
        if not len(origins := origins[~np.isnan(y[origins])][: BATCH - count]):
            continue
        leads.append(draw_leads(np.minimum(len(y) - 1 - origins, h), _LEADS, d.rng))
        truths.append(y[origins[:, None] + leads[-1]])
        sales.append(np.full(len(origins), np.append(y[y > 0], 1)[0] * d.log(0.6, 1.6)))
        pasts.append(y[: origins[-1] + 1])
        rows.append(start + origins)
        start += len(pasts[-1])
    offsets, ahead = offsets_of(np.array([len(y) for y in pasts])), np.concatenate(leads)
    history = SmoothedSeries.of(np.concatenate(pasts), offsets, np.concatenate(rows), *told)
    found = describe(history, ahead, window, np.concatenate(sales))
    return Examples.of(found, np.concatenate(truths), ahead, told[0])
