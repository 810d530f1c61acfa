"""Checks of what the user asks for, made before any long work."""

import math
import warnings
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.data import InputError, NarrowsWarning, Panel, hash_ids
from narrows.options import JOBS, SEED, Rule, check, check_all, number, one_of, optional, whole

# The most values that one call may return: series × steps × (paths, or columns).
MOST_VALUES = 500_000_000
LONGEST_HORIZON = 100_000
# The furthest lead that is forecast directly.
LONGEST_LEAD = 1_024
# A whole bin's margin is within this many times the distance from the usual one to a wide one.
_MARGIN_SPREADS = 5
LAYER_SIZE = whole(1, 1_024)
_STEPS = whole(1, LONGEST_HORIZON)


def _is_groupings(value: Any) -> bool:
    def names(grouping: Any) -> bool:
        return isinstance(grouping, list | tuple) and all(isinstance(k, str) for k in grouping)

    return isinstance(value, list | tuple) and all(isinstance(g, str) or names(g) for g in value)


def _is_bounds(value: Any) -> bool:
    def is_word(side: Any) -> bool:
        return side is None or (isinstance(side, str) and side == "auto")

    def is_number(side: Any) -> bool:
        return isinstance(side, Real) and not isinstance(side, bool)

    if not isinstance(value, list | tuple):
        return is_word(value)
    if len(value) != 2 or not all(is_word(side) or is_number(side) for side in value):
        return False
    lower = value[0] if is_number(value[0]) else -math.inf
    upper = value[1] if is_number(value[1]) else math.inf
    return bool(lower < upper)


BOUNDS = Rule(
    _is_bounds, '"auto", None, or a lower and a higher bound, each a number, None or "auto"'
)
_RULES = {
    "bounds": BOUNDS,
    **dict.fromkeys(("hidden_size", "latent_size", "decoder_size", "window"), optional(LAYER_SIZE)),
    "max_steps": whole(0),
    "max_lead": optional(whole(1, LONGEST_LEAD)),
    **dict.fromkeys(("joint", "lags", "calibrate", "latent_noise"), one_of(True, False)),
    "output": one_of("quantiles", "gaussian"),
    "hierarchy": optional(
        Rule(_is_groupings, 'a list of groupings, such as [["State"], ["State", "Industry"]]')
    ),
    "beta": optional(number(0)),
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


def check_options(params: Mapping[str, Any]) -> None:
    """Check each of the constructor's arguments."""
    check_all(params, _RULES)
    for grouping in params["hierarchy"] or ():
        if not isinstance(grouping, str) and len(set(grouping)) < len(grouping):
            raise InputError(
                f"A grouping of hierarchy= names a column twice: {','.join(grouping)}."
                " Name it once."
            )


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
    if lacking := lacking + [name for name in schema.kept if name not in panel.static]:
        raise InputError(f"The model needs the column {lacking[0]!r}, which the data lacks.")


def usual_margins(panel: Panel) -> list[float] | None:
    """The most time that a whole bin leaves before its first row, and after its last."""
    if panel.bin_margins is None:
        return None
    usual, wide = np.quantile(panel.bin_margins, [0.5, 0.9], axis=0)
    return (usual + _MARGIN_SPREADS * (wide - usual)).tolist()


def warn_of_other_ids(X_df: Any, panel: Panel, fitted: Panel) -> None:
    """Name a series that has coming covariates, and would silently get no forecast."""
    if panel.schema.id_col not in getattr(X_df, "columns", ()):
        return
    named = pd.Index(np.asarray(X_df[panel.schema.id_col])).unique().astype(str)
    if len(others := named.difference(panel.ids.astype(str)).difference(fitted.ids.astype(str))):
        warnings.warn(
            f"X_df= names {len(others):,} series that have no history, such as {others[0]!r}, and "
            "they get no forecast. To forecast a new series, give it one row with a blank value.",
            NarrowsWarning,
            stacklevel=4,
        )


def check_members(panel: Panel, fitted: NDArray[np.uint64]) -> None:
    """A joint model reads the very series that it was fitted on."""
    strangers = panel.ids[~np.isin(hash_ids(panel.ids), fitted)].tolist()
    if strangers or len(panel) != len(fitted):
        found = f"{strangers[0]!r} is not among them" if strangers else f"got {len(panel):,}"
        raise InputError(
            f"A joint model needs the {len(fitted):,} series that it was fitted on, but {found}. "
            "Give those, or fit without joint=True."
        )
