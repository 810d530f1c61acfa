"""Short and gappy series have noisy encodings, and so score too high. This corrects for that."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.mapping.series import Summary


class Gaps(NamedTuple):
    """A `share` of a series' values, lost in so many `outages`, or with none, at random."""

    share: float
    outages: int = 0


#: The bias is measured on fitted series, with these shares of their length kept,
KEPT_SHARES = (0.75, 0.45, 0.2)
#: with values lost at random,
SCATTERED_GAPS = (Gaps(0.01), Gaps(0.05), Gaps(0.25))
#: and with outages.
OUTAGES = (Gaps(0.02, 1), Gaps(0.09, 3), Gaps(0.3, 8))
# Alerts are decided among the highest scores, so the bias is that of the top one in this many.
_TOP_ONE_IN = 3


class ScoreBias(NamedTuple):
    """How much higher healthy series score for being short or gappy.

    Attributes
    ----------
    short : (3,)
        For each of `KEPT_SHARES`.
    gappy : (2, 3)
        For each of `SCATTERED_GAPS`, and of `OUTAGES`.
    tried : (2, 3)
        What each of those added to its column of `Summary.gaps`.
    present : float
        The fewest values that are usual in a fitted series, and have no bias.
    gaps : (2,)
        Likewise, the most gaps.
    """

    short: NDArray
    gappy: NDArray
    tried: NDArray
    present: float
    gaps: NDArray

    def __call__(self, summary: Summary) -> NDArray:
        """What to take off each series' score."""
        rates = np.maximum(summary.gaps - self.gaps, 0)
        # The values that single gaps take are counted with those gaps.
        kept = summary.present / (1 - rates[:, 0]) / self.present
        short = np.interp(-np.log(kept), -np.log([1, *KEPT_SHARES]), [0, *self.short])
        # Past the shortest that was tried, noise grows as the root of the shortfall.
        short += 0.5 * np.log(np.maximum(KEPT_SHARES[-1] / kept, 1))
        of_each_kind = [
            np.interp(rate, [0, *tried], [0, *bias])
            for rate, tried, bias in zip(rates.T, self.tried, self.gappy, strict=True)
        ]
        gappy = np.max(of_each_kind, axis=0)
        # Scores are logs of distances, and independent noises add in their squares.
        return 0.5 * np.log(np.exp(2 * short) + np.exp(2 * gappy) - 1)


def rise(before: NDArray, after: NDArray) -> float:
    """How far the highest of some scores have risen."""
    top = max(len(before) // _TOP_ONE_IN, 1)
    return max(float(np.mean(np.sort(after)[-top:] - np.sort(before)[-top:])), 0.0)
