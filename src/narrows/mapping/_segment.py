"""`narrows.segment`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from narrows.data import Schema, to_panel
from narrows.mapping.segmentation import Segments
from narrows.options import JOBS, check

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def segment(
    data: Any,
    *,
    id_col: str = "unique_id",
    time_col: str = "ds",
    target_col: str | Sequence[str] = "y",
    freq: str | float | None = None,
    step: str | float | None = None,
    resample: str | float | None = None,
    agg: str | None = None,
    timezone: str | None = None,
    n_jobs: int | None = None,
    ax: "Axes | None" = None,
) -> Any:
    """Cut each recording into regimes: stretches of one level, variance and kind of movement.

    There is no window or count to give, and each recording is cut by itself.

    Parameters
    ----------
    data
        Whatever `SeriesMap.fit` takes.
    id_col, time_col, target_col, freq, step, resample, agg, timezone, n_jobs
        As for `SeriesMap`.
    ax
        Matplotlib axes in which to draw the regimes as a coloured timeline.

    Returns
    -------
    frame
        The id, the times of each segment's first and last step (``start``, ``end``), and its
        ``regime``. Regimes count from 0 in each recording, and keep their number on returning.

    Examples
    --------
    >>> import numpy as np
    >>> noise = np.random.default_rng(0).standard_normal(3_000)
    >>> segment(noise * np.repeat([1, 3, 1], 1_000))["regime"].tolist()
    [0, 1, 0]
    """
    schema = Schema(
        id_col, time_col, target_col, freq, step, resample, agg, timezone, rates_="match"
    )
    found = Segments.of(to_panel(data, schema), check("n_jobs", n_jobs, JOBS))
    if ax is not None:
        found.view().plot(ax)
    return found.panel.native(found.table())
