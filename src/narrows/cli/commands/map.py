"""`narrows map`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import narrows
from narrows.cli._options import FitFlags, InputFlags, MapFlags, RunFlags
from narrows.cli._terminal import say
from narrows.cli.pipeline import CommandSteps, Result, open_model, run, time_arguments, title_of
from narrows.data import InputError, Panel
from narrows.distributed.job import labelled
from narrows.mapping import (
    LabelSpreader,
    SeriesMap,
    build_view,
    fitted_map,
    has_blank_classes,
    place,
)

_LISTED = 12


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
    if mapping.labels and (mapping.label or running.stream or running.scheduler):
        raise InputError("--labels works in memory. Leave out --label, --stream and --scheduler.")
    mapping = replace(mapping, label="label") if mapping.labels else mapping
    labels = [] if mapping.label is None else [mapping.label]
    fitted: list[Panel] = []

    def fit(model: SeriesMap, panel: Panel) -> None:
        fitted.append(panel)
        say(f"Fitted a map of quality {model.fit(panel).quality_:.2f}")
        _say_clusters(model.clusters_)

    def spreader_of(model: SeriesMap, placed: Any) -> LabelSpreader | None:
        panel = placed.points.source
        if mapping.label is None or not has_blank_classes(panel.column(mapping.label)):
            return None
        spreader = LabelSpreader.fit(fitted_map(model), placed, mapping.label)
        say(f"Filled the blanks of {mapping.label!r} from {len(spreader.given):,} labelled series")
        return spreader

    def streamed(model: SeriesMap, sample: Callable[[], Panel]) -> dict[str, Any]:
        spreader = labels and spreader_of(model, place(model, sample()))
        return {"table": partial(_filled, spreader, labels[0])} if spreader else {}

    def apply(model: SeriesMap, panel: Panel) -> Result:
        placed = place(model, panel, just_fitted=panel in fitted)
        table = labelled(placed.frame(), panel, labels)
        if spreader := spreader_of(model, placed):
            table = _filled(spreader, labels[0], model, panel, placed)
        if alerts := placed.severity is not None and np.sum(placed.severity > 1):
            say(
                f"{alerts:,} of {len(table):,} have a severity above 1; healthy ones do in 1 of 100"
            )

        def scene() -> Any:
            h, forecaster = mapping.horizon, None
            if h is not None:
                forecaster = narrows.Forecaster(random_state=fitting.seed).fit(panel, h=h)
            return build_view(model, placed, mapping.label, forecaster, h, title=title_of(reading))

        return table, scene

    work = CommandSteps(
        lambda panel: list(map(panel.column, labels)),
        fit,
        apply,
        {"labels": labels},
        streamed=streamed,
        label_file=mapping.labels,
        in_memory=mapping.labels is not None,
    )
    run(_model(reading, mapping, fitting, running), work, reading, running, outputs)


def _say_clusters(clusters: pd.DataFrame) -> None:
    if len(clusters) == 1:
        say(f"One cluster: {clusters['description'][0]}")
        return
    say(f"{len(clusters):,} clusters")
    for row in clusters[:_LISTED].to_dict("records"):
        say(f"  {row['cluster']}: {row['size']:,} like {row['typical'][0]!r}. {row['description']}")


def _filled(
    spreader: LabelSpreader, column: str, model: SeriesMap, panel: Panel, placed: Any = None
) -> pd.DataFrame:
    """The table of places, with the blanks of `column` filled in."""
    placed = place(model, panel) if placed is None else placed
    found = spreader.columns(fitted_map(model), placed, column)
    table = labelled(placed.frame(), panel, [column])
    return table.assign(**{column: found["label"], "confidence": found["confidence"]})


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
    shape |= {name: given for name in ("timing", "scale") if (given := getattr(mapping, name))}
    if running.model is not None:
        flags = {f"--{name}": value for name, value in shape.items()}
        flags["--clusters"] = mapping.clusters
        flags |= {"--paper": fitting.paper, "--save": running.save}
        return open_model(running.model, "SeriesMap", reading, flags).set_params(**photometry)
    build = SeriesMap.paper if fitting.paper else SeriesMap
    return build(
        random_state=fitting.seed,
        n_clusters=mapping.clusters,
        **shape,
        **photometry,
        **time_arguments(reading),
    )
