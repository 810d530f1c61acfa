"""Rules for the options of both estimators, and the one message that refuses a bad value."""

import math
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from narrows.errors import InputError

_MOST_JOBS = 4_096


class Rule(NamedTuple):
    """A test of a value, and the words that complete "x must be …"."""

    holds: Callable[[Any], bool]
    wording: str


def check(name: str, value: Any, rule: Rule) -> Any:
    """`value`, if it keeps `rule`."""
    if not rule.holds(value):
        raise InputError(f"{name} must be {rule.wording}, not {value!r}.")
    return value


def check_all(values: Mapping[str, Any], rules: Mapping[str, Rule]) -> None:
    for name, rule in rules.items():
        check(name, values[name], rule)


def whole(low: int, high: float = math.inf) -> Rule:
    def holds(x: Any) -> bool:
        return isinstance(x, Integral) and not isinstance(x, bool) and low <= int(x) <= high

    bounds = f"of at least {low:,}" if high == math.inf else f"from {low:,} to {high:,}"
    return Rule(holds, f"a whole number {bounds}")


def number(low: float, high: float = math.inf) -> Rule:
    def holds(x: Any) -> bool:
        return isinstance(x, Real) and math.isfinite(x) and low <= float(x) <= high

    bounds = f"a number of at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
    return Rule(holds, bounds)


def one_of(*choices: Any) -> Rule:
    return Rule(lambda x: np.isscalar(x) and x in choices, " or ".join(map(repr, choices)))


def optional(rule: Rule) -> Rule:
    return Rule(lambda x: x is None or rule.holds(x), f"{rule.wording}, or None")


def several(rule: Rule, least: int, most: int) -> Rule:
    def holds(x: Any) -> bool:
        return isinstance(x, list | tuple) and least <= len(x) <= most and all(map(rule.holds, x))

    return Rule(holds, f"a tuple of {least} to {most} items, each {rule.wording}")


JOBS = optional(whole(-_MOST_JOBS, _MOST_JOBS))
#: Whatever this allows, `numpy.random.default_rng` takes.
SEED = optional(
    Rule(
        lambda x: isinstance(x, np.random.RandomState | np.random.Generator) or whole(0).holds(x),
        "a whole number of at least 0, a RandomState, a Generator",
    )
)
