"""How much of a panel a thread works on at once. Costs are counted in rows of tape."""

import numpy as np

from narrows.compute import chunks
from narrows.data import Panel, hash_ids
from narrows.forecasting._model import Model
from narrows.forecasting._tape import Ints

BUDGET = 1_000_000
#: The costs of decoding one forecast, and of running the cell over one window.
QUERY, WINDOW = 60, 150


def parts(model: Model, panel: Panel, costs: Ints) -> list[Ints]:
    """Series to take together: for a joint model all of them, in its own order."""
    if model.design.members > 1:
        return [np.argsort(hash_ids(panel.ids))]
    return [np.arange(part.start, part.stop) for part in chunks(costs, BUDGET)]


def block_cost(model: Model, leads: int) -> int:
    """The cost of forecasting one series as far as `leads`, or as the model reaches."""
    return WINDOW + QUERY * min(leads, model.design.geometry.reach)


def path_cost(model: Model, h: int, lengths: Ints) -> Ints:
    """The cost of one path of each series. Past the model's reach, it has a tape of its own."""
    past = h - model.design.geometry.reach
    leads = h if model.draws_latent else past
    return h + (lengths if past > 0 else 0 * lengths) + (leads > 0) * block_cost(model, leads)
