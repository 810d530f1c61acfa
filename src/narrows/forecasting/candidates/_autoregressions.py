"""Seven autoregressions: of the values, of what the season leaves, and of their transforms."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from narrows.forecasting._arrays import Floats, Ints, Singles
from narrows.forecasting.candidates._named import NamedInputs
from narrows.forecasting.candidates._pooled import PooledSmoothers
from narrows.forecasting.candidates._smoothed import SmoothedSeries, running_sums
from narrows.forecasting.candidates.kernels import MAIN, SMOOTH_RATIO, autoregress

# The most coefficients that any of them has.
_HIGHEST_ORDER = 28
# No seasonal factor that the values are divided by is less than this.
_LEAST_RATIO = 0.05
# Logarithms are taken of no less than this share of the mean size so far.
_LEAST_SHARE = 0.02
# The logarithms that are read, and those that are forecast, are held within these.
_LOWEST_LOG = -30
_HIGHEST_LOG = 7
# Roots are held within this, so that an explosive fit does not overflow when it is squared.
_LARGEST_ROOT = 1e9


class _Model(NamedTuple):
    """An autoregression of `order` on the last `span` values, or on their differences at `lag`.

    It leaves out the first `skip` steps of a series, but no more than half of it.
    """

    span: int
    order: int
    lag: int = 0
    skip: int = 0


class _Forecast(NamedTuple):
    """Forecasts (origins, leads), and their standard deviations at the lead that was tried."""

    mean: Singles
    deviation: Singles


_Run = Callable[[Floats, _Model], _Forecast]


def autoregressions(smoothed: SmoothedSeries, leads: Ints, pooled: PooledSmoothers) -> NamedInputs:
    """The forecast of each for `leads` (origins, leads), and the size of its error."""
    y = smoothed.bank.y
    season = smoothed.bank.season
    longest = max(smoothed.bank.long_season, season)

    def run(values: Floats, model: _Model) -> _Forecast:
        earliest = smoothed.firsts + np.minimum(model.skip, smoothed.origins // 2)
        starts = np.maximum(smoothed.rows + 1 - model.span - model.lag, earliest)
        mean, deviation = autoregress(values, starts, smoothed.rows, leads, model.lag, model.order)
        deviation /= pooled.stretch
        return _Forecast(mean, deviation)

    def of_adjusted(model: _Model) -> _Forecast:
        # The first cycle has no estimate of its season, so it is skipped where others follow.
        mean, deviation = run(smoothed.adjusted, model._replace(skip=season))
        return _Forecast(mean + pooled.season, deviation)

    log_model = _Model(span=384, order=8, lag=1 if season == 1 else 0)
    found = {
        "ar.values": run(y, _Model(span=1024, order=_HIGHEST_ORDER)),
        "ar.roots": _of_roots(run, _Model(span=1024, order=_HIGHEST_ORDER), y),
        "ar.adjusted": of_adjusted(_Model(span=384, order=12)),
        "ar.changes": of_adjusted(_Model(span=128, order=6, lag=1)),
        "ar.seasonal": run(y, _Model(span=512, order=min(season + 2, _HIGHEST_ORDER), lag=season)),
        "ar.long": run(y, _Model(span=256, order=4, lag=longest)),
        "ar.logs": _of_logs(run, log_model, smoothed, pooled.ratio),
    }
    return NamedInputs(
        forecasts={name: forecast.mean for name, forecast in found.items()},
        sizes={name: forecast.deviation for name, forecast in found.items()},
    )


def _of_roots(run: _Run, model: _Model, y: Floats) -> _Forecast:
    """The spread of counts, and of much else, grows as the root of their level."""
    found = run(np.sign(y) * np.sqrt(abs(y)), model)
    root, deviation = np.clip(found, -_LARGEST_ROOT, _LARGEST_ROOT)
    return _Forecast(root * abs(root), deviation * (2 * abs(root) + deviation))


def _of_logs(run: _Run, model: _Model, smoothed: SmoothedSeries, ratio: Singles) -> _Forecast:
    """Of log(y / seasonal factor). `ratio` (origins, leads) is that factor at the target."""
    bank = smoothed.bank
    factors = 1 + smoothed.before(bank.profiles[MAIN, :, SMOOTH_RATIO], bank.season)
    factors = np.maximum(factors, _LEAST_RATIO)
    sums = running_sums(abs(bank.y))
    mean_size = (sums[1:] - sums[smoothed.starts]) / (np.arange(1, len(sums)) - smoothed.starts)
    logs = np.log(np.maximum(bank.y, _LEAST_SHARE * mean_size + 1e-30) / factors)
    log, deviation = run(np.maximum(logs, _LOWEST_LOG), model)
    mean = np.exp(np.minimum(log, _HIGHEST_LOG)) * np.maximum(ratio, _LEAST_RATIO)
    # Within the first cycle the factor is one number, which is not yet known, so it is put back.
    mean *= np.where(smoothed.counts < bank.season, factors[smoothed.rows], 1)[:, None]
    return _Forecast(mean, deviation * mean)
