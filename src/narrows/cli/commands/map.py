"""`narrows map`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import narrows
from narrows.cli._options import FitFlags, InputFlags, MapFlags, RunFlags
from narrows.cli._terminal import say
from narrows.cli.commands import _map_labels as labelling
from narrows.cli.commands._map_table import MapTable
from narrows.cli.pipeline import (
    Command,
    Result,
    open_model,
    run,
    time_arguments,
    title_of,
    turn_to_update,
)
from narrows.data import InputError, Panel
from narrows.mapping import SeriesMap, build_cluster_view, build_view, place

# This many of the largest clusters are described.
_LISTED = 12
_FIGURES = (".png", ".pdf", ".svg")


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
    if mapping.profiles and (running.stream or running.scheduler):
        raise InputError("--profiles works in memory. Leave out --stream and --scheduler.")
    if mapping.profiles and mapping.profiles.suffix.lower() not in _FIGURES:
        raise InputError(f"--profiles draws a figure. End its name in {', '.join(_FIGURES)}.")
    relabels = running.model is not None and running.save is not None
    if (mapping.suggest or relabels) and (running.stream or running.scheduler):
        raise InputError(
            "--suggest and --model with --save work in memory. Leave out --stream and --scheduler."
        )
    with turn_to_update(running):
        run(_Map(reading, mapping, fitting, running), reading, running, outputs)


class _Map(Command):
    def __init__(
        self, reading: InputFlags, mapping: MapFlags, fitting: FitFlags, running: RunFlags
    ) -> None:
        self.reading = reading
        self.horizon = mapping.horizon
        self.seed = fitting.seed
        self.model = _map_of(reading, mapping, fitting, running)
        self.label_file = mapping.labels
        self.label = mapping.label
        if mapping.labels:
            self.label = (running.model and labelling.saved_name(self.model)) or "label"
        self.suggestions = mapping.suggest
        self.adds_labels = running.model is not None and running.save is not None
        self.needs_all_series = bool(mapping.labels or mapping.suggest or self.adds_labels)
        self.profiles = mapping.profiles
        if self.profiles is not None:
            self.other_outputs = [self.profiles]
            self.needs_all_series = True
        self.settings = {"label": self.label}
        if self.label is not None:
            self.kept_columns = [self.label]
        if self.label_file is not None:
            self.other_inputs = [self.label_file]
        self.fitted_on: Panel | None = None

    def prepared(self, panel: Panel) -> Panel:
        if self.label is not None:
            if self.label_file is not None:
                panel = labelling.with_labels(
                    panel, self.label_file, self.label, self.reading.encoding
                )
            panel.column(self.label)  # This refuses a column that is absent, or varies.
        return panel

    def fit(self, panel: Panel) -> None:
        self.model.fit(panel)
        self.fitted_on = panel
        if self.label is not None:
            labelling.keep_labels(self.model, panel, self.label)
        say(f"Fitted a map of quality {self.model.quality_:.2f}")
        _say_timing(self.model.timing_)
        _say_clusters(self.model.clusters_)

    def job(self, sample: Callable[[], Panel]) -> MapTable:
        if self.label is None:
            return labelling.saved_labels_job(self.model)
        return self._job_for(place(self.model, sample()))

    def result(self, panel: Panel) -> Result:
        # One pass over the data serves the labels, the table and the pictures.
        placed = place(self.model, panel, just_fitted=panel is self.fitted_on)
        if self.adds_labels and self.label is not None:
            labelling.add_labels(self.model, placed, self.label)
        job = self._job_for(placed)
        table = job.tabulated(placed)
        labelling.say_unlabelled(table, job)
        if self.suggestions:
            table = labelling.with_suggestions(table, job, placed, self.suggestions)
        alerts = 0 if placed.severity is None else np.sum(placed.severity > 1)
        if alerts:
            say(
                f"{alerts:,} of {len(table):,} have a severity above 1; healthy ones do in 1 of 100"
            )
        if self.profiles is not None:
            build_cluster_view(self.model, placed).save(self.profiles)
            say(f"Wrote {self.profiles}")
        return Result(table, partial(self._view, panel, placed, job))

    def _view(self, panel: Panel, placed: Any, job: MapTable) -> Any:
        from narrows.mapping.explore import Labelling

        forecaster = None
        if self.horizon is not None:
            forecaster = narrows.Forecaster(random_state=self.seed).fit(panel, h=self.horizon)
        filling = None
        if job.label is not None and job.spreader is not None:
            filling = Labelling(job.label, job.spreader, job.label if job.read else None)
        title = title_of(self.reading)
        return build_view(self.model, placed, job.label, forecaster, self.horizon, title, filling)

    def _job_for(self, placed: Any) -> MapTable:
        """The job, which fills any blank labels from those of the `placed` series."""
        if self.label is None:
            return labelling.saved_labels_job(self.model)
        required = self.label_file is not None
        spreader = labelling.spreader_for(self.model, placed, self.label, required)
        return MapTable(model=self.model, label=self.label, spreader=spreader)


def _say_timing(timing: tuple[str, ...]) -> None:
    if not timing:
        say("Timing does not count: series are compared on how they move (see --timing)")
    elif timing == ("shape",):
        say("Timing counts: series are compared on their shape from start to end (see --timing)")
    else:
        cycles = " and the ".join(timing)
        say(f"Timing counts: series are compared on their profile over the {cycles} (see --timing)")


def _say_clusters(clusters: pd.DataFrame) -> None:
    if len(clusters) == 1:
        say(f"One cluster: {clusters['description'][0]}")
        return
    say(f"{len(clusters):,} clusters")
    for row in clusters[:_LISTED].to_dict("records"):
        say(f"  {row['cluster']}: {row['size']:,} like {row['typical'][0]!r}. {row['description']}")


def _map_of(
    reading: InputFlags, mapping: MapFlags, fitting: FitFlags, running: RunFlags
) -> SeriesMap:
    """The saved map, or else one to be fitted."""
    shape = _given(mapping, "window", "stride", "fold", "timing", "scale")
    photometry = _given(mapping, "error_col", "band_col", "period_col", "magnitudes")
    if running.model is not None:
        flags = {f"--{name}": value for name, value in shape.items()}
        flags |= {"--clusters": mapping.clusters, "--paper": fitting.paper}
        if not (mapping.label or mapping.labels):  # Only labels can be added to a saved map.
            flags["--save"] = running.save
        return open_model(running.model, "SeriesMap", reading, flags).set_params(**photometry)
    build = SeriesMap.paper if fitting.paper else SeriesMap
    return build(
        random_state=fitting.seed,
        n_clusters=mapping.clusters,
        **shape,
        **photometry,
        **time_arguments(reading),
    )


def _given(flags: MapFlags, *names: str) -> dict[str, Any]:
    return {name: getattr(flags, name) for name in names if getattr(flags, name) is not None}
