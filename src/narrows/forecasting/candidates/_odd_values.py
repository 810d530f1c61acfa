"""What the other reading of a history says: the values that were taken out, and those in doubt."""

from typing import NamedTuple

import numpy as np

from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting.candidates._named import NamedInputs
from narrows.forecasting.candidates._smoothed import SmoothedSeries, running_sums

# Odd values are counted over this many steps.
_SPAN = 512
# Their shares are magnified by this, once their roots are taken.
_SHARE_GAIN = 8
# The steps of an earlier excursion are counted among this many.
_AWAY_SPAN = 48
# Two readings are apart at a lead if they differ by this many times the error to expect there.
_APART = 4
# Doubtful values are at most this many times the usual ones, or as many times smaller.
_LARGEST_RATIO = 1e3
# They are at most this many errors away, as after a stretch with no error at all.
_LARGEST_DISTANCE = 1e4
_TINY = 1e-30


class Doubt(NamedTuple):
    """The inputs about newest values that are in doubt, and how far those move each forecast.

    Attributes
    ----------
    gap : (origins, leads)
        What they would add if they lasted. It is 0 where that is lost in the noise.
    """

    inputs: NamedInputs
    gap: Floats


def odd_values(smoothed: SmoothedSeries, leads: Ints, centre: Floats, error: Floats) -> NamedInputs:
    """How often values were odd, and the `centre` as it would be if they recurred.

    `error` (origins,) is the size of a one-step error.
    """
    excess = smoothed.excess
    is_odd = excess != 0
    inputs = NamedInputs()
    periods = {"cycle": smoothed.bank.season, "long_cycle": smoothed.bank.long_season}
    for name, period in periods.items():
        then = smoothed.last_cycle(excess, leads, period) if period > 1 else 0
        inputs.forecasts[f"odd.last_{name}"] = centre + then
    for name, side in (("above", excess > 0), ("below", excess < 0)):
        inputs.plain[f"odd.{name}"] = _SHARE_GAIN * np.sqrt(smoothed.mean(side, _SPAN))
    share = smoothed.mean(is_odd, _SPAN)
    starts = smoothed.mean(is_odd & ~smoothed.before(is_odd, 1), _SPAN)
    counts = np.rint(starts * np.minimum(smoothed.counts, _SPAN))
    sizes = smoothed.mean(np.sqrt(abs(excess)), _SPAN) / np.where(share > 0, share, np.inf)
    latest = np.maximum.accumulate(np.where(is_odd, np.arange(len(excess)), -1))[smoothed.rows]
    ages = np.where(latest >= smoothed.firsts, smoothed.rows - latest, np.inf)
    inputs.plain["odd.count"] = np.log1p(counts)
    inputs.plain["odd.length"] = np.log1p(share / np.where(starts > 0, starts, np.inf))
    inputs.plain["odd.size"] = np.log1p(sizes**2 / error) / 2
    inputs.plain["odd.nearness"] = 3 / np.sqrt(1 + ages)
    return inputs


def doubt(smoothed: SmoothedSeries, leads: Ints, centre: Floats, scale: Floats) -> Doubt:
    """Set the forecast from before the doubtful values beside that from after them."""
    in_doubt = smoothed.before_doubt >= 0
    before = np.where(in_doubt[:, None], centre[smoothed.before_doubt], np.nan)
    before_scale = scale[smoothed.before_doubt]
    ages = np.where(in_doubt, smoothed.rows - smoothed.rows[smoothed.before_doubt], 0)
    recorded, usual = _means(smoothed, ages)
    offset = (recorded - usual)[:, None]
    ratio = (recorded / np.where(usual > 0, usual, np.nan)).clip(0, _LARGEST_RATIO)[:, None]
    by_ratio = (ratio - 1) * before
    gap = np.where(abs(by_ratio) < abs(offset), by_ratio, offset)
    distance = gap / np.maximum(before_scale, abs(gap) / _LARGEST_DISTANCE + _TINY)
    is_apart = abs(distance) > _APART
    # A value that is back after a long excursion is doubted too, and is a case of its own.
    is_away = ~np.isnan(smoothed.expected) & (smoothed.excess == 0)
    steps_away = smoothed.mean(is_away, _AWAY_SPAN) * np.minimum(smoothed.counts, _AWAY_SPAN)
    was_away = np.where(is_away[smoothed.rows], steps_away, 0)[smoothed.before_doubt]
    last = (smoothed.bank.y - smoothed.expected)[smoothed.rows]
    inputs = NamedInputs(
        forecasts={
            "doubt.before": before,
            "doubt.shifted": before + offset,
            "doubt.scaled": before + by_ratio,
        },
        sizes={"doubt.before": np.where(in_doubt[:, None], before_scale, np.nan)},
        plain={
            "doubt.open": 2.0 * in_doubt,
            "doubt.apart": 2.0 * is_apart,
            "doubt.age": np.log1p(ages),
            "doubt.newness": np.where(in_doubt, 3 / np.maximum(ages, 1), 0),
            "doubt.lead": np.log(leads / np.where(in_doubt, ages, np.nan)[:, None]) / 2,
            "doubt.distance": np.arcsinh(distance) / 2,
            "doubt.size": np.arcsinh(abs(distance)) / 2,
            "doubt.log_ratio": np.log(np.maximum(ratio[:, 0], 1 / _LARGEST_RATIO)),
            "doubt.back_after": np.log1p(np.where(in_doubt, was_away, 0)),
            "doubt.zeros": 2.0 * (in_doubt & (recorded == 0)),
            "doubt.fading": 2 * (1 - last / np.where(offset == 0, np.nan, offset)[:, 0]),
        },
    )
    return Doubt(inputs, np.where(is_apart, gap, 0))


def _means(smoothed: SmoothedSeries, ages: Ints) -> tuple[Floats, Floats]:
    """The means of the last `ages` values that an excursion moved, and of what was expected."""
    moved = ~np.isnan(smoothed.expected)
    tracks = np.where(moved, [moved, smoothed.bank.y, smoothed.expected], 0)
    sums = running_sums(tracks.T)
    count, recorded, usual = (sums[smoothed.rows + 1] - sums[smoothed.rows + 1 - ages]).T
    count = np.where(count > 0, count, np.nan)
    return recorded / count, usual / count
