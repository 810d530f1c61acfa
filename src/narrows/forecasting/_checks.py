"""Checks of what the user asks for, made before any long work."""

from collections.abc import Mapping
from numbers import Real
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from narrows.data import InputError, Panel, hash_ids
from narrows.options import JOBS, SEED, check, check_all, number, one_of, optional, whole

# The most values that one call may return: series × steps × (paths, or columns).
MOST_VALUES = 500_000_000
LONGEST_HORIZON = 100_000
# The furthest lead that is forecast directly.
LONGEST_LEAD = 1_024
LAYER_SIZE, _STEPS = whole(1, 1_024), whole(1, LONGEST_HORIZON)

_RULES = {
    **dict.fromkeys(("hidden_size", "latent_size", "decoder_size", "window"), LAYER_SIZE),
    "max_steps": whole(1),
    "max_lead": optional(_STEPS),
    "output": one_of("quantiles", "gaussian"),
    "beta": number(0),
    "n_jobs": JOBS,
    "random_state": SEED,
}


def check_levels(level: Any) -> list[float]:
    """The distinct levels, in rising order."""
    levels = [] if level is None else np.ravel(np.asarray(level, dtype=object)).tolist()
    for one in levels:
        if not isinstance(one, Real) or not 1 <= float(one) < 100:
            raise InputError(
                f"Levels are percentages, from 1 to under 100, but got {one!r}. "
                "For a 90% interval, give 90."
            )
    return sorted(set(levels))


def check_size(series: int, h: int, copies: int, unit: str) -> None:
    """Refuse a result that would not fit in memory."""
    if series * h * copies > MOST_VALUES:
        raise InputError(
            f"{series:,} series × {h:,} steps × {copies:,} {unit} is past the limit of "
            f"{MOST_VALUES:,} values a call. Ask for fewer, or pass the series in parts with df=."
        )


def check_seasons(season_length: Any) -> tuple[int, ...]:
    """The seasons that the user named, shortest first. A length of 1 means none."""
    lengths = np.ravel(np.asarray(season_length, dtype=object)).tolist()
    seasons = sorted({check_horizon("season_length", n) for n in lengths} - {1})
    if len(seasons) > 2:
        raise InputError(f"season_length takes one or two lengths, not {season_length!r}.")
    return tuple(seasons)


def check_horizon(name: str, h: Any) -> int:
    return int(check(name, h, _STEPS))


def check_settings(params: Mapping[str, Any]) -> SimpleNamespace:
    """A checked copy of the constructor's arguments."""
    check_all(params, _RULES)
    return SimpleNamespace(**params)


def check_panel(panel: Panel) -> None:
    """Refuse data that the forecaster would misread."""
    schema = panel.schema
    if panel.values.shape[1] != 1:
        raise InputError(
            f"The forecaster takes one value a step, but the data has {panel.values.shape[1]} "
            "channels. Give each as a series of its own, with joint=True to model them together."
        )
    if not len(panel):
        raise InputError("There are no series.")
    lacking = [name for name in schema.covariates if name not in panel.covariates]
    if lacking := lacking + [name for name in schema.statics if name not in panel.static]:
        raise InputError(f"The model needs the column {lacking[0]!r}, which the data lacks.")


def check_members(panel: Panel, fitted: NDArray[np.uint64]) -> None:
    """A joint model reads the very series that it was fitted on."""
    strangers = panel.ids[~np.isin(hash_ids(panel.ids), fitted)].tolist()
    if strangers or len(panel) != len(fitted):
        found = f"{strangers[0]!r} is not among them" if strangers else f"got {len(panel):,}"
        raise InputError(
            f"A joint model needs the {len(fitted):,} series that it was fitted on, but {found}. "
            "Give those, or fit without joint=True."
        )
