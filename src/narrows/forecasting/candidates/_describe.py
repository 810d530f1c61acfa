"""Everything that the network reads about forecasts of plain series, by name."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.forecasting._arrays import Floats, Ints, Singles
from narrows.forecasting.candidates import _analogs, _backtests
from narrows.forecasting.candidates._autoregression import autoregress
from narrows.forecasting.candidates._backtests import BIASES, POOLS, SIZES, Pooled
from narrows.forecasting.candidates._history import History, running_sums
from narrows.forecasting.candidates._patches import PATCH_NAMES, patches
from narrows.forecasting.candidates._profiles import PROFILES, SMOOTH_RATIO
from narrows.forecasting.candidates._smoothers import ERROR, LEVELS, SEASON, SLOPE
from narrows.forecasting.features import Inputs
from narrows.forecasting.network import Columns

Named = dict[str, NDArray]

_MARGINALS = [f"profile.{name}" for name in PROFILES] + [f"level.{name}" for name in LEVELS]
# The steps over which a series' range, zeros and unrest are taken, unless two seasons are more.
_RECENT = 256
# No error counts as less than this share of the mean step.
_LEAST_ERROR = 0.01
# A candidate is softly held within this many units of the centre.
_FURTHEST = 25
_SAME_PHASE = 8
# The arguments of a history of four values.
_SPECIMEN = np.arange(4.0), np.array([0, 4]), np.array([3]), 1, 1


class _Parts(NamedTuple):
    """Inputs by how they are scaled: as forecasts, sizes, values or changes, or not at all."""

    candidates: Named
    sizes: Named
    values: Named
    changes: Named
    plain: Named


def describe(history: History, leads: Ints, window: int, first_sales: Floats | float) -> Inputs:
    """Describe forecasts of `leads` (origins, k) steps.

    `first_sales` is the size to expect, at each origin, of a series that has been 0 throughout.
    """
    return _describe(history, leads, window, first_sales)[0]


def compile_kernels() -> None:
    """Fill Numba's cache, starting with the kernels that a forecast comes to last."""
    history = History.unsmoothed(*_SPECIMEN)
    history.bank.levels[:] = 0
    _describe(history, np.ones((1, 1), np.int64), 1, 0.0)
    History.of(*_SPECIMEN)


@cache
def column_names() -> Columns:
    parts = _describe(History.of(*_SPECIMEN), np.ones((1, 1), np.int64), 1, 0.0)[1]
    context = [f"{kind}.{name}" for kind in parts._fields[1:] for name in getattr(parts, kind)]
    return Columns(PATCH_NAMES, list(parts.candidates), [], context, [])


def _describe(
    history: History, leads: Ints, window: int, first_sales: Floats | float
) -> tuple[Inputs, _Parts]:
    parts = _Parts({}, {}, {}, {}, {})
    floors, hurdle, signed = _add_recent(history, first_sales / history.units, parts)
    varies, floors = floors > 0, np.where(floors > 0, floors, 1)
    pooled = _add_smoothers(history, leads, floors, parts)
    _add_autoregressions(history, leads, pooled, parts)
    _add_analogs(history, leads, floors, parts)
    _add_same_phase(history, leads, parts)
    lowest = np.where(signed, -np.inf, 0)[:, None]
    centre = np.maximum(parts.candidates["pool.weighted"], lowest)
    stretch = np.sqrt(leads / pooled.statistics[..., -1])
    usual = (
        0.75 * parts.sizes["error.clipped"] + 0.25 * parts.sizes["error.recent"] + floors[:, None]
    )
    one_step = history.mean(abs(history.tracks[:, ERROR]), max(history.bank.season, 24)) + floors
    scale = usual * stretch
    _add_lead(history, leads, parts)
    parts.plain["stretch"], parts.plain["tried"] = (
        np.log(stretch),
        pooled.statistics[..., -2] / 24 - 1,
    )
    parts.plain["scale_over_one_step"] = np.log(scale / one_step[:, None])
    parts.plain["scale_over_floor"] = np.log(scale / floors[:, None]) / 2 - 1
    side = _scaled(parts, centre, scale, usual, floors, lowest)
    units = history.units[:, None]
    centre = np.where(varies[:, None], centre, history.bank.y[history.rows, None])
    both, long = pooled.seasons[..., 0], pooled.seasons[..., 1]
    description = Inputs(
        *patches(history, window, floors, one_step),
        side,
        history.shifts[:, None] + units * centre,
        units * scale * varies[:, None],
        hurdle,
        units[..., None] * np.stack([both - long, long], axis=-1),
    )
    return description, parts


def _scaled(
    parts: _Parts, centre: NDArray, scale: NDArray, usual: NDArray, floors: NDArray, lowest: NDArray
) -> Singles:
    """The side inputs. One that could not be had (NaN) stands at the centre, or at the usual."""
    edges = np.cumsum([len(part) for part in parts])
    side = np.empty((edges[-1], *centre.shape), np.float32)
    for row, column in zip(side, (c for part in parts for c in part.values()), strict=True):
        row[:] = column if column.ndim == 2 else column[:, None]
    candidates, sizes, values, changes, plain = np.split(side, edges[:-1])
    centre, scale, usual, floors, lowest = (
        a.astype(np.float32) for a in (centre, scale, usual, floors, lowest)
    )
    away = ((np.maximum(candidates, lowest) - centre) / scale).clip(-1e6, 1e6)
    candidates[:] = away / np.sqrt(1 + (away / _FURTHEST) ** 2)
    sizes[:] = 2 * np.log(((sizes + floors[:, None]) / usual).clip(0.03, 30))
    values[:] = 0.7 * np.arcsinh((values - centre) / scale)
    changes[:] = np.arcsinh(changes / scale)
    plain[:] = plain.clip(-6, 6)
    side[np.isnan(side)] = 0
    return np.ascontiguousarray(side.transpose(1, 2, 0))


def _add_recent(
    history: History, first_sales: Floats, parts: _Parts
) -> tuple[Floats, NDArray, NDArray]:
    """Returns the least that an error counts as, and which series have a hurdle, or negatives."""
    y, rows, season, count = history.bank.y, history.rows, history.bank.season, history.origins + 1
    span, zero = max(_RECENT, 2 * season), y == 0
    zeros, signed = history.mean(zero, span), history.mean(y < 0, len(y)) > 0
    hurdle = (zeros > 0) & ~signed
    # The last values that were not 0, newest first.
    sales = np.append(np.flatnonzero(~zero), 0)
    ranks = np.searchsorted(sales[:-1], rows, side="right")[:, None] - 1 - np.arange(32)
    known = (ranks >= 0) & (sales[np.maximum(ranks, 0)] >= history.firsts[:, None])
    sizes = np.where(known, y[sales[np.maximum(ranks, 0)]], 0)
    for name, weights in (("lasting", known), ("latest", known / np.arange(1, 33) ** 1.5)):
        mean = (weights * sizes).sum(axis=1) / np.maximum(weights.sum(axis=1), 1)
        parts.candidates[f"nonzero.{name}"] = np.where(known[:, 0], mean, first_sales)
    floors = history.mean(abs(y - history.before(y, 1)), span) * (_LEAST_ERROR + 1 / count)
    floors += 0.3 * hurdle * history.mean(zero, 12) * abs(parts.candidates["nonzero.latest"])
    floors += 0.3 * (count == 1) * abs(y[rows])  # One value tells only an order of magnitude.
    ordered = np.sort(history.sample(y, 48, max(96, 2 * season)), axis=1)
    parts.candidates.update(last=y[rows], median=ordered[:, 24])
    parts.candidates["mean"] = history.mean(y, max(8 * season, 128))
    parts.values.update({f"rank_{k}": ordered[:, k] for k in (0, 4, 43, 47)})
    parts.values["zero"] = -history.shifts / history.units
    parts.plain.update(signed=signed, hurdle=hurdle, zeros=3 * zeros)
    parts.plain["zero_run"] = np.log1p(np.where(known[:, 0], rows - sales[ranks[:, 0]], count))
    parts.plain["log_nonzero"] = np.log(1 - zeros + 0.5 / np.minimum(count, span))
    return floors, hurdle, signed


def _add_smoothers(history: History, leads: Ints, floors: Floats, parts: _Parts) -> Pooled:
    widths = len(_MARGINALS) + len(POOLS), len(_MARGINALS), _backtests.STATISTICS, 3
    pooled = Pooled(*(np.zeros((*leads.shape, width), np.float32) for width in widths))
    bank = history.bank
    _backtests.pool(bank, history.firsts, history.origins, leads, history.errors, floors, pooled)

    def named(names: list[str], array: Singles) -> Named:
        return dict(zip(names, np.moveaxis(array, -1, 0), strict=False))

    parts.candidates.update(named(_MARGINALS + [f"pool.{n}" for n in POOLS], pooled.forecasts))
    parts.sizes.update(named(_MARGINALS, pooled.records))
    parts.sizes.update(named([f"error.{name}" for name in SIZES], pooled.statistics))
    parts.changes.update(
        named([f"error.{n}" for n in BIASES], pooled.statistics[..., len(SIZES) :])
    )
    parts.candidates["pool.unbiased"] = (
        parts.candidates["pool.weighted"] + parts.changes["error.q0.5"]
    )
    parts.changes["season"] = pooled.seasons[..., 0]
    parts.changes["trend"] = bank.trends[history.rows, SLOPE, None] * leads
    adjusted = bank.y - history.tracks[:, SEASON]
    for width in (3, 7, 21):
        middle = np.sort(history.sample(adjusted, width), axis=1)[:, width // 2, None]
        parts.candidates[f"median_{width}"] = middle + pooled.seasons[..., 0]
    return pooled


def _add_autoregressions(history: History, leads: Ints, pooled: Pooled, parts: _Parts) -> None:
    """Of the values, their roots, what the season leaves, seasonal differences and logarithms."""
    bank, rows, season = history.bank, history.rows, history.bank.season
    adjusted, stretch = (
        bank.y - history.tracks[:, SEASON],
        np.sqrt(leads / pooled.statistics[..., -1]),
    )

    def add(name: str, y: Floats, span: int, lag: int, order: int, skip: int = 0) -> Singles:
        # The first cycle has no estimate of its season, so it is skipped where others follow.
        starts = np.maximum(
            rows + 1 - span - lag, history.firsts + np.minimum(skip, history.origins // 2)
        )
        out = np.empty((*leads.shape, 2), np.float32)
        autoregress(y, starts, rows, leads, lag, order, out)
        out[..., 1] /= stretch
        parts.candidates[f"ar.{name}"], parts.sizes[f"ar.{name}"] = out[..., 0], out[..., 1]
        return out

    add("values", bank.y, 1024, 0, 28)
    # The spread of counts, and of much else, grows as the root of their level.
    out = add("roots", np.sign(bank.y) * np.sqrt(abs(bank.y)), 1024, 0, 28)
    out[..., 1] *= 2 * abs(out[..., 0]) + out[..., 1]
    out[..., 0] *= abs(out[..., 0])
    add("adjusted", adjusted, 384, 0, 12, season)[..., 0] += pooled.seasons[..., 0]
    add("changes", adjusted, 128, 1, 6, season)[..., 0] += pooled.seasons[..., 0]
    add("seasonal", bank.y, 512, season, min(season + 2, 28))
    add("long", bank.y, 256, max(bank.long_season, season), 4)
    ratios = np.maximum(1 + history.before(bank.profiles[0, :, SMOOTH_RATIO], season), 0.05)
    # Logarithms are taken of no less than a share of the mean size so far.
    sums = running_sums(abs(bank.y))
    size = (sums[1:] - sums[history.starts]) / (np.arange(1, len(sums)) - history.starts)
    logs = np.log(np.maximum(bank.y, 0.02 * size + 1e-30) / ratios)
    logs = np.maximum(logs, -30)
    out = add("logs", logs, 384, int(season == 1), 8)
    out[..., 0] = np.exp(np.minimum(out[..., 0], 7)) * np.maximum(pooled.seasons[..., 2], 0.05)
    # Within the first cycle the ratio is one number, which is not yet known, so it is put back.
    out[..., 0] *= np.where(history.origins < season - 1, ratios[rows], 1)[:, None]
    out[..., 1] *= out[..., 0]


def _add_analogs(history: History, leads: Ints, floors: Floats, parts: _Parts) -> None:
    bank = history.bank
    out = np.empty((*leads.shape, len(_analogs.WEIGHTINGS), len(_analogs.FIELDS)), np.float32)
    _analogs.analogs(
        bank.y, bank.sums, history.firsts, history.origins, leads, bank.season, floors, out
    )
    for w, weighting in enumerate(_analogs.WEIGHTINGS):
        for f, field in enumerate(_analogs.FIELDS):
            part = parts.sizes if field == "mismatch" else parts.candidates
            part[f"analog.{weighting}.{field}"] = out[..., w, f]


def _add_same_phase(history: History, leads: Ints, parts: _Parts) -> None:
    """What the target's phase held in the last cycles, and that phase's own trend carried on."""
    y, season, rows = history.bank.y, history.bank.season, history.rows[:, None]
    cycles, firsts = (leads - 1) // season + 1, history.firsts[:, None]
    back = rows + leads - (cycles + np.arange(_SAME_PHASE)[:, None, None]) * season
    known, reach = back >= firsts, max(season // 48, 1)
    counts = np.maximum(known.sum(axis=0), 1)
    before, at, after = (y[np.clip(back + d, firsts, rows)] for d in (-reach, 0, reach))
    values = np.where(known, at, np.nan)
    parts.values.update(phase_low=np.fmin.reduce(values), phase_high=np.fmax.reduce(values))
    parts.changes["phase_slope"] = (known * (after - before)).sum(axis=0) / counts
    parts.changes["phase_unrest"] = (
        (known * (abs(after - at) + abs(at - before))).sum(axis=0) / counts / 2
    )
    parts.plain["phase_zeros"] = 3 * (values == 0).sum(axis=0) / counts
    for k in (1, 3):
        now, last, older = (y[np.maximum(rows - n * season, firsts)] for n in (0, 1, 1 + k))
        missed = np.where(rows - (1 + k) * season >= firsts, now - last - (last - older) / k, 0)
        trend = cycles * (values[0] - values[k]) / k
        parts.candidates[f"phase_trend_{k}"] = values[0] + trend + missed / 2


def _add_lead(history: History, leads: Ints, parts: _Parts) -> None:
    season, long_season, count = history.bank.season, history.bank.long_season, history.origins + 1
    parts.plain.update(
        log_lead=np.log(np.minimum(leads, 2_000)) / 2 - 1,
        inverse_lead=2 / leads,
        lead_phase=2 * ((leads - 1) % season + 1) / season - 1,
        log_cycles_ahead=np.log(np.minimum((leads - 1) // season + 1, 50)) * (season > 1),
        log_season=np.full(len(count), np.log(min(season, 400)) / 2 - 1),
        seasonal=np.full(len(count), season > 1),
        log_count=np.log(np.minimum(count, 1_000)) / 2 - 2,
        inverse_count=6 / (count + 2),
        log_cycles=np.log(np.minimum(count / season, 14)) - 1.5,
        long_cycles=np.minimum(count / long_season, 5) / 2 * (long_season > 1),
    )
