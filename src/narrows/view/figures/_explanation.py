"""Under a forecast: what each effect adds to it, and the covariates behind those."""

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from narrows.view.content import Explanation
from narrows.view.figures._style import QUIET, clipped, frame

_MOST_COVARIATES = 2
#: In ems.
_EFFECTS_HEIGHT, _COVARIATE_HEIGHT = 7, 5
_LETTERS = 12


def lane_heights(explanation: Explanation) -> list[float]:
    covariates = min(len(explanation.covariates), _MOST_COVARIATES)
    return [_EFFECTS_HEIGHT, *[_COVARIATE_HEIGHT] * covariates]


def draw_explanation(
    ax: Axes,
    lanes: Sequence[Axes],
    explanation: Explanation,
    styles: list[tuple[str, str]],
    row: int,
    past: slice,
    times: np.ndarray,
) -> dict[str, Artist]:
    """Add the baseline to a series' axes, and fill its lanes. Returns what the legend gains."""
    baseline = explanation.baseline[row]
    ahead = times[-len(baseline) :]
    dot = "o" if len(baseline) == 1 else ""
    (line,) = ax.plot(ahead, baseline, color=QUIET, lw=1, ls=":", marker=dot, ms=2, zorder=4)
    amounts = {name: effect[row] for name, effect in explanation.effects.items()}
    items = _stack(lanes[0], ahead, np.diff(times).min(), list(amounts.values()), styles)
    strongest = sorted(explanation.covariates, key=lambda n: -np.abs(amounts.get(n, 0)).max())
    for lane, name in zip(lanes[1:], strongest, strict=False):
        before, coming = explanation.covariates[name]
        values = np.r_[before[past], coming[row]]
        lane.plot(times, values, color=QUIET, lw=0.8, drawstyle="steps-mid")
        lane.margins(x=0.01)
        lane.set_visible(not np.isnan(values).all())  # A total has no covariates.
        frame(lane, "", clipped(name, _LETTERS))
    return {"baseline": line, **items}


def _stack(
    ax: Axes,
    ahead: np.ndarray,
    step: float,
    amounts: list[np.ndarray],
    styles: list[tuple[str, str]],
) -> dict[str, Artist]:
    """Bars of the effects, those that add above zero and those that take away below it."""
    edges = np.append(ahead - step / 2, ahead[-1] + step / 2)
    above = np.zeros(len(ahead))
    below = np.zeros(len(ahead))
    items = dict[str, Artist]()
    for amount, (name, color) in zip(amounts, styles, strict=True):
        if amount.any():
            base = np.where(amount > 0, above, below)
            items[name] = ax.stairs(base + amount, edges, baseline=base, fill=True, color=color)
            above = above + amount.clip(min=0)
            below = below + amount.clip(max=0)
    ax.use_sticky_edges = False
    ax.axhline(0, color=QUIET, lw=0.5)
    ax.margins(x=0.01)
    frame(ax, "", "effects")
    return items
