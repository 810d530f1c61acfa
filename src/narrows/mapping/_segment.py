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
    sensitivity: float = 1.0,
    n_changes: int | None = None,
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
    """Find where each series changes in level, slope, variance or dynamics.

    Seasons, steady growth and brief spikes are no changes. Each series is cut by itself.

    Parameters
    ----------
    data
        Whatever `SeriesMap.fit` takes.
    sensitivity
        Above 1 finds fainter changes. A change needs evidence of ``1 / sqrt(sensitivity)``.
    n_changes
        Report this many changes in each series, the clearest, however weak their evidence.
    id_col, time_col, target_col, freq, step, resample, agg, timezone, n_jobs
        As for `SeriesMap`.
    ax
        Matplotlib axes in which to draw the regimes as a coloured timeline.

    Returns
    -------
    frame
        The id, the times of each segment's first and last step (``start``, ``end``), and its
        ``regime``. Regimes count from 0 in each recording, and keep their number on returning.
        ``change`` says how a segment differs from the one before, and ``evidence`` how clearly:
        1 just suffices by default. Both are blank for a series' first segment.

    Examples
    --------
    >>> import numpy as np
    >>> noise = np.random.default_rng(0).standard_normal(3_000)
    >>> segment(noise * np.repeat([1, 3, 1], 1_000))["regime"].tolist()
    [0, 1, 0]
    >>> segment(np.repeat([100, 58], 20))["change"][1]
    'level down 42%'
    """
    schema = Schema(
        id_col, time_col, target_col, freq, step, resample, agg, timezone, rates_="match"
    )
    found = Segments.of(
        to_panel(data, schema), check("n_jobs", n_jobs, JOBS), sensitivity, n_changes
    )
    if ax is not None:
        found.view().plot(ax)
    return found.panel.native(found.table())
