"""What bands of frequencies, and the bins of profiles, are called."""

import calendar
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from narrows.mapping.measures._measure import (
    figure,
)
from narrows.mapping.measures._plan import Plan


def cycle_words(plan: Plan) -> tuple[str, str]:
    """What a cycle is given as, and what follows the number."""
    if not plan.by_frequency:
        return "period", f" {plan.unit}"
    return "frequency", " Hz" if plan.unit == "seconds" else ""


def band_names(plan: Plan) -> list[str]:
    noun, unit = cycle_words(plan)
    lead = "" if unit == " Hz" else {"period": "periods of ", "frequency": "frequencies of "}[noun]
    return [f"{lead}{figure(low, 3)} to {figure(high, 3)}{unit}" for low, high in plan.band_limits]


def bin_names(kind: str, plan: Plan) -> list[str]:
    """The words for each bin of a profile."""
    if kind == "day":
        return [f"around {hour:02d}:00" for hour in range(24)]
    if kind == "week":
        return [f"on {day}s" for day in calendar.day_name]
    if kind == "year":
        within = "in the quarter of" if (plan.unit, plan.step) == ("months", 3) else "in"
        return [f"{within} {month}" for month in calendar.month_name[1:]]
    if kind == "repeat":
        bins = plan.seasons[kind].bins
        firsts = -(-np.arange(bins + 1) * plan.period // bins)
        return [f"{name} of each {plan.period}" for name in _step_names(firsts)]
    edges = np.arange(plan.parts + 1)
    if not plan.aligned:
        return [f"{a:.0%} to {b:.0%} of the way through" for a, b in pairwise(edges / plan.parts)]
    return _step_names(edges * plan.length // plan.parts)


def _step_names(edges: NDArray) -> list[str]:
    steps = pairwise(edges)
    return [f"at steps {a} to {b - 1}" if b - a > 1 else f"at step {a}" for a, b in steps]
