"""Covariates that change with time: held near their fitted range, and measured from a level."""

import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.data import NarrowsWarning, Panel, spans
from narrows.forecasting._arrays import Floats
from narrows.forecasting.features.context import Coding
from narrows.forecasting.paper._scaling import by_level
from narrows.forecasting.paper._settings import PaperSettings
from narrows.forecasting.paper._track import Track

# A number counts as no further outside the fitted range than this share of that range.
_MARGIN = 0.5


class Covariates(NamedTuple):
    """Encoded columns (rows, columns), on the rows of a track as first made. Its copies share them.

    Each has a level that is smoothed as the series' own is, over the same rows. So where a series
    is linear in a covariate, its distance from its level is linear in the covariate's.

    Attributes
    ----------
    levels, errors
        The level after each row, and the row's distance from the level before it.
    """

    values: Floats
    levels: Floats
    errors: Floats

    @classmethod
    def of(
        cls,
        builder: PaperSettings,
        codings: list[Coding],
        panel: Panel,
        track: Track,
        h: int,
        ahead: Mapping[str, NDArray] | None,
    ) -> Self:
        values = np.zeros((len(track.y), sum(coding.width for coding in codings)))
        levels = np.zeros_like(values)
        errors = np.zeros_like(values)
        if not codings:
            return cls(values, levels, errors)
        later = spans(track.starts + panel.lengths, np.full(len(panel), h))
        values[spans(track.starts, panel.lengths)] = _encode(builder, codings, panel.covariates)
        if ahead:
            values[later] = _encode(builder, codings, {k: np.ravel(v) for k, v in ahead.items()})
        read = track.seen.copy()
        read[later] = True
        offsets = np.append(track.starts - 1, len(values))
        for column in range(values.shape[1]):
            scaled = by_level(
                np.where(read, values[:, column], np.nan), offsets, builder.gain, True
            )
            levels[:, column] = scaled.centre
            errors[:, column] = scaled.x * scaled.scale
        return cls(values, levels, errors)


def fitted_limits(codings: list[Coding], panel: Panel) -> dict[str, list[float]]:
    """For each column of numbers, the lowest and the highest code that is read."""
    limits = {}
    for coding in codings:
        if coding.categories is None:
            codes = coding.encode(panel.covariates[coding.name])
            margin = _MARGIN * np.ptp(codes)
            limits[coding.names[0]] = [float(codes.min() - margin), float(codes.max() + margin)]
    return limits


def warn_of_unseen_values(
    builder: PaperSettings, ids: pd.Index, h: int, ahead: Mapping[str, NDArray]
) -> None:
    """Name a coming value that the fit can say nothing about."""
    for coding in builder.future:
        column = np.ravel(ahead[coding.name])
        codes = coding.encode(column)
        if coding.categories is None:
            unseen = (codes != _held(builder, coding, codes))[:, 0]
            treatment = "It counts as a little outside the fitted range"
        else:
            unseen = ~codes.any(axis=1) & pd.notna(column)
            treatment = f"It counts as none of the fitted categories, {coding.categories[:8]}"
        found = np.flatnonzero(unseen)
        if len(found):
            warnings.warn(
                f"{coding.name!r} is {column[found].tolist()[0]!r} for series "
                f"{ids.tolist()[found[0] // h]!r} in X_df=, which the network has not learned "
                f"({len(found):,} such values). {treatment}.",
                NarrowsWarning,
                stacklevel=5,
            )


def _encode(builder: PaperSettings, codings: list[Coding], columns: Mapping[str, Any]) -> Floats:
    return np.hstack([_held(builder, one, one.encode(columns[one.name])) for one in codings])


def _held(builder: PaperSettings, coding: Coding, codes: Floats) -> Floats:
    if coding.categories is not None:
        return codes
    low, high = builder.limits[coding.names[0]]
    return codes.clip(low, high)
