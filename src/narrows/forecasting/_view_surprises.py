"""The surprises that a page shows. Each costs a run of the network, so they are rationed."""

from collections.abc import Callable

import numpy as np

from narrows.data import spans
from narrows.forecasting._arrays import Floats
from narrows.forecasting.incidents import Incident
from narrows.forecasting.prediction import Request, surprise_columns

# The series share this many, but each gets at least a horizon of them.
_BUDGET = 20_000
# If that comes to more than this, only series with an incident in their last horizon get any.
_MOST = 50_000


class ViewSurprises:
    """Those of the newest values of a request's series, whose `incidents` are sought only once."""

    def __init__(self, request: Request, incidents: Callable[[], list[Incident]]) -> None:
        self.request = request
        self.incidents = incidents
        count = len(request.panel)
        self.last = max(_BUDGET // count, request.h)
        builder = request.model.builder
        self.is_screened = builder.follows_incidents and count * self.last > _MOST

    def note(self) -> str:
        """What a page's headline says of those that are left out."""
        if self.is_screened:
            return f"surprises only for series with an incident in their last {self.last:,} steps"
        is_cut = self.last < self.request.panel.lengths.max()
        return f"surprises for the last {self.last:,}" if is_cut else ""

    def columns(self) -> Floats:
        """As `surprise_columns` gives them."""
        model = self.request.model
        panel = self.request.panel
        n_jobs = self.request.n_jobs
        if not self.is_screened:
            return surprise_columns(model, panel, n_jobs, self.last, self.incidents)
        since = panel.lengths - self.last
        struck = sorted({one.series for one in self.incidents() if one.stop > since[one.series]})
        out = np.full((3, len(panel.values)), np.nan)
        if struck:
            rows = spans(panel.offsets[struck], panel.lengths[struck])
            out[:, rows] = surprise_columns(model, panel.take(struck), n_jobs, self.last)
        return out
