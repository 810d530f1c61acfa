"""Checks of what the user asks for, made before any long work."""

import math
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from narrows.data import InputError, Panel, hash_ids
from narrows.options import JOBS, SEED, check

if TYPE_CHECKING:
    from narrows.forecasting import Forecaster

# The most values that one call may return: series × steps × (paths, or columns).
MOST_VALUES = 500_000_000
LONGEST_HORIZON = 100_000
LARGEST_SIZE = 1_024


def check_count(name: str, value: Any, most: float = math.inf) -> int:
    """A whole number from 1 to `most`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not 1 <= int(value) <= most:
        bounds = "of at least 1" if most == math.inf else f"from 1 to {most:,}"
        raise InputError(f"{name} must be a whole number {bounds}, not {value!r}.")
    return int(value)


def check_choice(name: str, value: Any, choices: tuple[Any, ...]) -> None:
    if value not in choices:
        raise InputError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}.")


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
    seasons = sorted({check_count("season_length", n, LONGEST_HORIZON) for n in lengths} - {1})
    if len(seasons) > 2:
        raise InputError(f"season_length takes one or two lengths, not {season_length!r}.")
    return tuple(seasons)


def check_settings(settings: "Forecaster", h: Any) -> None:
    for name in ("hidden_size", "latent_size", "decoder_size", "window"):
        check_count(name, getattr(settings, name), LARGEST_SIZE)
    check_count("max_steps", settings.max_steps)
    check("n_jobs", settings.n_jobs, JOBS)
    for name, value in (("h", h), ("max_lead", settings.max_lead)):
        if value is not None:
            check_count(name, value, LONGEST_HORIZON)
    check("random_state", settings.random_state, SEED)
    check_choice("output", settings.output, ("quantiles", "gaussian"))
    if not isinstance(settings.beta, Real) or not 0 <= settings.beta < math.inf:
        raise InputError(f"beta must be a number of at least 0, not {settings.beta!r}.")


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
