"""The map's options, checked once at the entrance."""

from collections.abc import Callable, Mapping
from numbers import Integral, Real
from types import SimpleNamespace
from typing import Any

import numpy as np

from narrows.compute import check_jobs
from narrows.data import InputError
from narrows.mapping._batch import MIN_PAIRS

PAPER = {
    "scale": "raw",
    "n_units": 200,
    "n_lags": 0,
    "coupling": None,
    "input_scale": None,
    "bias": 0.0,
    "washout": 200,
    "ridge": 1e-4,
    "shrinkage": 0.0,
    "horizons": (1,),
    "views": (),
    "resonators": False,
    "metric": "whitened",
    "hidden": (10,),
    "objective": "coupled",
    "neighbor_weight": 0.0,
    "jitter": 0.0,
}

Rule = tuple[Callable[[Any], bool], str]


def whole(low: int, high: int) -> Rule:
    def holds(x: Any) -> bool:
        return isinstance(x, Integral) and not isinstance(x, bool) and low <= int(x) <= high

    return holds, f"a whole number from {low:,} to {high:,}"


def _number(low: float, high: float) -> Rule:
    return lambda x: isinstance(x, Real) and low <= float(x) <= high, f"from {low:g} to {high:g}"


def _one_of(*choices: Any) -> Rule:
    return lambda x: np.isscalar(x) and x in choices, " or ".join(map(repr, choices))


def _optional(rule: Rule) -> Rule:
    return lambda x: x is None or rule[0](x), f"{rule[1]}, or None"


def _several(rule: Rule, least: int, most: int) -> Rule:
    def holds(x: Any) -> bool:
        return isinstance(x, list | tuple) and least <= len(x) <= most and all(map(rule[0], x))

    return holds, f"a tuple of {least} to {most} items, each {rule[1]}"


SEED = _optional(whole(0, 2**63 - 1))

_RULES = {
    "n_components": whole(1, 256),
    "window": _optional(whole(MIN_PAIRS + 1, 10**9)),
    "stride": _optional(whole(1, 10**9)),
    "scale": _one_of("ignore", "compare", "raw"),
    "reservoir": _one_of("cycle", "random"),
    "n_units": whole(1, 1_000),
    "n_lags": whole(0, 512),
    "coupling": _optional(_number(0, 2)),
    "input_scale": _optional(_number(0, 1e100)),
    "bias": _number(0, 10),
    "washout": whole(0, 10**9),
    "ridge": _number(1e-8, 1e8),
    "shrinkage": _number(0, 1e6),
    "horizons": _several(whole(1, 10**6), 1, 32),
    "views": _several(_one_of("ranks", "changes"), 0, 2),
    "resonators": _one_of(True, False),
    "metric": _one_of("balanced", "whitened", "raw"),
    "hidden": _several(whole(1, 2_048), 1, 8),
    "objective": _one_of("log", "coupled", "l2"),
    "neighbor_weight": _number(0, 1e6),
    "jitter": _number(0, 10),
    "n_steps": whole(0, 10**7),
    "max_train": whole(2, 100_000),
    "random_state": SEED,
}


def check(name: str, value: Any, rule: Rule) -> None:
    if not rule[0](value):
        raise InputError(f"{name} must be {rule[1]}, not {value!r}.")


class Options(SimpleNamespace):
    """A checked copy of the constructor's arguments, which `set_params` cannot change later."""

    @classmethod
    def of(cls, params: Mapping[str, Any]) -> "Options":
        for name, rule in _RULES.items():
            check(name, params[name], rule)
        check_jobs(params["n_jobs"])
        self = cls(**params)
        if self.stride is not None and self.window is None:
            raise InputError("stride= is the distance between windows, and needs window=.")
        if self.scale == "raw" and (self.resonators or self.metric == "balanced"):
            raise InputError(
                "scale='raw' is for SeriesMap.paper(). To let level and scale count in the default "
                "map, use scale='compare'."
            )
        return self
