"""How much of a panel a thread works on at once. Costs are counted in values of a path."""

import numpy as np

from narrows.compute import chunks
from narrows.data import Panel, hash_ids
from narrows.forecasting._arrays import Ints
from narrows.forecasting._model import ForecastModel

#: What one chunk may cost.
BUDGET = 1_000_000
#: The cost of describing one row of history.
ROW = 8
#: The cost of decoding one forecast.
QUERY = 100
#: The cost of running the cell over one window.
WINDOW = 300


def parts(model: ForecastModel, panel: Panel, costs: Ints) -> list[Ints]:
    """Series to take together: for a joint model all of them, in its own order."""
    if model.builder.joint:
        return [np.argsort(hash_ids(panel.ids))]
    return [np.arange(part.start, part.stop) for part in chunks(costs, BUDGET)]


def block_cost(model: ForecastModel, leads: int) -> int:
    """The cost of forecasting one series as far as `leads`, or its furthest direct lead."""
    return WINDOW + QUERY * min(leads, model.builder.max_lead)


def path_cost(model: ForecastModel, h: int, lengths: Ints) -> Ints:
    """The cost of one path of each series, given the `lengths` of their histories."""
    costs = np.full(len(lengths), h)
    rolled_leads = h - model.builder.max_lead
    if rolled_leads > 0:  # The path then extends a copy of the history.
        costs += lengths
    decoded_leads = h if model.draws_latent else rolled_leads
    if decoded_leads > 0:
        costs += block_cost(model, decoded_leads)
    return costs
