"""A contact sheet of draws, with their truths and forecasts."""

import numpy as np
from matplotlib.figure import Figure

COLUMNS = 4
# A panel shows this many horizons of history, or `LEAST_STEPS` if that is more.
HORIZONS_SHOWN = 5
LEAST_STEPS = 100


def save_sheet(path, panels):
    """Save a PNG with a panel for each title, draw and forecast."""
    rows = max(1, -(-len(panels) // COLUMNS))
    figure = Figure(figsize=(5 * COLUMNS, 2.4 * rows), layout="constrained")
    for place, (title, draw, forecast) in enumerate(panels, start=1):
        axes = figure.add_subplot(rows, COLUMNS, place)
        axes.set_title(title, fontsize=10)
        _plot(axes, draw, forecast)
    figure.suptitle("Grey: history. Green: the true median, and any other reading. Blue: forecast.")
    figure.savefig(path, dpi=90)


def _plot(axes, draw, forecast):
    """Plot the series whose median is furthest from the truth."""
    truths = np.median(draw.futures(), axis=0)
    sizes = np.nanmax(np.abs(draw.values), axis=1)
    worst = np.argmax(np.abs(forecast.median - truths).mean(axis=1) / np.where(sizes, sizes, 1))
    past = draw.values[worst, -max(LEAST_STEPS, HORIZONS_SHOWN * draw.h) :]
    ahead = np.arange(1, draw.h + 1)
    axes.plot(np.arange(1 - len(past), 1), past, ".-", color="0.4", linewidth=0.6, markersize=2)
    for low, high in ((forecast.low95, forecast.high95), (forecast.low80, forecast.high80)):
        axes.fill_between(ahead, low[worst], high[worst], color="C0", alpha=0.2, linewidth=0)
    axes.plot(ahead, truths[worst], color="C2")
    if draw.other:
        axes.plot(ahead, draw.other.expected[worst], ":", color="C2")
    axes.plot(ahead, forecast.median[worst], color="C0", linewidth=1)
    axes.plot(ahead, forecast.mean[worst], "--", color="C0", linewidth=0.6)
    # One wild value must not flatten the rest.
    top = 5 * max(np.nanquantile(np.abs(past), 0.9), np.abs(truths[worst]).max())
    low, high = axes.get_ylim()
    if 0 < top < high:
        axes.set_ylim(max(low, -top / 5), top)
