"""For a joint model: which series' errors foretell another's."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from narrows.forecasting._arrays import Floats
from narrows.forecasting.features import Queries

#: What the leaders foretell for the target, and up to it; and all series' last, and recent, errors.
LEADER_NAMES = ["leaders.target", "leaders.total", "leaders.all_last", "leaders.all_recent"]

# Each series has at most this many leaders, which run at most so many steps ahead of it.
_LEADERS = 4
_LAGS = 6
# A leader's correlation must be this many standard errors. Its square is the ridge penalty.
_LEAST_SCORE = 4.5
# Keeps a series with no errors from dividing by zero.
_TINY = 1e-9


@dataclass(frozen=True)
class Leaders:
    """For each series, a few others, how far ahead they run, and their coefficients."""

    series: list[list[int]]
    lags: list[list[int]]
    coefficients: list[list[float]]

    @classmethod
    def fit(cls, errors: Floats) -> Self:
        """`errors` (series, steps) are standardised, and lined up in time."""
        count, steps = errors.shape
        padded = np.pad(errors, ((0, 0), (_LAGS, 0))).astype(np.float32)
        # Row `(lag − 1) × count + i` holds the errors of series i, that many steps earlier.
        lagged = np.vstack([padded[:, _LAGS - lag : -lag] for lag in range(1, _LAGS + 1)])
        norms = np.linalg.norm(lagged, axis=1) + _TINY
        found = cls([], [], [])
        for i, own in enumerate(padded[:, _LAGS:]):
            scores = abs(lagged @ own) / norms / (np.linalg.norm(own) + _TINY) * np.sqrt(steps)
            scores[i::count] = 0
            best = np.argsort(-scores, kind="stable")[:_LEADERS]
            x = np.where(scores[best, None] > _LEAST_SCORE, lagged[best], 0)
            solved = np.linalg.solve(x @ x.T + _LEAST_SCORE**2 * np.eye(len(x)), x @ own)
            found.series.append((best % count).tolist())
            found.lags.append((best // count + 1).tolist())
            found.coefficients.append(solved.tolist())
        return found

    def inputs(self, errors: Floats, queries: Queries) -> Floats:
        """Shape (windows, queries, names), from `errors` (series, steps)."""
        # These three are (windows, 1, leaders).
        leaders = np.array(self.series)[queries.groups, None]
        lags = np.array(self.lags)[queries.groups, None]
        coefficients = np.array(self.coefficients)[queries.groups, None]
        padded = np.pad(errors, ((0, 0), (_LAGS + 1, 0)))
        ends = queries.ends + _LAGS + 1

        # One lead past the longest lag stands for all later ones, of which nothing is foretold.
        leads = np.arange(1, _LAGS + 2)[:, None]
        led = padded[leaders, ends[:, None, None] + np.minimum(leads - lags, 0)]
        foretold = (coefficients * np.where(leads <= lags, led, 0)).sum(axis=2)
        asked = np.broadcast_to(queries.leads, queries.targets(1)[0].shape)
        places = np.minimum(asked, _LAGS + 1) - 1
        at_target = np.take_along_axis(foretold, places, axis=1)
        up_to_target = np.take_along_axis(foretold.cumsum(axis=1), places, axis=1)

        common = padded.mean(axis=0)[ends[:, None] - np.arange(_LAGS)]
        columns = at_target, up_to_target, common[:, :1], common.mean(axis=1, keepdims=True)
        return np.stack(np.broadcast_arrays(*columns), axis=-1)
