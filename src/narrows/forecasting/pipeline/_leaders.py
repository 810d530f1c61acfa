"""For a joint model: which series' surprises foretell another's."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from narrows.forecasting._arrays import Floats
from narrows.forecasting.features import Queries

#: What the leaders foretell for the target, and up to it; and all series' last, and recent, errors.
LEADER_NAMES = ["leaders.target", "leaders.total", "leaders.all_last", "leaders.all_recent"]

_LEADERS, _LAGS = 4, 6
# A leader's correlation must be this many standard errors.
_EVIDENCE = 4.5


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
        lagged = np.vstack([padded[:, _LAGS - lag : -lag] for lag in range(1, _LAGS + 1)])
        norms, found = np.linalg.norm(lagged, axis=1) + 1e-9, []
        for i, own in enumerate(padded[:, _LAGS:]):
            evidence = abs(lagged @ own) / norms / (np.linalg.norm(own) + 1e-9) * np.sqrt(steps)
            evidence[i::count] = 0
            best = np.argsort(-evidence, kind="stable")[:_LEADERS]
            x = lagged[best] * (evidence[best] > _EVIDENCE)[:, None]
            solved = np.linalg.solve(x @ x.T + _EVIDENCE**2 * np.eye(len(x)), x @ own)
            found.append(((best % count).tolist(), (best // count + 1).tolist(), solved.tolist()))
        return cls(*map(list, zip(*found, strict=True)))

    def inputs(self, errors: Floats, queries: Queries) -> Floats:
        """Shape (windows, queries, names)."""
        leaders, lags, coefficients = (
            np.array(part)[queries.groups, None]
            for part in (self.series, self.lags, self.coefficients)
        )
        padded, ends = np.pad(errors, ((0, 0), (_LAGS + 1, 0))), queries.ends + _LAGS + 1
        ahead = np.arange(1, _LAGS + 2)[:, None]
        known = padded[leaders, ends[:, None, None] + np.minimum(ahead - lags, 0)] * (ahead <= lags)
        foretold = (coefficients * known).sum(axis=2)
        at = np.minimum(np.broadcast_to(queries.leads, queries.targets(1)[0].shape), _LAGS + 1) - 1
        own = [np.take_along_axis(part, at, axis=1) for part in (foretold, foretold.cumsum(axis=1))]
        common = padded.mean(axis=0)[ends[:, None] - np.arange(_LAGS)]
        return np.stack(
            np.broadcast_arrays(*own, common[:, :1], common.mean(axis=1, keepdims=True)), axis=-1
        )
