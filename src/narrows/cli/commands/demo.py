"""`narrows demo`."""

from pathlib import Path

import pandas as pd

from narrows import datasets
from narrows.cli._terminal import say
from narrows.cli.commands._map_table import MapTable
from narrows.cli.pipeline import describe, write_outputs
from narrows.data import to_panel
from narrows.forecasting import Forecaster
from narrows.forecasting.explore import forecast_view
from narrows.mapping import SeriesMap, build_view, place

_FORMS = (".csv", ".png", ".html")
# One sunspot cycle, in months.
_HORIZON = 132
_LEVELS = [80, 95]


def run_demo(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    _map(folder / "map")
    _forecast(folder / "forecast")
    say("\nOpen these in a browser:")
    for name in ("map.html", "forecast.html"):
        print((folder / name).resolve().as_uri())


def _map(stem: Path) -> None:
    panel = to_panel(pd.concat([datasets.narma(100), datasets.cauchy(75)]))
    say(f"Mapping seven kinds of random process, without their labels: {describe(panel)}")
    model = SeriesMap(random_state=0).fit(panel)
    placed = place(model, panel)
    write_outputs(
        [stem.with_suffix(form) for form in _FORMS],
        MapTable(model=model, label="label").tabulated(placed),
        lambda: build_view(model, placed, "label", title="NARMA and Cauchy processes"),
    )


def _forecast(stem: Path) -> None:
    panel = to_panel(datasets.sunspots())
    say(f"Forecasting the sunspot cycle after 1983: {describe(panel)}")
    model = Forecaster(random_state=0).fit(panel, h=_HORIZON)
    table = model.predict(_HORIZON, level=_LEVELS)
    write_outputs(
        [stem.with_suffix(form) for form in _FORMS],
        table,
        lambda: forecast_view(model, panel, _HORIZON, _LEVELS, forecast=table, title="Sunspots"),
    )
