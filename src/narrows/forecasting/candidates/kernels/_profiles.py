"""Sixteen ways to estimate a season. `_seasons` computes them."""

from typing import NamedTuple

import numpy as np


class Profile(NamedTuple):
    """A way to estimate the season.

    Attributes
    ----------
    gain, long_gain
        The weight of the newest cycle of the main and of the long season; 0 leaves that one out.
        A gain below 0 takes the median of the last cycles.
    ratio
        Multiplies the level, and is not added to it.
    detrended
        Measured from a moving mean. Otherwise it is an average of the values themselves.
    robust
        Outliers are clipped.
    smoothed
        Neighbouring phases are averaged, in the longest season that it has.
    """

    gain: float = 0
    long_gain: float = 0
    ratio: bool = False
    detrended: bool = True
    robust: bool = False
    smoothed: bool = False


PROFILES = {
    "none": Profile(),
    "none_robust": Profile(robust=True),
    "slow": Profile(0.1, robust=True),
    "smooth": Profile(0.1, smoothed=True),
    "ratio": Profile(0.35, ratio=True),
    "slow_ratio": Profile(0.12, ratio=True),
    "smooth_ratio": Profile(0.08, ratio=True, robust=True, smoothed=True),
    "long": Profile(0.06, 0.2, robust=True),
    "smooth_long": Profile(0.12, 0.15, robust=True, smoothed=True),
    "long_ratio": Profile(0.06, 0.3, ratio=True),
    "last_cycle": Profile(1, detrended=False),
    "last_cycles_ratio": Profile(0.65, ratio=True, detrended=False),
    "last_cycles": Profile(0.3, detrended=False),
    "median_cycle": Profile(-1, detrended=False),
    "last_long_cycle": Profile(1, 1, detrended=False),
    "last_long_cycles_ratio": Profile(0.3, 0.45, ratio=True, detrended=False),
}
N_PROFILES = len(PROFILES)
SMOOTH_RATIO = list(PROFILES).index("smooth_ratio")
#: Each field of `Profile` as an array (profiles,), for kernels to read. True is 1.
GAIN, LONG_GAIN, RATIO, DETRENDED, ROBUST, SMOOTHED = np.array(
    list(PROFILES.values()), np.float32
).T.copy()
#: The first axis of the estimates: the main season, and the long one.
MAIN, LONG = range(2)
