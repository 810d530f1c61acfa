"""`narrows map`."""

from pathlib import Path
from typing import Any

import narrows
from narrows.cli._inputs import open_model, time_arguments, title_of
from narrows.cli._options import FitFlags, InputFlags, MapFlags, RunFlags
from narrows.cli._pipeline import run
from narrows.cli._steps import CommandSteps, Result
from narrows.cli._terminal import say
from narrows.data import InputError, Panel
from narrows.distributed.job import labelled
from narrows.mapping import SeriesMap, build_view, place


def run_map(
    reading: InputFlags,
    mapping: MapFlags,
    fitting: FitFlags,
    running: RunFlags,
    outputs: list[Path],
) -> None:
    if mapping.horizon and not any(path.suffix.lower() == ".html" for path in outputs):
        raise InputError("--horizon shows forecasts on the page. Add -o FILE.html.")
    if mapping.horizon and mapping.fold:
        raise InputError("A folded curve has no future. Give only one of --horizon and --fold.")
    labels = [] if mapping.label is None else [mapping.label]
    fitted: list[Panel] = []

    def fit(model: SeriesMap, panel: Panel) -> None:
        fitted.append(panel)
        say(f"Fitted a map of quality {model.fit(panel).quality_:.2f}")

    def apply(model: SeriesMap, panel: Panel) -> Result:
        placed = place(model, panel, just_fitted=panel in fitted)

        def scene() -> Any:
            h, forecaster = mapping.horizon, None
            if h is not None:
                forecaster = narrows.Forecaster(random_state=fitting.seed).fit(panel, h=h)
            return build_view(model, placed, mapping.label, forecaster, h, title=title_of(reading))

        return labelled(placed.frame(), panel, labels), scene

    work = CommandSteps(
        lambda panel: list(map(panel.column, labels)), fit, apply, {"labels": labels}
    )
    run(_model(reading, mapping, fitting, running), work, reading, running, outputs)


def _model(
    reading: InputFlags, mapping: MapFlags, fitting: FitFlags, running: RunFlags
) -> SeriesMap:
    shape: dict[str, Any] = {
        "window": mapping.window,
        "stride": mapping.stride,
        "fold": mapping.fold,
    }
    names = ("error_col", "band_col", "period_col", "magnitudes")
    photometry = {name: given for name in names if (given := getattr(mapping, name)) is not None}
    if running.model is not None:
        flags = {f"--{name}": value for name, value in shape.items()}
        flags |= {"--paper": fitting.paper, "--save": running.save}
        return open_model(running.model, "SeriesMap", reading, flags).set_params(**photometry)
    build = SeriesMap.paper if fitting.paper else SeriesMap
    return build(random_state=fitting.seed, **shape, **photometry, **time_arguments(reading))
