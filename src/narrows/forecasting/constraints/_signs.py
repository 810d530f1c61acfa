"""Costs that are kept as negative numbers. They are negated, and then forecast as sales are."""

from collections.abc import Collection

import numpy as np

from narrows.data import Panel, owners
from narrows.forecasting._arrays import Floats
from narrows.forecasting.constraints._bounds import Bounds
from narrows.forecasting.history import without_returns

# Where a series could be sales or costs, the usual sign counts as this many of its values. So an
# item with one return and no sale yet is not taken for costs.
_USUAL_SIGN_VOTES = 1.5


def usual_sign(panel: Panel, bounds: Bounds) -> int:
    """−1 if more of the panel's values are negative than positive, and otherwise 1."""
    return -1 if np.nansum(np.sign(bounds.clip(panel.values[:, 0]))) < 0 else 1


def read_signs(
    panel: Panel, bounds: Bounds, seasons: Collection[int], usual: int
) -> tuple[Floats, Floats]:
    """The values (rows,) within `bounds` and without returns or refunds, and the signs (series,).

    The sign is −1 for costs: a series that has no positive value but rare refunds.
    """
    y = panel.values[:, 0]
    series = owners(panel.offsets)
    as_sales = _as_sales(y, panel, bounds, seasons)
    as_costs = -_as_sales(-y, panel, bounds.negated(), seasons)
    may_be_sales = np.bincount(series, as_sales < 0, len(panel)) == 0
    may_be_costs = np.bincount(series, as_costs > 0, len(panel)) == 0
    votes = np.bincount(series, np.nan_to_num(np.sign(bounds.clip(y))), len(panel))
    leans_negative = votes + _USUAL_SIGN_VOTES * usual < 0
    is_cost = may_be_costs & (leans_negative | ~may_be_sales)
    return np.where(is_cost[series], as_costs, as_sales), np.where(is_cost, -1.0, 1.0)


def _as_sales(y: Floats, panel: Panel, bounds: Bounds, seasons: Collection[int]) -> Floats:
    return bounds.clip(y if bounds.signed else without_returns(y, panel.offsets, seasons))
