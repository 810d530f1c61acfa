"""How much of a panel a thread works on at once. Costs are counted in values of a path."""

import numpy as np

from narrows.compute import chunks
from narrows.data import Panel, hash_ids
from narrows.forecasting._arrays import Ints
from narrows.forecasting._model import ForecastModel

BUDGET = 1_000_000
#: The costs of describing a row, of decoding one forecast, and of running the cell over a window.
ROW, QUERY, WINDOW = 8, 100, 300


def parts(model: ForecastModel, panel: Panel, costs: Ints) -> list[Ints]:
    """Series to take together: for a joint model all of them, in its own order."""
    if model.builder.joint:
        return [np.argsort(hash_ids(panel.ids))]
    return [np.arange(part.start, part.stop) for part in chunks(costs, BUDGET)]


def block_cost(model: ForecastModel, leads: int) -> int:
    """The cost of forecasting one series as far as `leads`, or its furthest direct lead."""
    return WINDOW + QUERY * min(leads, model.builder.max_lead)


def path_cost(model: ForecastModel, h: int, lengths: Ints) -> Ints:
    """The cost of one path of each series. Past the direct leads, it copies the history."""
    past = h - model.builder.max_lead
    leads = h if model.draws_latent else past
    return h + (lengths if past > 0 else 0 * lengths) + (leads > 0) * block_cost(model, leads)
